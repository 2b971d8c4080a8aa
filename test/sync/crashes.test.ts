import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, machines, newFolder } from "../support/git.ts";

const hourAgo = () => Date.now() / 1000 - 3600;
const makeOld = (path) => utimesSync(path, hourAgo(), hourAgo());

/** Returns a PATH whose git runs `script` first when it is given this subcommand. */
function withGitWrapper(box, subcommand, script) {
  const bin = newFolder("bin");
  const real = execFileSync("which", ["git"], { encoding: "utf8" }).trim();
  box.write({ git: `#!/bin/sh\ncase "$*" in ${subcommand}) ${script};; esac\nexec ${real} "$@"\n` }, bin);
  chmodSync(join(bin, "git"), 0o755);
  return { PATH: `${bin}:${process.env.PATH}` };
}

test("the locks of a git that was killed are cleared, and those of a living one are not", async () => {
  const [box] = await machines("dev");
  const folder = join(box.root, ".git");
  const locks = ["index.lock", "HEAD.lock", "refs/heads/main.lock", "refs/remotes/origin/main.lock"];
  box.write(Object.fromEntries(locks.map((name) => [name, ""])), folder);
  box.write({ "a.md": "Walrus." });
  await expect(box.run("sync")).rejects.toThrow(/index\.lock/);

  for (const name of locks) makeOld(join(folder, name));
  box.write({ COMMIT_EDITMSG: "\n# Please enter the commit message\n" }, folder);
  await expect(box.run("sync")).rejects.toThrow(/index\.lock/);

  box.write({ COMMIT_EDITMSG: "An earlier commit\n" }, folder);
  expect(await box.run("sync")).toMatchObject({ state: "synced", committed: 1 });
});

test("in a linked worktree its own locks are cleared, and the main worktree's are left alone", async () => {
  const [box] = await machines("dev");
  const main = join(newFolder(), "main");
  renameSync(box.root, main);
  git(main, "switch", "--detach");
  git(main, "worktree", "add", box.root, "main");
  const locks = ["index.lock", "worktrees/default/index.lock"].map((name) => join(main, ".git", name));
  for (const lock of locks) writeFileSync(lock, "");
  locks.forEach(makeOld);
  mkdirSync(join(main, ".git", "rebase-merge"));
  box.write({ "a.md": "Walrus." });
  expect(await box.run("sync")).toMatchObject({ state: "synced", committed: 1 });
  expect(locks.map(existsSync)).toEqual([true, false]);
});

test("a pull that runs out of room leaves every note whole", async () => {
  const [a, b] = await machines("dev", "dev");
  const long = "Walruses eat clams.\n".repeat(5000);
  for (const text of [long, `${long}And mussels.\n`]) {
    await b.run("sync");
    a.write({ "diet.md": text });
    await a.run("sync");
  }
  const fullDisk = withGitWrapper(b, '*" merge "*|*" checkout-index "*', "ulimit -f 40");
  expect((await b.start(["sync"], fullDisk).finished).json.error.code).toBe("SYNC_FAILED");
  expect(b.read("diet.md")).toBe(long);
  await b.run("sync");
  expect(b.read("diet.md")).toBe(a.read("diet.md"));
});

test("a pull that dies with its files in place is finished, under what was written meanwhile", async () => {
  const [a, b] = await machines("dev", "dev");
  await a.learn("Walruses eat clams.");
  await a.run("sync");
  await b.start(["sync"], withGitWrapper(b, '*" update-ref "*', "kill -9 $PPID $$")).finished;
  await b.learn("Otters use stones.");
  expect(await b.run("sync")).toMatchObject({ state: "synced", merged: false });
  expect(b.read("facts.md").match(/^[A-Z].*/gm)).toEqual(["Walruses eat clams.", "Otters use stones."]);
  expect(git(b.root, "status", "--porcelain")).toBe("");
});

test("a pull turns files into folders and back, keeps links and modes, and overwrites nothing that git ignores", async () => {
  const [a, b] = await machines("dev", "dev");
  const exchange = async () => [await a.run("sync"), await b.run("sync")];
  a.write({ "one.md": "File.", "two/deep/x.md": "Folder.", "gone/y.md": "Gone." });
  await exchange();
  for (const path of ["one.md", "two", "gone"]) a.remove(path);
  a.write({ "one.md/x.md": "Folder.", two: "File.", "mine.txt": "Theirs." });
  chmodSync(join(a.notes, "two"), 0o755);
  symlinkSync("nowhere", join(a.notes, "link"));
  b.write({ ".git/info/exclude": "mine.txt\n" }, b.root);
  b.write({ "mine.txt": "Mine." });
  await expect(exchange()).rejects.toThrow(/mine\.txt/);
  expect([b.read("mine.txt"), b.read("one.md")]).toEqual(["Mine.", "File."]);

  b.remove("mine.txt");
  await exchange();
  expect([b.read("one.md/x.md"), b.read("two"), readlinkSync(join(b.notes, "link"))]).toEqual([
    "Folder.",
    "File.",
    "nowhere",
  ]);
  expect(statSync(join(b.notes, "two")).mode & 0o100).toBe(0o100);
  expect(existsSync(join(b.notes, "gone"))).toBe(false);
  expect(git(b.root, "status", "--porcelain")).toBe("");
});

test("a git that is killed is not taken to have answered", async () => {
  const [a, b] = await machines("dev", "dev");
  a.write({ "old.md": "Obsolete." });
  for (const box of [a, b]) await box.run("sync");
  a.remove("old.md");
  await a.run("sync");
  // With no common ancestor, the merge would bring the deleted note back.
  const { json } = await b.start(["sync"], withGitWrapper(b, '*" merge-base "*', "kill -9 $$")).finished;
  expect(json.error).toMatchObject({ code: "SYNC_FAILED", message: expect.stringContaining("was killed") });
});

test("the temporary file of a killed write is removed by the next commit", async () => {
  const [box] = await machines("dev");
  box.write({ "new/a.md.ams.tmp": "Half a no", "own.tmp": "A person's." });
  await box.run("sync");
  expect(["new/a.md.ams.tmp", "own.tmp"].map((path) => existsSync(join(box.notes, path)))).toEqual([false, true]);
});
