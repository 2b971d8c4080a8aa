import { spawnSync } from "node:child_process";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { readDaemonInfo } from "../../src/daemon-client/files.ts";
import { readMisses } from "../../src/hooks/process/misses.ts";
import { spoolEvent } from "../../src/hooks/process/spool.ts";
import { MemoryStore } from "../../src/store/memory-store.ts";
import { buildHandoffContent, readHandoffs, writeHandoff } from "../../src/store/records/handoffs.ts";
import { eventually } from "../support/daemon.ts";
import { fireHook, killedChat, minutesAgo, projectWithDaemon } from "../support/hooks.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";

test("a person, a script and the page see the hand-off in begin, and only an agent takes it", async () => {
  const { box, cwd, run } = await projectWithDaemon();
  killedChat(box, cwd);
  const task = { task: "work" };
  const goalFor = async (caller) => (await run("beginTask", task, caller)).handoff?.goal;
  for (const caller of [{ person: { ask: async () => "" } }, {}, { channel: "rest", isPage: true }])
    expect(await goalFor(caller)).toContain("mooncake");
  expect((await box.in(cwd, "begin", "work")).stdout).toContain("mooncake");
  expect(JSON.stringify(await box.rest("begin_task", task, cwd))).toContain("mooncake");
  expect((await run("handoff")).handoffs).toMatchObject([{ status: "open" }]);
  expect(await goalFor({ channel: "mcp" })).toContain("mooncake");
  expect(await goalFor({ agent: "codex" })).toBeUndefined();
});

test("a hand-off stays open while the daemon hangs, and doctor names the process", async () => {
  const { box, cwd, run, sendHookEvent } = await projectWithDaemon();
  killedChat(box, cwd);
  const { pid } = readDaemonInfo(box.home);
  process.kill(pid, "SIGSTOP");
  try {
    expect(await fireHook(box, "codex", "SessionStart", { session_id: "s", cwd })).toMatchObject({
      status: 0,
      stdout: "",
    });
    expect((await run("health")).findings).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining(`process ${pid}, does not answer`) }),
    );
  } finally {
    process.kill(pid, "SIGCONT");
  }
  expect(readMisses(box.home)).toMatchObject([{ cause: "timeout", detail: "codex" }]);
  expect(await sendHookEvent("s", "prompt", { text: "go on" })).toContain("mooncake");
});

test("a hand-off whose hook has gone is open again before that hook's time is up", async () => {
  const { box, cwd, run, spoolDrained } = await projectWithDaemon();
  killedChat(box, cwd);
  const request = { agent: "codex", session: "a", moment: "start", folder: cwd, expires: Date.now() + 3_600_000 };
  const { id } = (await box.http("/api/v1/hook", { body: request })).json;
  expect((await run("handoff")).handoffs).toMatchObject([{ status: "claimed" }]);
  spoolEvent(box.home, { ...request, at: Date.now(), undelivered: id });
  await spoolDrained();
  expect((await run("handoff")).handoffs).toMatchObject([{ status: "open" }]);

  // A hook that is killed says nothing, but its connection closes.
  const chat = killedChat(box, cwd);
  const body = JSON.stringify({ ...request, session: "b" });
  const { port } = readDaemonInfo(box.home);
  const head = `Host: 127.0.0.1:${port}\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
  connect(port, "127.0.0.1").end(`POST /api/v1/hook HTTP/1.1\r\n${head}\r\n\r\n${body}`).resume();
  await eventually(() => expect(JSON.stringify(filesUnder(box.notes))).toContain(chat.id));
  await box.in(cwd, "daemon", "stop");
  expect((await run("handoff")).handoffs[0]).toMatchObject({ session_id: chat.id, status: "open" });
});

test("the hand-off of a chat whose client is still open says so", async () => {
  const { box, cwd, run, sendHookEvent } = await projectWithDaemon();
  const { id } = killedChat(box, cwd);
  const caution = async () => (await run("beginTask", { task: "work" })).handoff.caution;
  await sendHookEvent(id, "prompt", { agent: "claude", clientPid: spawnSync("true").pid });
  expect(await caution()).toBeUndefined();
  await fireHook(box, "claude", "UserPromptSubmit", { session_id: id, cwd, prompt: "go on" });
  await eventually(async () => expect(await caution()).toContain("still open"));
  expect(await sendHookEvent("beside", "start")).toMatch(/mooncake.*still open/s);
});

test("a hand-off that was written by hand outlives any number of those built from chats", async () => {
  const box = new Sandbox();
  const store = new MemoryStore(box.context().scope, box.home);
  for (let minute = 0; minute < 33; minute++) {
    const chat = minute > 0 && { agent: "claude", session_id: `s${minute}` };
    const about = { id: `h-${minute}`, project: "p-1", date: minutesAgo(60 - minute), follows: [] };
    await writeHandoff(store, { ...about, ...chat, ...buildHandoffContent("Ship it", () => []) });
  }
  const ids = readHandoffs(store).map(({ id }) => id);
  expect([ids.length, ...ids.slice(-2)]).toEqual([31, "h-3", "h-0"]);
});
