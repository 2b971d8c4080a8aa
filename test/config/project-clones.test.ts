import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bareRemote, codeRepository, commitCode, git, machines, newFolder } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const hosted = (name) => `https://example.invalid/team/${name}.git`;
const pointAt = (cwd, url) => git(cwd, "remote", ...(url ? ["set-url", "origin", url] : ["remove", "origin"]));

function cloneOf(source, url) {
  const folder = newFolder("copy");
  git(source, "clone", source, folder);
  if (url !== undefined) pointAt(folder, url);
  return folder;
}

/** Which of the two notes each folder is given. */
async function seenIn(box, ...folders) {
  const seen = [];
  for (const cwd of folders) {
    const words = [];
    for (const word of ["walrus", "narwhal"]) if ((await box.paths(word, {}, { cwd })).length > 0) words.push(word);
    seen.push(words.join(" "));
  }
  return seen;
}

async function learnInEach(box, first, second) {
  await box.learn("Walrus.", {}, { cwd: first });
  await box.learn("Narwhal.", {}, { cwd: second });
}

test.each([
  ["hosted remotes", (name) => hosted(name)],
  ["remotes on disk", () => bareRemote()],
  ["no remote", () => null],
])("two clones of a starter with %s are two projects", async (_kind, remoteFor) => {
  const [box, starter] = [new Sandbox(), codeRepository()];
  const clones = ["shop", "blog"].map((name) => cloneOf(starter, remoteFor(name)));
  for (const clone of clones) commitCode(clone);
  await learnInEach(box, ...clones);
  expect(await seenIn(box, ...clones)).toEqual(["walrus", "narwhal"]);
});

test("so are two copies of its folder, also when two machines mint them", async () => {
  const [[a, b], starter] = [await machines("dev", "dev"), codeRepository()];
  const [shop, blog] = ["shop", "blog"].map((name) => {
    const copy = newFolder(name);
    cpSync(starter, copy, { recursive: true });
    git(copy, "remote", "add", "origin", hosted(name));
    return copy;
  });
  await a.learn("Walrus.", {}, { cwd: shop });
  await b.learn("Narwhal.", {}, { cwd: blog });
  for (const box of [b, a]) await box.run("sync");
  expect(await seenIn(a, shop, blog)).toEqual(["walrus", "narwhal"]);
});

test.each([hosted("starter"), undefined])(
  "clones that were used with the origin %s part when each gets its own",
  async (url) => {
    const [box, starter] = [new Sandbox(), codeRepository()];
    const [shop, blog] = [cloneOf(starter, url), cloneOf(starter, url)];
    for (const cwd of [shop, blog]) await box.run("projectInit", {}, { cwd });
    pointAt(shop, hosted("shop"));
    await box.learn("Walrus.", {}, { cwd: shop });
    pointAt(blog, hosted("blog"));
    await box.learn("Narwhal.", {}, { cwd: blog });
    expect(await seenIn(box, shop, blog, cloneOf(starter, url))).toEqual(["walrus", "narwhal", ""]);
  },
);

test("a fork that names its upstream, and every checkout of a renamed repository, are one project", async () => {
  const [box, source] = [new Sandbox(), codeRepository()];
  const [first, second, fork] = [hosted("old"), hosted("old"), hosted("fork")].map((url) => cloneOf(source, url));
  git(fork, "remote", "add", "upstream", hosted("old"));
  commitCode(fork);
  await learnInEach(box, first, second);
  pointAt(first, hosted("new"));
  await box.run("beginTask", { task: "x" }, { cwd: first });
  const all = [first, second, fork, cloneOf(source, hosted("new"))];
  expect(await seenIn(box, ...all)).toEqual(all.map(() => "walrus narwhal"));
  pointAt(second, hosted("new"));
  await box.run("beginTask", { task: "x" }, { cwd: second });
  expect((await box.run("projectList")).projects).toHaveLength(1);
});

test("a record that has only the bare first commit keeps its id and notes, and takes in no other clone", async () => {
  const [box, starter] = [new Sandbox(), codeRepository()];
  const [shop, blog] = ["shop", "blog"].map((name) => cloneOf(starter, hosted(name)));
  await box.learn("Walrus.", {}, { cwd: shop });
  const file = join(box.root, "projects", readdirSync(join(box.root, "projects"))[0]);
  const { checkouts: _, ...record } = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...record, aliases: record.aliases.map((alias) => alias.split("@")[0]) }));
  await box.learn("Narwhal.", {}, { cwd: blog });
  expect(await seenIn(box, shop, cloneOf(shop, null), blog)).toEqual(["walrus", "walrus", "narwhal"]);
  expect((await box.run("projectInit", {}, { cwd: shop })).project.id).toBe(record.id);
});

test("a clone of a bundle is a project, the same on every machine", async () => {
  const [[a, b], source] = [await machines("dev", "dev"), codeRepository()];
  const bundle = join(newFolder(), "code.bundle");
  git(source, "bundle", "create", bundle, "--all");
  const [here, there] = [newFolder(), newFolder()];
  for (const folder of [here, there]) git(source, "clone", bundle, folder);
  await a.run("projectInit", {}, { cwd: here });
  await a.learn("Walrus.", {}, { cwd: here });
  for (const box of [a, b]) await box.run("sync");
  expect(await seenIn(b, there)).toEqual(["walrus"]);
  pointAt(here, join(bundle, "below"));
  expect(await seenIn(a, here)).toEqual(["walrus"]);
});

test("a project that is moved by copying keeps its repository", async () => {
  const [box, former, cwd] = [new Sandbox(), codeRepository(), newFolder()];
  await box.run("repoAdd", { name: "work", dir: newFolder() });
  await box.run("projectInit", {}, { cwd: former, repository: "work" });
  await box.run("repoUse", { name: "default_repo" });
  cpSync(former, cwd, { recursive: true });
  rmSync(former, { recursive: true });
  const nameIn = async (folder) => (await box.run("repoCurrent", {}, { cwd: folder })).name;
  expect([await nameIn(cwd), await nameIn(codeRepository())]).toEqual(["work", "default_repo"]);
});

test("a local clone of a checkout that AMS has not seen is that checkout's project, until it has its own remote", async () => {
  const [box, source] = [new Sandbox(), codeRepository()];
  const [known, unseen] = [cloneOf(source, hosted("shop")), cloneOf(source, hosted("shop"))];
  const copy = cloneOf(unseen);
  await learnInEach(box, known, copy);
  expect(await seenIn(box, known, copy)).toEqual(["walrus narwhal", "walrus narwhal"]);
  pointAt(copy, hosted("blog"));
  expect(await seenIn(box, copy)).toEqual([""]);
});
