import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Sandbox } from "./sandbox.ts";

export function git(folder, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", ["-C", folder, ...identity, ...args], { encoding: "utf8", stdio: "pipe" }).trim();
}

export function newFolder(name = "app") {
  const folder = join(realpathSync(mkdtempSync(join(tmpdir(), "work-"))), name);
  mkdirSync(folder);
  return folder;
}

export function commitCode(folder) {
  writeFileSync(join(folder, "main.ts"), crypto.randomUUID());
  git(folder, "add", "main.ts");
  git(folder, "commit", "-m", "Code");
}

export function codeRepository(name, { empty = false } = {}) {
  const folder = newFolder(name);
  git(folder, "init");
  if (!empty) commitCode(folder);
  return folder;
}

export function bareRemote() {
  const folder = newFolder("memory.git");
  git(folder, "init", "--bare");
  return folder;
}

/** Machines that each started a memory of their own, and now share a remote. */
export async function machines(...users) {
  const remote = bareRemote();
  const boxes = users.map((user) => new Sandbox({}, { AMS_USER: user }));
  for (const box of boxes) await box.run("sync", { remote, pull: true, push: true });
  for (const box of boxes.slice(0, -1)) await box.run("sync");
  return Object.assign(boxes, { remote });
}
