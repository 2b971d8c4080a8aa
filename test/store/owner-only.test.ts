import { execFileSync } from "node:child_process";
import { existsSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeRepository, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { LiveChat } from "../support/transcripts.ts";

process.umask(0o022);
const isOpen = (path) => (statSync(path).mode & 0o077) !== 0;
const openUp = (folder) => execFileSync("chmod", ["-R", "go+rX", folder]);

test.each([["search", "walrus"], ["remember", "Walruses nap."], ["history", "import", "--all-projects"], ["doctor"]])(
  "a home that `ams %s` makes is its owner's alone",
  async (...args) => {
    const box = new Sandbox();
    const home = join(box.home, "new", ".ams");
    await box.start(args, { AMS_HOME: home }).finished;
    expect(existsSync(home) && isOpen(home)).toBe(false);
  },
);

test("an existing home is closed by the next command", async () => {
  const box = new Sandbox({ "a.md": "# Walrus" });
  openUp(box.home);
  await box.run("search", { query: "walrus" });
  expect(isOpen(box.home)).toBe(false);
});

test("in a repository outside the home, History, Records and git are closed, new or old, and notes are not", async () => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const root = newFolder("memory");
  const linked = newFolder("linked");
  const ams = (...args) => box.start(args, {}, cwd).finished;
  await ams("repo", "add", "outside", root);
  await ams("repo", "use", "outside");
  new LiveChat(box, cwd).ask("From now on always use pnpm in this repo.").answer("I will use pnpm.");
  await ams("history", "import");
  const own = join(root, "users", "dev", "memory");
  box.write({ "note.md": "# Mine" }, own);
  const records = ["history", "sessions", "proposals"].flatMap((name) => [
    join(own, name),
    ...Object.keys(filesUnder(join(own, name))).map((file) => join(own, name, file)),
  ]);
  expect(records.length).toBeGreaterThanOrEqual(6);
  expect([...records, join(root, ".git")].filter(isOpen)).toEqual([]);

  for (const folder of [root, linked]) openUp(folder);
  symlinkSync(linked, join(own, "history", "elsewhere"));
  await ams("history", "import");
  expect([...records, join(root, ".git")].filter(isOpen)).toEqual([]);
  expect([root, join(own, "note.md"), linked].map(isOpen)).toEqual([true, true, true]);
});
