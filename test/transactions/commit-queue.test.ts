import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { storeOf } from "../../src/operations/context.ts";
import { CommitQueue } from "../../src/transactions/commit-queue.ts";
import { queueCommit } from "../../src/transactions/write-context.ts";
import { git } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

async function openQueue(options) {
  const box = new Sandbox();
  await box.run("sync");
  const commits = new CommitQueue(options);
  onTestFinished(() => commits.close());
  async function write(name) {
    const store = storeOf(box.context());
    await store.withLock("files", () => store.write(store.userPath(name), "Walrus.\n"));
    queueCommit({ commits }, store, `Write ${name}`);
  }
  return { box, commits, write, lastMessage: () => git(box.root, "log", "-1", "--format=%B").trim() };
}

test("a flush commits the queued writes together, and only once", async () => {
  const { commits, write, lastMessage } = await openQueue();
  await write("a.md");
  await write("b.md");
  expect(lastMessage()).not.toContain("Write");
  expect(await commits.flush()).toMatchObject([{ blocked: [], failure: undefined }]);
  expect(lastMessage()).toBe("Save 2 changes\n\nWrite a.md\nWrite b.md");
  expect(await commits.flush()).toEqual([]);
});

test("one user's writes are committed before another user's begin", async () => {
  const { box, commits, write, lastMessage } = await openQueue();
  await write("a.md");
  expect(await commits.runAsUser(box.root, "dev", async () => lastMessage())).not.toBe("Write a.md");
  expect(await commits.runAsUser(box.root, "bo", async () => lastMessage())).toBe("Write a.md");
});

test("a queue that flushes itself retries a commit that failed", async () => {
  const { box, commits, write, lastMessage } = await openQueue({ autoFlush: true });
  box.write({ "index.lock": "" }, join(box.root, ".git"));
  await write("a.md");
  expect(await commits.flush()).toMatchObject([{ failure: { code: "SYNC_FAILED" } }]);
  rmSync(join(box.root, ".git", "index.lock"));
  await expect.poll(lastMessage, { timeout: 60_000 }).toBe("Write a.md");
});
