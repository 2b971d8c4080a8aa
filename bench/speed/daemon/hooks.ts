import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { mean } from "es-toolkit";
import { latencyPercentiles, type Measurement, median, prefixFigures } from "../../support/measurement.ts";
import { fillSearchableMemory, type SpeedContext } from "../setup.ts";
import { amsBinary, timeCall } from "../timing.ts";
import { BenchDaemon } from "./bench-daemon.ts";

const methodNote =
  "Hooks run as whole processes, each beside a bare `node -e 0`. Every start follows a killed chat of 100 turns that has not been imported. A busy daemon is given no pause, and so is always importing and embedding the chats before.";

export async function measureHooks(context: SpeedContext): Promise<Measurement> {
  const { sizes } = context;
  const { chunks, nextQuery } = await fillSearchableMemory(context);
  const rounds = Math.ceil(sizes.queries / 10);
  return BenchDaemon.use(context, async (daemon) => {
    const idle = await measureRounds(daemon, nextQuery, rounds, () => daemon.waitUntilIdle());
    const busy = await measureRounds(daemon, nextQuery, rounds);
    return { figures: { chunks, ...idle, ...prefixFigures("busy", busy) }, notes: [methodNote] };
  });
}

/** Each round runs the hooks of a new chat: its start, five prompts, and the end of a turn. */
async function measureRounds(
  daemon: BenchDaemon,
  nextQuery: () => string,
  rounds: number,
  pause?: () => Promise<unknown>,
) {
  const runs: Record<"capture" | "start" | "prompt", HookRun[]> = { capture: [], start: [], prompt: [] };
  for (let round = 0; round < rounds; round++) {
    const chat = { session_id: crypto.randomUUID(), cwd: daemon.project };
    const runHook = (event: string, fields = {}) => timeHookAndBareNode(daemon, event, { ...chat, ...fields });
    writeKilledChat(daemon, crypto.randomUUID(), nextQuery);
    runs.start.push(await runHook("SessionStart", { source: "startup" }));
    for (let turn = 0; turn < 5; turn++) runs.prompt.push(await runHook("UserPromptSubmit", { prompt: nextQuery() }));
    runs.capture.push(await runHook("Stop"));
    await pause?.();
  }
  const bare_node_ms = median(Object.values(runs).flatMap((hookRuns) => hookRuns.map(({ bareMs }) => bareMs)));
  const p95OverBareNode = (hookRuns: readonly HookRun[]) =>
    latencyPercentiles(hookRuns.map(({ ms }) => ms)).p95_ms - bare_node_ms;
  return {
    bare_node_ms,
    capture_times_bare_node: median(runs.capture.map(({ ms, bareMs }) => ms / bareMs)),
    start_adds_p95_ms: p95OverBareNode(runs.start),
    prompt_adds_p95_ms: p95OverBareNode(runs.prompt),
    handed_off: mean(runs.start.map(({ stdout }) => Number(stdout.includes("Hand-off")))),
  };
}

interface HookRun {
  readonly ms: number;
  readonly bareMs: number;
  readonly stdout: string;
}

async function timeHookAndBareNode(
  { context, project }: BenchDaemon,
  event: string,
  payload: object,
): Promise<HookRun> {
  let stdout = "";
  const timeNode = (args: readonly string[]) =>
    timeCall(async () => {
      const running = promisify(execFile)(process.execPath, args, {
        cwd: project,
        env: context.workspace.env,
        signal: context.signal,
      });
      running.child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
      ({ stdout } = await running);
    });
  const bareMs = await timeNode(["-e", "0"]);
  return { bareMs, ms: await timeNode([amsBinary, "hook", "claude", event]), stdout };
}

/**
 * Writes the transcript of a chat that ended without running its hooks, so the next start must read it for a hand-off.
 */
function writeKilledChat({ context, project: cwd }: BenchDaemon, sessionId: string, nextQuery: () => string): void {
  const folder = join(context.workspace.userHome, ".claude", "projects", "project");
  const rows = Array.from({ length: 100 }, (_, turn) => {
    const type = turn % 2 === 0 ? "user" : "assistant";
    const content = [{ type: "text", text: Array.from({ length: 8 }, nextQuery).join(". ") }];
    const timestamp = new Date(Date.now() - 100 + turn).toISOString();
    return JSON.stringify({
      type,
      uuid: `${sessionId}-${turn}`,
      sessionId,
      cwd,
      timestamp,
      message: { role: type, content },
    });
  });
  mkdirSync(folder, { recursive: true });
  appendFileSync(join(folder, `${sessionId}.jsonl`), `${rows.join("\n")}\n`);
}
