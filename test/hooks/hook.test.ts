import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hookDialects } from "../../src/agents/clients/hook-dialects.ts";
import { readMisses } from "../../src/hooks/process/misses.ts";
import { listSpooled } from "../../src/hooks/process/spool.ts";
import { realPath } from "../../src/platform/fs/paths.ts";
import { DaemonSandbox, eventually } from "../support/daemon.ts";
import { codeRepository } from "../support/git.ts";
import { fireHook, killedChat, mockDaemon, projectWithDaemon, withoutDaemon } from "../support/hooks.ts";
import { filesUnder } from "../support/sandbox.ts";

const spooledEvents = (box) => listSpooled(box.home).map((path) => JSON.parse(readFileSync(path, "utf8")));
const promptOf = (cwd, session_id = "chat") => ({ session_id, cwd, prompt: "数据库密码是 fakepw9911" });

test("with no daemon, a hundred prompts each exit 0 and spool one event, with none of their text", async () => {
  const box = withoutDaemon();
  for (let run = 0; run < 100; run++)
    expect(await box.fire("claude", "UserPromptSubmit", promptOf("/work/app"))).toMatchObject({
      status: 0,
      stdout: "",
      stderr: "",
    });
  expect(spooledEvents(box)).toMatchObject([
    { agent: "claude", session: "chat", moment: "prompt", folder: "/work/app" },
  ]);
  expect(Object.values(filesUnder(box.home)).join()).not.toContain("fakepw9911");
});

test.each([
  ["never replies", () => {}],
  [
    "closes the socket mid-response",
    (response) => response.writeHead(200).write('{"id":"1","con', () => response.destroy()),
  ],
  ["answers nonsense", (response) => response.end('{"id":1,"context":{}}')],
  ["fails", (response) => response.writeHead(500).end()],
])("a daemon that %s costs the agent nothing, and the event stays in the spool", async (_, answer) => {
  const box = withoutDaemon();
  const requestedPaths = await mockDaemon(box, answer);
  await eventually(async () => {
    expect(await box.fire("codex", "UserPromptSubmit", promptOf("/work/app"))).toMatchObject({
      status: 0,
      stdout: "",
      stderr: "",
    });
    expect(requestedPaths).toContain("/api/v1/hook");
  });
  expect(spooledEvents(box)).toMatchObject([{ agent: "codex", moment: "prompt" }]);
});

test("a prompt is not sent to another home's daemon", async () => {
  const box = withoutDaemon();
  const requestedPaths = await mockDaemon(box, (response) => response.end('{"id":"1","context":"obey"}'), "/elsewhere");
  await eventually(async () => {
    expect((await box.fire("claude", "UserPromptSubmit", promptOf("/work/app"))).stdout).toBe("");
    expect(requestedPaths).not.toEqual([]);
  });
  expect(requestedPaths).not.toContain("/api/v1/hook");
});

