import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { getPriority } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ChangeQueue } from "../../src/daemon-server/background/watchers.ts";
import { DaemonSandbox, eventually, liveProcesses } from "../support/daemon.ts";
import { git, newFolder } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { unreachableHub } from "../support/server.ts";

const notesAbout = (word, count, repeat = 1) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`${word}/n${n}.md`, `The ${word} ${n} dives deep. `.repeat(repeat)]),
  );
const expectFound = (box, query, paths, options) =>
  eventually(async () => expect(await box.found(query, options)).toEqual(paths));

test("the daemon indexes saves, edits, moves and deletions, and changes made while it was stopped", async () => {
  const box = await DaemonSandbox.started({ "a.md": "Walrus." });
  await box.watching();
  box.write({ "deep/新 目录/b.md": "Narwhal.", "a.md": "Beluga." });
  await expectFound(box, "narwhal", ["deep/新 目录/b.md"]);
  await expectFound(box, "walrus", []);
  renameSync(join(box.notes, "deep"), join(box.notes, "moved"));
  await expectFound(box, "narwhal", ["moved/新 目录/b.md"]);
  box.write({ "moved/新 目录/b.md": "Otter." });
  await expectFound(box, "otter", ["moved/新 目录/b.md"]);
  box.remove("moved");
  await expectFound(box, "otter", []);

  const outside = newFolder();
  box.write({ "secret.md": "Manatee." }, outside);
  symlinkSync(join(outside, "secret.md"), join(box.notes, "link.md"));
  box.write({ "users/bob/memory/b.md": "Manatee.", "shared/memory/s.md": "Manatee." }, box.root);
  await expectFound(box, "manatee", ["shared/memory/s.md"]);

  await box.ams("daemon", "stop");
  box.write({ "a.md": "Dugong." });
  await box.startDaemon();
  expect([await box.found("dugong"), await box.found("beluga")]).toEqual([["a.md"], []]);
});

test("an attached repository is watched from the moment it is attached", async () => {
  const box = await DaemonSandbox.started();
  const team = newFolder("team");
  box.write({ "old.md": "Narwhal." }, team);
  await box.run("repoAdd", { name: "team", dir: team });
  await box.run("repoAttach", { name: "team" });
  expect(await box.found("narwhal")).toEqual(["old.md"]);
  await box.watching();
  box.write({ "new.md": "Walrus." }, team);
  await expectFound(box, "walrus", ["new.md"]);
});

test("a burst from `git pull` is one update", async () => {
  const source = newFolder();
  git(source, "init");
  const box = await DaemonSandbox.create({ "a.md": "Walrus." });
  git(box.root, "init");
  box.write(notesAbout("narwhal", 300), source);
  git(source, "add", ".");
  git(source, "commit", "-m", "Notes");
  await box.startDaemon();
  await box.watching();
  const { updates } = await box.memoryStatus();
  git(box.root, "pull", source);
  await eventually(async () => expect((await box.memoryStatus()).updates).toBeGreaterThan(updates));
  expect(await box.found("narwhal", { limit: 1000 })).toHaveLength(300);
  expect((await box.memoryStatus()).updates).toBe(updates + 1);
});

test("one note waits for a short quiet, a stream of saves is not starved, and a burst is waited out", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const updates = [];
  const queue = new ChangeQueue(async (within) => void updates.push(within));
  async function stream(count, everyMs, pathsOf) {
    for (let step = 0; step < count; step++) {
      for (const path of pathsOf(step)) queue.add(path);
      await vi.advanceTimersByTimeAsync(everyMs);
    }
    return updates.splice(0);
  }
  expect(await stream(1, 200, () => ["a.md"])).toEqual([["a.md"]]);
  expect(await stream(10, 50, () => ["a.md"])).toEqual([["a.md"]]);
  expect(await stream(40, 50, (step) => Array.from({ length: 10 }, (_, n) => `${step}/${n}.md`))).toEqual([]);
  expect((await stream(1, 400, () => [])).map(({ length }) => length)).toEqual([400]);
});

test("a large change, a deleted index and a rebuild go to a process that then ends", async () => {
  const box = await DaemonSandbox.started({ "a.md": "Walrus." });
  const { pid } = (await box.http("/health")).json;
  await box.watching();
  box.write(notesAbout("narwhal", 1000));
  await eventually(async () => expect(await box.found("narwhal", { limit: 1000 })).toHaveLength(1000));
  await eventually(() => expect(box.read("logs/daemon.log", box.home)).toContain("Indexed a large change"));

  rmSync(box.indexFolder, { recursive: true });
  await expectFound(box, "walrus", ["a.md"]);
  expect(await box.rest("index", { rebuild: true })).toMatchObject({ documents: 1001, added: 1001 });
  expect((await box.rest("index", { workers: 0 })).error.code).toBe("INVALID_INPUT");
  await eventually(() => expect(liveProcesses({ parent: pid })).toEqual([]));
});

