import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { claudeHooks } from "../../src/agents/clients/claude/hooks.ts";
import { geminiHooks } from "../../src/agents/clients/gemini/hooks.ts";
import { buildHookCommand, readHookTimeoutMs, runningHooksFolder } from "../../src/agents/hooks/command.ts";
import { renderPosixShim } from "../../src/agents/install/shim.ts";
import { checkCapture, summariseCapture } from "../../src/doctor/capture-checks.ts";
import { logKilledHooks, logMiss, readMisses } from "../../src/hooks/process/misses.ts";
import { listSpooled } from "../../src/hooks/process/spool.ts";
import { newFolder } from "../support/git.ts";
import { mockDaemon, withoutDaemon } from "../support/hooks.ts";

const prompt = { session_id: "chat", cwd: "/work/app", prompt: "继续" };
const causesIn = (box) => readMisses(box.home).map(({ cause }) => cause);
const spooledEvents = (box) => listSpooled(box.home).map((path) => JSON.parse(readFileSync(path, "utf8")));
const answer = JSON.stringify({ id: "i-1", context: "mooncake" });

function settingsWith(agent, event, timeout, home = "/a // b/*") {
  const command = buildHookCommand({ home, agent, event, level: "project", windowsShell: "posix" });
  const handlers = [
    { command: "make lint", timeout: 7 },
    { command, timeout },
  ];
  return JSON.stringify({ hooks: { [event]: [{ hooks: handlers }] } });
}

/** A home whose client allows the prompt's hook this many seconds. */
function homeAllowing(seconds) {
  const box = withoutDaemon();
  box.write({ ".claude/settings.json": settingsWith("claude", "UserPromptSubmit", seconds) }, box.home);
  return box;
}

test("a hook waits for a late payload, which it need not see the end of, and for a slow daemon", async () => {
  const box = homeAllowing(10);
  await mockDaemon(box, (response) => setTimeout(() => response.end(answer), 700));
  const { child, finished } = box.start(["hook", "claude", "UserPromptSubmit"]);
  child.stdin.write(JSON.stringify(prompt).slice(0, 9));
  await sleep(700);
  child.stdin.write(JSON.stringify(prompt).slice(9));
  expect((await finished).stdout).toContain("mooncake");
  expect(spooledEvents(box)).toContainEqual(expect.objectContaining({ delivered: "i-1" }));
  expect(causesIn(box)).toEqual([]);
});

test("a hook's time-out is the one in the client's file, in that client's unit and within a bound", () => {
  const box = withoutDaemon();
  const root = newFolder();
  const call = { workingFolder: join(root, "src", "deep"), isProjectLevel: true };
  expect(readHookTimeoutMs(claudeHooks, "Stop", call)).toBe(3000);
  box.write({ [claudeHooks.files.project]: settingsWith("claude", "Stop", 600) }, root);
  expect(["Stop", "SessionStart"].map((event) => readHookTimeoutMs(claudeHooks, event, call))).toEqual([10_000, 3000]);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 10_000 }), fc.string(), fc.string(), (ms, name, comment) => {
      const settings = settingsWith("gemini", "BeforeAgent", ms, `/home/${name}`);
      box.write({ [geminiHooks.files.project]: `// ${comment}\n/* " */${settings}` }, root);
      expect(readHookTimeoutMs(geminiHooks, "BeforeAgent", call)).toBe(ms);
    }),
    { numRuns: 50 },
  );
});

test.each([
  ["is not running", undefined, 10, "daemon_down", "was not running"],
  ["hangs", () => {}, 1, "timeout", "timed out"],
  ["fails", (response) => response.writeHead(500).end(), 10, "daemon_error", "daemon.log"],
  ["cannot reach its server", (response) => response.end('{"missed":"server"}'), 10, "server", "team's server"],
])("a daemon that %s is counted once for each hook, and doctor says so", async (_, reply, seconds, cause, words) => {
  const box = homeAllowing(seconds);
  if (reply) await mockDaemon(box, reply);
  for (const event of ["UserPromptSubmit", "Stop", "UserPromptSubmit"])
    expect(await box.fire("claude", event, prompt)).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect(causesIn(box)).toEqual([cause, cause]);
  const { findings, checks } = await box.run("health");
  expect(findings.filter(({ check }) => check === "capture")).toMatchObject([
    { message: expect.stringMatching(`2 hooks of claude .*${words}`), fix: expect.stringMatching(/^ams /) },
  ]);
  expect(checks.find(({ check }) => check === "capture").summary).toContain("2 missed");
});

test("doctor counts a miss for a day, but warns only while its cause is recent, frequent or unresolved", async () => {
  const box = withoutDaemon();
  const examine = async (running) => {
    const warnings = [];
    const report = { warning: (message) => warnings.push(message) };
    const capture = await checkCapture({ home: box.home, config: {}, port: 1 }, { running }, report);
    return { warnings, summary: summariseCapture(capture) };
  };
  const earlier = new Date(Date.now() - 2 * 3_600_000).toISOString();
  logMiss(box.home, "timeout", "claude", earlier);
  logMiss(box.home, "daemon_down", "claude");
  expect(await examine(true)).toEqual({
    warnings: [],
    summary: "no hooks; 2 missed in the last day (1 timed out, 1 with no daemon)",
  });
  expect((await examine(false)).warnings).toEqual([expect.stringContaining("was not running")]);
  for (const agent of Array(4).fill("codex")) logMiss(box.home, "timeout", agent, earlier);
  expect((await examine(true)).warnings).toEqual([expect.stringContaining("5 hooks of claude, codex timed out")]);
});