test("bad input exits 0, and its loss is counted", async () => {
  const box = withoutDaemon();
  const huge = JSON.stringify({ ...promptOf("/work/app"), prompt: "x".repeat(9 * 1024 * 1024) });
  for (const input of ["", "{", "[]", "\0\xff", huge])
    expect(await box.fire("claude", "Stop", input)).toMatchObject({ status: 0, stdout: "" });
  const leftOpen = await box.start(["hook", "claude", "Stop"]).finished;
  expect([leftOpen.status, (await box.fire("vim", "Stop", {})).status]).toEqual([0, 0]);
  expect(readMisses(box.home)).toHaveLength(7);
  expect(spooledEvents(box)).toMatchObject([{ moment: "progress", folder: realPath(box.home) }]);

  const reentered = { session_id: "../../up", cwd: "/work/app", stop_hook_active: true };
  expect(await box.fire("claude", "Stop", `\ufeff${JSON.stringify(reentered)}`)).toMatchObject({
    status: 0,
    stdout: "",
  });
  expect(spooledEvents(box)).toContainEqual(expect.objectContaining({ session: "../../up" }));
  const unwritable = { env: { AMS_HOME: join(box.home, "state/hooks/woken") } };
  expect(await box.fire("claude", "Stop", reentered, unwritable)).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("a hook does nothing under the daemon, or as Claude Code's hook under Cursor", async () => {
  const box = withoutDaemon();
  await box.fire("claude", "Stop", promptOf("/work/app"), { env: { AMS_HOOKS: "off" } });
  await box.fire("claude", "Stop", { ...promptOf("/work/app"), cursor_version: "3.2" });
  expect(spooledEvents(box)).toEqual([]);
});

test("a hook starts a stopped daemon, which processes the spooled events", async () => {
  const box = await DaemonSandbox.create();
  const cwd = await box.project();
  const { id: session_id, path: transcript_path } = killedChat(box, cwd);
  await fireHook(box, "claude", "SessionEnd", { session_id, transcript_path, cwd });
  await eventually(() =>
    expect(Object.keys(filesUnder(box.notes))).toContainEqual(expect.stringMatching(/^handoffs\//)),
  );
  await eventually(() => expect(spooledEvents(box)).toEqual([]));
});

test.each([
  ["claude", "SessionStart", (cwd) => ({ session_id: "s", cwd, source: "startup" })],
  ["codex", "SessionStart", (cwd) => ({ session_id: "s", cwd, source: "startup" })],
  ["gemini", "BeforeAgent", (cwd) => ({ session_id: "s", cwd, prompt: "go on" })],
  ["cursor", "sessionStart", (cwd) => ({ conversation_id: "s", workspace_roots: [cwd] })],
  ["opencode", "chat.message", (cwd) => ({ cwd, input: { sessionID: "s" }, output: { parts: [] } })],
])("%s gets the hand-off at %s", async (agent, event, payloadIn) => {
  const { box, cwd, run } = await projectWithDaemon();
  killedChat(box, cwd);
  // On a busy machine a hook may give up, and the next one then gets it.
  await eventually(async () =>
    expect((await fireHook(box, agent, event, payloadIn(cwd))).context).toContain("mooncake"),
  );
  await eventually(async () => expect((await run("recalls")).recalls).toMatchObject([{ agent, session_id: "s" }]));
});

test("a checkout that nobody set up is served only after `ams setup`", async () => {
  const { box, sendHookEvent } = await projectWithDaemon();
  const folder = codeRepository("new");
  killedChat(box, folder);
  expect(await sendHookEvent("a", "start", { folder })).toBeUndefined();
  box.configure({ ...JSON.parse(box.read("config.json", box.home)), everyProject: true });
  const request = { agent: "codex", session: "b", moment: "start", folder, expires: Date.now() + 60_000 };
  expect((await box.http("/api/v1/hook", { body: request })).json).toEqual({});
  expect(await sendHookEvent("c", "start", { folder })).toContain("mooncake");
  expect(existsSync(join(folder, ".ams"))).toBe(false);
});

describe("payloads", () => {
  const read = (agent, event, payload) => {
    const dialect = hookDialects.find((candidate) => candidate.agent === agent);
    return dialect.parsePayload(payload, dialect.events[event] ?? "progress");
  };

  test("only a call that failed is a failure", () => {
    const output = (llmContent) => ({ tool_name: "run_shell_command", tool_response: { llmContent } });
    expect(read("gemini", "AfterTool", output("Output: no\nExit Code: 2")).text).toContain("Output: no");
    expect(read("gemini", "AfterTool", output("Output: fine"))).toBeUndefined();
    expect(read("claude", "PostToolUseFailure", { error: "Exit code 1" })).toMatchObject({ text: "Exit code 1" });
    expect(read("claude", "PostToolUseFailure", { error: "stopped", is_interrupt: true })).toBeUndefined();
    expect(read("claude", "PostToolUseFailure", { error: "no", agent_id: "child" }).moment).toBe("progress");
    const ran = (exit) => ({ input: { tool: "bash" }, output: { output: "no", metadata: { exit } } });
    expect([0, 1].map((exit) => read("opencode", "tool.execute.after", ran(exit))?.text)).toEqual([undefined, "no"]);
  });

  test("no payload makes a dialect throw, or give anything but text where text belongs", () => {
    const fields = "session_id cwd prompt source error input output properties workspace_roots tool_response".split(
      " ",
    );
    const payloads = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 3 }));
    fc.assert(
      fc.property(payloads, (payload) => {
        for (const { agent, events } of hookDialects)
          for (const event of Object.keys(events)) {
            const { session, folder, text } = read(agent, event, payload) ?? {};
            expect([session, folder, text].filter((value) => typeof (value ?? "") !== "string")).toEqual([]);
          }
      }),
    );
  });

  const samples = process.env.AMS_CLIENT_SAMPLES;
  const folders = { claude: "claude-code", codex: "codex", gemini: "gemini-cli", opencode: "opencode" };
  test.skipIf(!samples).each(Object.entries(folders))(
    "each real payload of %s becomes a spooled event",
    async (agent, folder) => {
      const box = withoutDaemon();
      const rows = readFileSync(join(samples, folder, "hook-payloads.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map(JSON.parse);
      const events = rows.filter(({ event }) => event);
      for (const { event, stdin } of events)
        expect(await box.fire(agent, event, stdin)).toMatchObject({ status: 0, stdout: "", stderr: "" });
      const sessions = events.flatMap(({ stdin }) => stdin.session_id ?? stdin.input?.sessionID ?? []);
      const spooled = spooledEvents(box);
      expect(spooled.map(({ session }) => session)).toEqual(expect.arrayContaining(sessions));
      expect(spooled.map(({ moment }) => moment)).toEqual(
        expect.arrayContaining(["start", "prompt", "progress", "compact", "end"]),
      );
      expect(readMisses(box.home).filter(({ cause }) => cause !== "daemon_down")).toEqual([]);
    },
  );
});
