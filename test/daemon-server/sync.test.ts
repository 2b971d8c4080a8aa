import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lastCommitFailure } from "../../src/store/git/journal.ts";
import { MemoryStore } from "../../src/store/memory-store.ts";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { bareRemote, git, newFolder } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

async function withRemote(sync, env) {
  const box = await DaemonSandbox.create({}, env);
  const remote = bareRemote();
  box.configure({ sync });
  await box.run("sync", { remote, push: true });
  const other = new Sandbox();
  await other.run("sync", { remote, pull: true, push: true });
  return { box, remote, other };
}

const filesAt = (remote) => git(remote, "ls-tree", "-r", "--name-only", "main");
const lastSync = async (box) => (await box.rest("sync_status")).last;

test("the daemon pulls at the start and on a timer", async () => {
  const { box, other } = await withRemote({ intervalSeconds: 3600 });
  async function expectPulled(word, meanwhile) {
    other.write({ [`${word}.md`]: word });
    await other.run("sync");
    await meanwhile();
    await eventually(() => expect(existsSync(join(box.notes, `${word}.md`))).toBe(true));
    await eventually(async () => expect(await box.found(word)).toEqual([`${word}.md`]));
  }
  await expectPulled("walrus", () => box.startDaemon());
  await expectPulled("narwhal", () => box.configure({ sync: { intervalSeconds: 1 } }));
});

test("writes by tool, by command and by hand are pushed, and each keeps its own commit message", async () => {
  const { box, remote } = await withRemote({ debounceSeconds: 0.2 });
  await box.startDaemon();
  await box.watching();
  const sessions = await Promise.all(
    ["Walruses", "Narwhals", "Otters"].map((task) =>
      box.rest("finish_task", { task, decisions: [`${task} ${crypto.randomUUID()}`] }),
    ),
  );
  const ids = sessions.map(({ candidates }) => candidates[0].id);
  await Promise.all(ids.map((id) => box.rest("confirm_candidate", { id, decision: "approve" })));
  await eventually(() => {
    for (const id of ids) expect(git(remote, "log", "main")).toContain(`Approve ${id}`);
  });
  expect(git(remote, "log", "main")).not.toContain("Edit ");

  await box.ams("propose", JSON.stringify({ title: "Seals", proposed_changes: "Seals bark." }));
  await eventually(() => expect(git(remote, "log", "main")).toContain("Propose "));
  box.write({ "hand.md": "By hand." });
  await eventually(() => expect(filesAt(remote)).toContain("hand.md"));
});

test("a write keeps its commit message when git refuses the first commit", async () => {
  const box = await DaemonSandbox.create();
  const id = await box.suggest("Walruses eat clams.");
  await box.run("sync");
  await box.startDaemon();
  box.write({ ".git/index.lock": "" }, box.root);
  await box.rest("confirm_candidate", { id, decision: "approve" });
  const store = new MemoryStore(box.context().scope, box.home);
  await eventually(() => expect(lastCommitFailure(store)).toContain("index.lock"));
  expect(git(box.root, "log")).not.toContain(`Approve ${id}`);
  rmSync(join(box.root, ".git", "index.lock"));
  await box.ams("daemon", "stop");
  expect(git(box.root, "log", "-1")).toContain(`Approve ${id}`);
  expect(git(box.root, "log")).not.toContain("Edit ");
});

test("unpushed writes are pushed when the daemon stops", async () => {
  const { box, remote } = await withRemote({ debounceSeconds: 3600 });
  await box.startDaemon();
  // The sync at the start has merged the other machine's commit.
  await eventually(() => expect(git(box.root, "rev-parse", "HEAD")).toBe(git(remote, "rev-parse", "main")));
  const { path } = await box.rest("finish_task", { task: "Walrus" });
  await box.ams("daemon", "stop");
  expect(filesAt(remote)).toContain(path);
});

test("while the remote is unreachable the daemon backs off and still writes, and then it catches up", async () => {
  const { box, remote } = await withRemote({ intervalSeconds: 1, debounceSeconds: 0 });
  renameSync(remote, `${remote}.away`);
  await box.startDaemon();
  const attempts = [];
  await eventually(async () => {
    await box.rest("finish_task", { task: `Walrus ${attempts.length}` });
    const { failures, at } = await lastSync(box);
    attempts[failures] = Date.parse(at);
    expect(failures).toBeGreaterThanOrEqual(4);
  });
  expect(attempts[4] - attempts[3]).toBeGreaterThanOrEqual(4000);
  expect((await box.rest("begin_task", { task: "walrus" })).health.sync).toBe("failed");
  expect((await box.memoryStatus()).problem).toMatch(/^It was not synced/);
  renameSync(`${remote}.away`, remote);
  await eventually(() => expect(filesAt(remote)).toContain("walrus-0"));
  await eventually(async () => expect((await box.memoryStatus()).problem).toBeUndefined());
});

test("a remote that hangs holds up neither a write nor the exit", async () => {
  const box = await DaemonSandbox.create({}, { GIT_SSH_COMMAND: "touch $AMS_HOME/called; sleep 25 #" });
  await box.run("sync", { remote: "ssh://example.invalid/memory.git" });
  const before = (await box.run("sync", { status: true })).last;
  await box.startDaemon();
  await eventually(() => expect(existsSync(join(box.home, "called"))).toBe(true));
  const { path } = await box.rest("finish_task", { task: "Walrus" });
  expect(await lastSync(box)).toEqual(before);
  expect((await box.ams("daemon", "stop")).json.stopped).toBe(true);
  expect(git(box.root, "ls-files")).toContain(path);
});

test("with sync.auto off, the daemon commits, but neither pulls nor pushes", async () => {
  const { box, remote, other } = await withRemote({ auto: false });
  other.write({ "new.md": "New." });
  await other.run("sync");
  const remoteHead = git(remote, "rev-parse", "main");
  // A daemon syncs as it starts and as it stops, and `stop` returns only when both syncs are over.
  async function writeThroughDaemon(task) {
    await box.startDaemon();
    const { path } = await box.rest("finish_task", { task });
    await box.ams("daemon", "stop");
    return path;
  }
  const path = await writeThroughDaemon("Walrus");
  expect(git(box.root, "ls-files")).toContain(path);
  expect(git(box.root, "rev-list", "--all")).not.toContain(remoteHead);
  expect(git(remote, "rev-parse", "main")).toBe(remoteHead);

  box.configure({ sync: { auto: true } });
  await writeThroughDaemon("Narwhal");
  expect(git(box.root, "rev-list", "HEAD")).toContain(remoteHead);
  expect(filesAt(remote)).toContain(path);
});

test("the daemon makes no git repository of an adopted folder", async () => {
  const box = await DaemonSandbox.create();
  const notes = newFolder("notes");
  box.write({ "a.md": "Walrus." }, notes);
  await box.run("repoAdd", { name: "notes", dir: notes });

  box.configure({ activeRepository: "notes", repositories: { notes: { memoryDir: notes } } });
  await box.startDaemon();
  await box.rest("finish_task", { task: "Walrus" });
  await box.ams("daemon", "stop");
  expect(existsSync(join(notes, ".git"))).toBe(false);
});