test("a hook that its client kills is counted, once, and not while it runs", async () => {
  const box = homeAllowing(10);
  let whileRunning: string[] | undefined;
  await mockDaemon(box, () => {
    whileRunning = causesIn(box);
    child.kill("SIGKILL");
  });
  const { child, finished } = box.start(["hook", "claude", "UserPromptSubmit"]);
  child.stdin.end(JSON.stringify(prompt));
  await finished;
  expect([whileRunning, causesIn(box)]).toEqual([[], ["killed"]]);
  logKilledHooks(box.home);
  expect(readMisses(box.home)).toMatchObject([{ cause: "killed", detail: "claude" }]);
});

test("a hook that is killed before any of AMS has run is counted through the shim", () => {
  const box = withoutDaemon();
  const script = join(box.home, "killed.cjs");
  const shim = join(box.home, "ams");
  const text = renderPosixShim({ home: box.home, node: process.execPath, script, defaults: {} });
  box.write({ "killed.cjs": "process.kill(process.pid, 'SIGKILL')", ams: text }, box.home);
  chmodSync(shim, 0o755);
  expect(spawnSync(shim, ["hook", "codex", "Stop"], { encoding: "utf8" }).stderr).toBe("");
  mkdirSync(runningHooksFolder(box.home));
  for (const args of [["hook", "codex", "Stop"], ["mcp-proxy"]]) spawnSync(shim, args);
  expect(readMisses(box.home)).toMatchObject([{ cause: "killed", detail: "codex" }]);
});

test("an answer that the client no longer reads is reported as undelivered", async () => {
  const box = homeAllowing(10);
  await mockDaemon(box, (response) => response.end(answer));
  const { child, finished } = box.start(["hook", "claude", "UserPromptSubmit"]);
  child.stdout.destroy();
  child.stdin.end(JSON.stringify(prompt));
  expect((await finished).status).toBe(0);
  expect(spooledEvents(box).flatMap(({ delivered, undelivered }) => delivered ?? (undelivered ? "back" : []))).toEqual([
    "back",
  ]);
  expect(causesIn(box)).toEqual(["killed"]);
});

test("a full log keeps its newest misses", () => {
  const box = withoutDaemon();
  box.write({ "state/hooks/lost.log": "2020-01-01T00:00:00.000Z timeout: codex\n".repeat(30_000) }, box.home);
  logMiss(box.home, "killed", "claude");
  expect(causesIn(box).slice(-2)).toEqual(["timeout", "killed"]);
  expect(new Set(causesIn(box)).size).toBe(2);
  expect(causesIn(box).length).toBeLessThan(15_000);
});

const start = { hook_event_name: "SessionStart", session_id: "s", cwd: "/work/app", source: "startup" };
const grok = { hookEventName: "session_start", sessionId: "s", cwd: "/work/app", workspaceRoot: "/work/app" };

test.each([
  ["Copilot CLI", "claude", "SessionStart", { ...start, timestamp: "2026-01-01T00:00:00Z" }, {}],
  [
    "Copilot CLI in Claude Code's shell",
    "claude",
    "SessionStart",
    start,
    { COPILOT_CLI: "1", CLAUDE_CODE_SESSION_ID: "t" },
  ],
  ["Grok", "claude", "SessionStart", grok, {}],
  ["Grok", "cursor", "sessionStart", start, { GROK_HOOK_EVENT: "session_start" }],
  ["Devin", "claude", "SessionStart", start, { DEVIN_PROJECT_DIR: "/work/app" }],
  ["Continue", "claude", "SessionStart", start, { CONTINUE_PROJECT_DIR: "/work/app" }],
  ["Codex", "claude", "SessionStart", { ...start, transcript_path: "/h/.codex/sessions/rollout-s.jsonl" }, {}],
])("%s is not taken for %s", async (_, agent, event, payload, env) => {
  const box = withoutDaemon();
  const requestedPaths = await mockDaemon(box, (response) => response.end(answer));
  expect(await box.fire(agent, event, payload, { env })).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect([requestedPaths, spooledEvents(box), causesIn(box)]).toEqual([[], [], []]);
});

test("Claude Code is still itself when it was started from another client's shell", () => {
  const transcript_path = "/h/.claude/projects/-work-app/s.jsonl";
  expect(claudeHooks.isOtherClient({ ...start, transcript_path }, { COPILOT_CLI: "1" })).toBe(false);
  expect(claudeHooks.isOtherClient(start, { DEVIN_PROJECT_DIR: "/w", CLAUDE_CODE_SESSION_ID: "s" })).toBe(false);
});
