import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSync } from "../../src/doctor/store-checks.ts";
import { storeOf } from "../../src/operations/context.ts";
import { git, machines } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

const expectGitToFail = (...args) => expect(() => git(...args)).toThrow();

async function warningsOf(box) {
  const messages = [];
  await checkSync(storeOf(box.context()), { warning: (message) => messages.push(message) });
  return messages.join("\n");
}

test.each([
  ["switch -", (root) => git(root, "switch", "--detach")],
  ["rebase --abort", (root) => expectGitToFail(root, "rebase", "side")],
  ["merge --abort", (root) => expectGitToFail(root, "merge", "side")],
  ["cherry-pick --abort", (root) => expectGitToFail(root, "cherry-pick", "side")],
  ["revert --abort", (root) => git(root, "revert", "--no-commit", "HEAD")],
  ["bisect reset", (root) => git(root, "bisect", "start", "HEAD", "HEAD~2")],
])("until `git %s`, a note is refused with that remedy and a session survives", async (remedy, enter) => {
  const box = new Sandbox();
  const id = await box.suggest("Apple.");
  const save = (text) => {
    box.write({ "a.md": text });
    return box.run("sync");
  };
  await save("One\n");
  git(box.root, "switch", "-c", "side");
  await save("Two\n");
  git(box.root, "switch", "main");
  await save("Three\n");
  await save("Four\n");
  enter(box.root);
  const head = git(box.root, "rev-parse", "HEAD");

  const refusal = { code: "SYNC_CONFLICT", fix: expect.stringContaining(remedy) };
  await expect(box.run("approve", { id })).rejects.toMatchObject(refusal);
  await expect(box.run("write", { path: "b.md", body: "B" })).rejects.toMatchObject(refusal);
  await expect(box.run("sync")).rejects.toMatchObject(refusal);
  await box.run("addSession", { task: "Feed the walrus" });
  expect(await box.run("sync", { status: true })).toMatchObject({ state: "conflict", last: { error: refusal } });
  expect(await warningsOf(box)).toContain(remedy);
  expect(git(box.root, "rev-parse", "HEAD")).toBe(head);

  git(box.root, ...remedy.split(" "));
  await box.run("approve", { id });
  expect([await box.paths("walrus"), await box.paths("apple")]).toEqual([[expect.any(String)], ["facts.md"]]);
});

async function afterForcedPush() {
  const { remote, 0: a, 1: b } = await machines("dev", "dev");
  await a.learn("Apple.");
  await a.run("sync");
  const clean = git(a.root, "rev-parse", "HEAD");
  await a.learn("Leak.");
  for (const box of [a, b]) await box.run("sync");
  git(a.root, "reset", "--hard", clean);
  git(a.root, "push", "--force");
  await b.learn("Banana.");
  return { remote, a, b, clean };
}

test("a forced push stops the other machine, which can follow it and keep its unsent work", async () => {
  const { remote, a, b, clean } = await afterForcedPush();
  git(b.root, "fetch");
  for (const input of [{}, { push: true }, { keep: "mine" }])
    await expect(b.run("sync", input)).rejects.toMatchObject({ fix: expect.stringContaining("--rewritten follow") });
  expect(git(remote, "rev-parse", "main")).toBe(clean);

  await a.learn("Cherry.");
  await a.run("sync");
  expect(await b.run("sync", { rewritten: "follow" })).toMatchObject({ state: "synced" });
  await a.run("sync");
  for (const box of [a, b]) expect(box.read("facts.md").match(/^[A-Z].*/gm)).toEqual(["Apple.", "Cherry.", "Banana."]);
  expect(git(remote, "log", "--all", "--patch", "-m")).not.toContain("Leak");
});

test("a forced push also stops a restored back-up, and a new clone that was fetched by hand", async () => {
  const { remote, 0: a } = await machines("dev");
  await a.learn("Leak.");
  await a.run("sync");
  const restored = new Sandbox();
  const clone = new Sandbox();
  await restored.run("backupRestore", { file: (await a.run("backup")).path, yes: true });
  await clone.run("repoImport", { name: "team", url: remote, dir: join(clone.home, "team") });
  git(a.root, "push", "--force", "origin", "HEAD^:main");
  git(join(clone.home, "team"), "fetch");
  await expect(restored.run("sync")).rejects.toThrow("rewritten");
  await expect(clone.run("sync", {}, { repository: "team" })).rejects.toThrow("rewritten");
});

test("an emptied remote stops a sync too, until its commits are restored on purpose", async () => {
  const { remote, b } = await afterForcedPush();
  git(remote, "update-ref", "-d", "refs/heads/main");
  await expect(b.run("sync", { rewritten: "follow" })).rejects.toThrow("rewritten");
  await b.run("sync", { rewritten: "restore" });
  expect(git(remote, "show", "main:users/dev/memory/facts.md")).toContain("Leak.");
  expect(await b.run("sync")).toMatchObject({ state: "synced" });
});

test.each([
  ["a, b", [0, 1]],
  ["b, a, b", [1, 0, 1]],
])("the machine whose edit was overruled is told once, when the syncs go %s", async (_, order) => {
  const boxes = await machines("dev", "dev");
  const [a, b] = boxes;
  const id = await a.suggest("Fact.");
  for (const box of boxes) await box.run("sync");
  await a.run("approve", { id });
  await b.run("approve", { id, content: "Edited." });
  for (const index of order) await boxes[index].run("sync", { auto: true, force: true });
  expect(await warningsOf(b)).toContain(`Two machines decided ${id}`);
  expect((await b.run("sync")).overruled).toEqual([{ id, stands: "approve", overruled: "edit", content: "Edited." }]);
  expect((await b.run("sync")).overruled).toEqual([]);
});

test("an approval made while git is locked keeps its message, whichever process commits it", async () => {
  const [box] = await machines("dev");
  const id = await box.suggest("Apple.");
  await box.run("sync");
  const { stderr } = await storeOf(box.context()).withLock("git", () => box.ams("approve", id));
  expect(stderr).toContain("Saved, not committed");
  await box.run("sync");
  expect(git(box.root, "log", "-1", "--format=%s")).toMatch(`Approve ${id} into facts.md`);
});

test("a commit that fails is reported by the command and by the status, until one succeeds", async () => {
  const [box] = await machines("dev");
  box.write({ "index.lock": "" }, join(box.root, ".git"));
  const { status, stderr } = await box.ams("write", "a.md", "--body", "A");
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^Saved, not committed: .*index.lock/)]);
  expect((await box.run("sync", { status: true })).last.error.message).toMatch(/^Saved, not committed: .*index.lock/);
  rmSync(join(box.root, ".git", "index.lock"));
  expect(await box.run("sync")).toMatchObject({ state: "synced" });
});

test.skipIf(process.getuid?.() === 0)("an unreadable file is named, and holds up no other", async () => {
  const [box] = await machines("dev");
  box.write({ "locked.md": "L" });
  chmodSync(join(box.notes, "locked.md"), 0);
  expect((await box.ams("write", "a.md", "--body", "A")).stderr).toMatch(/not committed: .*locked.md cannot be read/);
  expect(git(box.root, "log", "-1", "--format=%s")).toMatch("Write a.md");
});
