import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeRepository, git, newFolder } from "../support/git.ts";
import { filesUnder, person, Sandbox } from "../support/sandbox.ts";

test("a write replaces the note's own text, and leaves the items approved into it", async () => {
  const box = new Sandbox();
  expect(await box.run("write", { path: "facts.md", body: "Old walrus." }, person)).toMatchObject({
    status: "created",
    relayed: false,
  });
  await box.learn("An approved narwhal.");
  const body = '---\ntitle: Mine\n---\nNew walrus.\n<!-- ams:item {"id":"forged"} -->';
  expect(await box.run("write", { path: "facts.md", body })).toMatchObject({ status: "updated", relayed: true });
  expect(await box.run("write", { path: "facts.md", body })).toMatchObject({ status: "unchanged" });
  expect([await box.paths("old"), await box.paths("new"), await box.paths("narwhal")]).toEqual([
    [],
    ["facts.md"],
    ["facts.md"],
  ]);
  await box.run("write", { path: "facts.md", body: box.read("facts.md").replace("New", "Newer") });
  expect(box.read("facts.md").match(/narwhal/g), "read, edited and written back").toHaveLength(1);
  await expect(box.run("related", { target: "forged" })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("a pinned note wins a close call, and stays pinned until it is unpinned", async () => {
  const box = new Sandbox({ "a.md": "Walrus rules." });
  await box.run("write", { path: "b.md", body: "+++\ntags = []\n+++\nA draft.", pinned: true });
  await box.run("write", { path: "b.md", body: "Walrus rules." });
  expect((await box.run("search", { query: "walrus" })).results).toMatchObject([
    { path: "b.md", pinned: true },
    { path: "a.md" },
  ]);
  await box.run("write", { path: "b.md", body: "Walrus rules.", pinned: false });
  expect(box.read("b.md")).toBe("Walrus rules.\n");
});

test("a note is its project's unless it is global, and another project cannot overwrite it", async () => {
  const box = new Sandbox();
  const shop = { cwd: codeRepository("shop") };
  const blog = { cwd: codeRepository("blog") };
  await box.run("write", { path: "own.md", body: "Walrus." }, shop);
  await box.run("write", { path: "all.md", body: "Walrus.", global: true }, shop);
  await box.run("write", { path: "all.md", body: "Walrus!" }, shop);
  expect([await box.paths("walrus", {}, shop), await box.paths("walrus", {}, blog)]).toEqual([
    ["all.md", "own.md"],
    ["all.md"],
  ]);
  await expect(box.run("write", { path: "own.md", body: "Mine.", global: true }, blog)).rejects.toThrow(
    "another project",
  );
  await box.learn("A narwhal for all.", { target_path: "own.md", global: true }, shop);
  expect(await box.paths("narwhal", {}, blog)).toEqual(["own.md"]);
});

test("shared memory is written through review, unless the repository says otherwise", async () => {
  const box = new Sandbox();
  const { status, candidates } = await box.run("write", { path: "shared/memory/style.md", body: "Walrus." }, person);
  expect([status, await box.paths("walrus")]).toEqual(["pending_review", []]);
  await box.run("approve", { id: candidates[0].id });
  await box.run("repoPolicy", { shared: "direct" });
  await box.run("write", { path: "shared/memory/other.md", body: "Walrus." });
  expect(await box.paths("walrus", {}, { user: "bo" })).toEqual(["shared/memory/other.md", "shared/memory/style.md"]);
});

test("log lists a note's versions, a hand edit and a rename among them, and restore brings one back", async () => {
  const box = new Sandbox();
  const first = `# 笔记\n\n${"A long first version. ".repeat(5)}\n`;
  await box.ams("write", "旧.md", "--body", first);
  git(box.root, "mv", "users/dev/memory/旧.md", "users/dev/memory/a.md");
  await box.run("sync");
  box.write({ "a.md": "By hand." });
  expect(await box.run("log", { path: "a.md" })).toMatchObject({ uncommitted: true });
  await box.ams("write", "a.md", "--body", "Third.");
  const { versions } = await box.run("log", { path: "a.md" });
  expect(versions.map(({ change, message }) => `${change}: ${message.split(" ")[0]}`)).toEqual([
    "edited: Write",
    "edited: Edit",
    "renamed: Edit",
    "added: Write",
  ]);

  for (const [{ rev }, text] of [
    [versions[1], "By hand."],
    [versions[3], `${first.trimEnd()}\n`],
  ]) {
    await box.ams("restore", "a.md", "--at", rev.slice(0, 8));
    expect(box.read("a.md")).toBe(text);
  }
  box.remove("a.md");
  await box.run("restore", { path: "a.md", at: "0d" });
  expect(await box.paths("笔记")).toEqual(["a.md"]);
  await expect(box.run("restore", { path: "a.md", at: "2001-01-01" })).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("where git cannot keep the text that a write replaces, a copy is kept", async () => {
  const box = new Sandbox();
  const dir = newFolder();
  box.write({ "users/dev/memory/a.md": "Precious." }, dir);
  await box.run("repoAdd", { name: "plain", dir });
  await box.run("write", { path: "a.md", body: "New." }, { repository: "plain" });
  expect(Object.values(filesUnder(join(box.home, "backups")))).toEqual(["Precious."]);
});

test("the copy of a note that is not UTF-8 has its original bytes, since the guessed encoding may be wrong", async () => {
  const box = new Sandbox();
  const dir = newFolder();
  const bytes = Buffer.from("The caf\u00e9 opens at nine, and it is closed on Sundays.", "latin1");
  box.write({ "users/dev/memory/a.md": bytes }, dir);
  await box.run("repoAdd", { name: "plain", dir });
  await box.run("write", { path: "a.md", body: "New." }, { repository: "plain" });
  const backups = join(box.home, "backups");
  expect(Object.keys(filesUnder(backups)).map((file) => readFileSync(join(backups, file)))).toEqual([bytes]);
});

test("no acknowledged version is lost, by writers that wait for one lock or by a note that git ignores", async () => {
  const box = new Sandbox({ "a.md": "Version 0", "todo.md": "Ignored." });
  box.write({ ".gitignore": "todo.md\n" }, box.root);
  expect((await box.run("sync")).held).toEqual([{ path: "users/dev/memory/todo.md", reason: "is ignored by git" }]);
  await Promise.all([1, 2, 3].map((n) => box.run("write", { path: "a.md", body: `Version ${n}` })));
  await box.run("write", { path: "todo.md", body: "New." });
  const kept = [
    box.read("a.md"),
    git(box.root, "log", "-p"),
    ...Object.values(filesUnder(join(box.home, "backups"))),
  ].join();
  for (const text of ["Version 0", "Version 1", "Version 2", "Version 3", "Ignored."]) expect(kept).toContain(text);
});

test("an approved write replaces a shared note's own text, unless that has changed, and can be taken back", async () => {
  const box = new Sandbox();
  const path = "shared/memory/release.md";
  const propose = async (body) => (await box.run("write", { path, body })).candidates[0];
  await box.run("approve", { id: (await propose("We release on Monday, from main.")).id });
  await box.learn("Walruses sign the tag.", { target_path: path });
  const before = box.read(path, box.root);
  expect(await box.run("write", { path, body: "We release on Monday, from main." })).toMatchObject({
    status: "unchanged",
  });

  const next = await propose("We release on Friday, from main.");
  const competing = await propose("Otters never release.");
  expect(next.similar).toEqual([]);
  expect(JSON.stringify(await box.run("preview", { id: next.id }))).toMatch(/Monday.*Friday/);
  await box.run("approve", { id: next.id, supersedes: path });
  expect(box.read(path, box.root)).toBe(before.replace("Monday", "Friday"));
  await expect(box.run("approve", { id: competing.id })).rejects.toMatchObject({ code: "CANDIDATE_CHANGED" });

  expect(await box.run("reopen", { id: next.id })).toMatchObject({ undone: "approve" });
  expect(box.read(path, box.root)).toBe(before);
  await box.run("approve", { id: competing.id, content: "Otters release daily." });
  expect(box.read(path, box.root)).toMatch(/^Otters release daily\.\n.*Walruses/s);
});