test("eight clients store 400 sessions during a rebuild, and no search comes back empty", async () => {
  const box = await DaemonSandbox.create({ "a.md": "Walrus.", ...notesAbout("narwhal", 3000, 20) });
  await box.run("index");
  await box.startDaemon();
  let isBusy = true;
  const rebuilding = (async () => {
    while (isBusy) expect((await box.ams("index", "--rebuild")).status).toBe(0);
  })();
  const clients = Array.from({ length: 8 }, async (_, client) => {
    const { call } = await box.connect();
    for (let n = 0; n < 50; n++) {
      expect(await call("finish_task", { task: `Otter ${client}-${n}` })).toMatchObject({ duplicate: false });
      if (n % 10 === 0) expect((await call("search", { query: "walrus" })).results).toHaveLength(1);
    }
  });
  await Promise.all(clients).finally(() => {
    isBusy = false;
  });
  await rebuilding;
  await eventually(async () => expect(await box.found("otter", { limit: 1000 })).toHaveLength(400));
  expect(Object.keys(filesUnder(join(box.notes, "sessions")))).toHaveLength(400);
}, 400_000);

test("vectors are filled at low priority, with the time left, until paused or a person takes over", async () => {
  const box = await DaemonSandbox.started(notesAbout("narwhal", 900, 25), { AMS_MODEL: "english" });
  const { pid } = (await box.http("/health")).json;
  const isEmbedding = () =>
    eventually(async () => expect((await box.memoryStatus()).activity?.seconds_left).toBeGreaterThan(0));
  await isEmbedding();
  expect(liveProcesses({ parent: pid }).map((child) => getPriority(child))).toContain(19);
  expect((await box.ams("status", "--text")).stdout).toMatch(/Embedding: \d+%, .* left/);

  await box.ams("index", "pause");
  await eventually(() => expect(liveProcesses({ parent: pid })).toEqual([]));
  box.write({ "cars.md": "We repair automobiles." });
  await expectFound(box, "automobiles", ["cars.md"], { mode: "keyword" });
  const { json: health } = await box.ams("status");
  expect(health).toMatchObject({ daemon: { indexing_paused: true }, findings: [{ fix: "ams index resume" }] });
  expect(liveProcesses({ parent: pid })).toEqual([]);

  await box.ams("index", "resume");
  await isEmbedding();
  const { json: report } = await box.ams("index");
  expect(report.pending_vectors).toBe(0);
  expect(report.embedded).toBeGreaterThan(100);
}, 400_000);

test("a new note gets its vector from the warm model, with no process", async () => {
  const box = await DaemonSandbox.create({ "a.md": "Walruses eat clams." }, { AMS_MODEL: "english" });
  await box.run("index");
  await box.startDaemon();
  await box.watching();
  box.write({ "cars.md": "We repair automobiles." });
  await expectFound(box, "fixing vehicles", ["cars.md"], { mode: "vector", limit: 1 });
  expect(box.read("logs/daemon.log", box.home)).not.toContain("Embedded");
});

test("when the model is unavailable, the daemon answers by keyword and says what is wrong", async () => {
  const env = { AMS_MODEL: "english", AMS_MODEL_DIR: newFolder(), HF_ENDPOINT: await unreachableHub() };
  const box = await DaemonSandbox.started({ "a.md": "Walrus." }, env);
  await eventually(async () => expect((await box.memoryStatus()).problem).toContain("127.0.0.1"));
  expect(await box.found("walrus")).toEqual(["a.md"]);
  expect((await box.ams("doctor")).json.findings.map(({ check }) => check)).toContain("daemon");
});

test("a repository that is missing is reported, and indexed when it is back", async () => {
  const usb = join(newFolder(), "usb");
  const box = await DaemonSandbox.started(
    {},
    {},
    { activeRepository: "usb", repositories: { usb: { memoryDir: usb } } },
  );
  expect((await box.rest("search", { query: "walrus" })).error.message).toContain("is missing");
  mkdirSync(usb);
  box.write({ "a.md": "Walrus." }, usb);
  expect(await box.found("walrus")).toEqual(["a.md"]);
  await eventually(async () => expect(await box.memoryStatus()).not.toHaveProperty("problem"));
});

test("the command line uses the daemon's model, and still finds a note saved a moment ago", async () => {
  const box = await DaemonSandbox.create({ "a.md": "We repair automobiles." }, { AMS_MODEL: "english" });
  await box.run("index");
  const project = await box.project();
  const withoutDaemon = (await box.in(project, "search", "fixing vehicles")).json;
  await box.startDaemon();
  await box.watching();
  // A command that can load no native module can only have asked the daemon.
  box.write({ "no-native.cjs": 'process.dlopen = () => { throw new Error("not here"); };' }, box.home);
  const noNativeModules = { NODE_OPTIONS: `--require ${join(box.home, "no-native.cjs")}` };
  const ask = async (cwd, env, ...args) => (await box.start(["search", ...args], env, cwd).finished).json;
  expect(await ask(project, noNativeModules, "fixing vehicles")).toEqual(withoutDaemon);
  box.write({ "b.md": "Narwhal." });
  expect((await ask(project, noNativeModules, "narwhal")).results[0].path).toBe("b.md");
  expect((await ask(project, { ...noNativeModules, AMS_USER: "bob" }, "narwhal")).results).toEqual([]);

  expect((await ask(project, { AMS_MODEL: "off" }, "narwhal")).notices).toMatchObject([{ code: "model_off" }]);
  const unregistered = new Sandbox().home;
  git(unregistered, "init");
  expect((await ask(unregistered, {}, "narwhal")).results[0].path).toBe("b.md");
  expect((await ask(project, {}, "a", "--limit", "0")).error.code).toBe("INVALID_INPUT");
});
