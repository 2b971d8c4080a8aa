import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeRepository, git, machines } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

test("a back-up brings a new machine everything: notes, History, versions and the remote", async () => {
  const [old] = await machines("dev");
  old.write({ "history/codex/2026/07/聊天.md": "An old walrus chat." });
  await old.learn("A narwhal.");
  await old.run("sync");
  const { path } = await old.run("backup");

  const box = new Sandbox();
  await box.run("index");
  await box.run("backupRestore", { file: path, yes: true });
  expect(filesUnder(box.root)).toEqual(filesUnder(old.root));
  expect([await box.paths("walrus"), git(box.root, "rev-parse", "HEAD")]).toEqual([
    ["history/codex/2026/07/聊天.md"],
    git(old.root, "rev-parse", "HEAD"),
  ]);
  expect(await box.run("sync")).toMatchObject({ state: "synced", committed: 0 });
});

test("a restore previews first, keeps newer files unless told, and saves what it replaces", async () => {
  const box = new Sandbox({ "a.md": "Old.", "b.md": "Deleted." });
  const { path: file } = await box.run("backup", { file: join(box.home, "out/") });
  box.remove("b.md");
  box.write({ "a.md": "New.", "c.md": "Newer." });
  const present = filesUnder(box.root);
  const plan = { added: ["users/dev/memory/b.md"], replaced: ["users/dev/memory/a.md"], removed: [], kept: 1 };
  expect(await box.run("backupRestore", { file })).toMatchObject({ applied: false, ...plan });
  expect(filesUnder(box.root)).toEqual(present);

  const { saved } = await box.run("backupRestore", { file, yes: true });
  expect(filesUnder(box.notes)).toEqual({ "a.md": "Old.", "b.md": "Deleted.", "c.md": "Newer." });
  await box.run("backupRestore", { file: saved, yes: true, exact: true });
  expect(filesUnder(box.root)).toEqual(present);
});

test("an archive that is cut short or is none changes nothing; a lost folder comes back", async () => {
  const box = new Sandbox();
  const dir = join(box.home, "notes");
  await box.run("repoAdd", { name: "notes", dir });
  await box.run("repoUse", { name: "notes" });
  await box.learn("Walrus.");
  const { path } = await box.run("backup");
  await expect(box.run("backup", { file: join(dir, "x.tgz") })).rejects.toThrow("inside the repository");
  await expect(box.run("backup", { file: path })).rejects.toThrow("already there");
  const before = filesUnder(dir);
  for (const bytes of [readFileSync(path).subarray(0, -200), "not an archive", ""]) {
    writeFileSync(join(box.home, "bad.tgz"), bytes);
    await expect(box.run("backupRestore", { file: join(box.home, "bad.tgz"), yes: true, exact: true })).rejects.toThrow(
      "is not a whole AMS back-up",
    );
  }
  expect(filesUnder(dir)).toEqual(before);
  rmSync(dir, { recursive: true });
  await box.run("backupRestore", { file: path, yes: true });
  expect(await box.paths("walrus")).toEqual(["facts.md"]);
});

test("an export has every item whole, and no candidate", async () => {
  const long = "A long paragraph. ".repeat(400).trim();
  const box = new Sandbox({ "facts.md": `---\ntags: [x]\n---\n# Facts\n\n${long}\n`, "history/chat.md": "Chat." });
  const id = await box.learn("Walrus.", { type: "decision" }, { cwd: codeRepository("shop") });
  await box.suggest("Narwhal.");
  const out = (name) => join(box.home, name);
  await box.run("exportMemory", { file: out("all.json") });
  expect(JSON.parse(box.read("all.json", box.home)).items).toMatchObject([
    { path: "facts.md", tags: ["x"], text: `# Facts\n\n${long}` },
    { id, project: "shop", text: "Walrus." },
    { type: "session" },
    { type: "session" },
  ]);
  await box.run("exportMemory", { file: out("all.md"), history: true });
  expect(box.read("all.md", box.home)).toMatch(
    /## decision \(1\)\n\n### Facts\n\n`facts.md` · [\d-]+ · shop\n\n> Walrus\.[\s\S]*> Chat\./,
  );
  expect((await box.run("exportMemory", { type: "decision" })).items).toHaveLength(1);
  await expect(box.run("exportMemory", { file: out("all.md") })).rejects.toThrow("already there");
  expect(box.read("all.md", box.home)).not.toContain("Narwhal");
});
