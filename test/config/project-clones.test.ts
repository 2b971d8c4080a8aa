import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bareRemote, codeRepository, commitCode, git, machines, newFolder } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const hosted = (name) => `https://example.invalid/team/${name}.git`;
const setOrigin = (cwd, url) => git(cwd, "remote", ...(url ? ["set-url", "origin", url] : ["remove", "origin"]));

function cloneRepository(source, url) {
  const folder = newFolder("copy");
  git(source, "clone", source, folder);
  if (url !== undefined) setOrigin(folder, url);
  return folder;
}

/** Returns which of the two notes a search finds from each folder. */
async function findNotesFrom(box, ...folders) {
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
  const box = new Sandbox();
  const starter = codeRepository();
  const clones = ["shop", "blog"].map((name) => cloneRepository(starter, remoteFor(name)));
  for (const clone of clones) commitCode(clone);
  await learnInEach(box, ...clones);
  expect(await findNotesFrom(box, ...clones)).toEqual(["walrus", "narwhal"]);
});

test("two copies of a starter's folder are two projects, even if different machines record them", async () => {
  const [a, b] = await machines("dev", "dev");
  const starter = codeRepository();
  const [shop, blog] = ["shop", "blog"].map((name) => {
    const copy = newFolder(name);
    cpSync(starter, copy, { recursive: true });
    git(copy, "remote", "add", "origin", hosted(name));
    return copy;
  });
  await a.learn("Walrus.", {}, { cwd: shop });
  await b.learn("Narwhal.", {}, { cwd: blog });
  for (const box of [b, a]) await box.run("sync");
  expect(await findNotesFrom(a, shop, blog)).toEqual(["walrus", "narwhal"]);
});

test.each([hosted("starter"), undefined])(
  "clones that were used with the origin %s become separate projects when each gets its own",
  async (url) => {
    const box = new Sandbox();
    const starter = codeRepository();
    const shop = cloneRepository(starter, url);
    const blog = cloneRepository(starter, url);
    for (const cwd of [shop, blog]) await box.run("projectInit", {}, { cwd });
    setOrigin(shop, hosted("shop"));
    await box.learn("Walrus.", {}, { cwd: shop });
    setOrigin(blog, hosted("blog"));
    await box.learn("Narwhal.", {}, { cwd: blog });
    expect(await findNotesFrom(box, shop, blog, cloneRepository(starter, url))).toEqual(["walrus", "narwhal", ""]);
  },
);

test("a fork that names its upstream, and every checkout of a renamed repository, are one project", async () => {
  const box = new Sandbox();
  const source = codeRepository();
  const [first, second, fork] = [hosted("old"), hosted("old"), hosted("fork")].map((url) =>
    cloneRepository(source, url),
  );
  git(fork, "remote", "add", "upstream", hosted("old"));
  commitCode(fork);
  await learnInEach(box, first, second);
  setOrigin(first, hosted("new"));
  await box.run("beginTask", { task: "x" }, { cwd: first });
  const all = [first, second, fork, cloneRepository(source, hosted("new"))];
  expect(await findNotesFrom(box, ...all)).toEqual(all.map(() => "walrus narwhal"));
  setOrigin(second, hosted("new"));
  await box.run("beginTask", { task: "x" }, { cwd: second });
  expect((await box.run("projectList")).projects).toHaveLength(1);
});

test("a record that has only the bare first commit keeps its id and notes, and takes in no other clone", async () => {
  const box = new Sandbox();
  const starter = codeRepository();
  const [shop, blog] = ["shop", "blog"].map((name) => cloneRepository(starter, hosted(name)));
  await box.learn("Walrus.", {}, { cwd: shop });
  const file = join(box.root, "projects", readdirSync(join(box.root, "projects"))[0]);
  const { checkouts: _, ...record } = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...record, aliases: record.aliases.map((alias) => alias.split("@")[0]) }));
  await box.learn("Narwhal.", {}, { cwd: blog });
  expect(await findNotesFrom(box, shop, cloneRepository(shop, null), blog)).toEqual(["walrus", "walrus", "narwhal"]);
  expect((await box.run("projectInit", {}, { cwd: shop })).project.id).toBe(record.id);
});

test("a clone of a bundle is a project, the same on every machine", async () => {
  const [a, b] = await machines("dev", "dev");
  const source = codeRepository();
  const bundle = join(newFolder(), "code.bundle");
  git(source, "bundle", "create", bundle, "--all");
  const here = newFolder();
  const there = newFolder();
  for (const folder of [here, there]) git(source, "clone", bundle, folder);
  await a.run("projectInit", {}, { cwd: here });
  await a.learn("Walrus.", {}, { cwd: here });
  for (const box of [a, b]) await box.run("sync");
  expect(await findNotesFrom(b, there)).toEqual(["walrus"]);
  setOrigin(here, join(bundle, "below"));
  expect(await findNotesFrom(a, here)).toEqual(["walrus"]);
});

test("a project that is moved by copying keeps its repository", async () => {
  const box = new Sandbox();
  const former = codeRepository();
  const cwd = newFolder();
  await box.run("repoAdd", { name: "work", dir: newFolder() });
  await box.run("projectInit", {}, { cwd: former, repository: "work" });
  await box.run("repoUse", { name: "default_repo" });
  cpSync(former, cwd, { recursive: true });
  rmSync(former, { recursive: true });
  const nameIn = async (folder) => (await box.run("repoCurrent", {}, { cwd: folder })).name;
  expect([await nameIn(cwd), await nameIn(codeRepository())]).toEqual(["work", "default_repo"]);
});

test("a local clone of a checkout that AMS has not seen is that checkout's project, until it has its own remote", async () => {
  const box = new Sandbox();
  const source = codeRepository();
  const known = cloneRepository(source, hosted("shop"));
  const unseen = cloneRepository(source, hosted("shop"));
  const copy = cloneRepository(unseen);
  await learnInEach(box, known, copy);
  expect(await findNotesFrom(box, known, copy)).toEqual(["walrus narwhal", "walrus narwhal"]);
  setOrigin(copy, hosted("blog"));
  expect(await findNotesFrom(box, copy)).toEqual([""]);
});
