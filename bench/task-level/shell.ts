import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { AmsError, messageOf } from "../../src/platform/errors.ts";

interface ShellOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly input?: string;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

export interface ShellResult {
  /** The exit status as a shell reports it, or null if the command timed out. */
  readonly status: number | null;
  readonly ms: number;
  readonly stdout: string;
  /** Standard output and standard error, in the order in which they arrived. */
  readonly output: string;
}

const maxCapturedBytes = 32 * 1024 * 1024;
/**
 * The time between SIGTERM and SIGKILL, in which an agent can end the tools that it started in other process groups.
 */
const graceMs = 2000;
const isWindows = process.platform === "win32";

/** Runs a shell command in a process group of its own, and leaves none of that group running. */
export async function runShell(command: string, options: ShellOptions): Promise<ShellResult> {
  const { cwd, env, input, timeoutMs, signal } = options;
  signal.throwIfAborted();
  const started = performance.now();
  const child = spawn(command, { cwd, env, shell: true, detached: !isWindows, windowsHide: true });
  await once(child, "spawn").catch((error) => {
    throw new AmsError("NOT_FOUND", `No shell started in ${cwd}: ${messageOf(error)}`, "Check the task's commands.");
  });
  const stdout = captureTail(child.stdout);
  const output = captureTail(child.stdout, child.stderr);
  const closed = once(child, "close");
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(input);

  const status = await new Promise<number | null>((resolve) => {
    const settle = (result: number | null) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      resolve(result);
    };
    const giveUp = () => settle(null);
    const timer = setTimeout(giveUp, signal.aborted ? 0 : timeoutMs);
    signal.addEventListener("abort", giveUp);
    child.on("exit", (code, endedBy) => settle(code ?? 128 + constants.signals[endedBy ?? "SIGKILL"]));
  });
  const ms = performance.now() - started;

  await killProcessGroup(child.pid as number, status === null);
  // A process that left the group may hold the pipes for ever.
  await Promise.race([closed, sleep(graceMs, undefined, { ref: false })]);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  signal.throwIfAborted();
  return { status, ms, stdout: stdout(), output: output() };
}

function captureTail(...streams: Readable[]): () => string {
  const parts: Buffer[] = [];
  let bytes = 0;
  for (const stream of streams) {
    stream.on("data", (part: Buffer) => {
      parts.push(part);
      bytes += part.length;
      while (bytes > maxCapturedBytes) bytes -= parts.shift()?.length ?? 0;
    });
  }
  return () => Buffer.concat(parts).toString();
}

async function killProcessGroup(leader: number, isLeaderAlive: boolean): Promise<void> {
  if (isWindows) {
    // Windows has no process groups, and can kill a tree only while its root is running.
    if (isLeaderAlive) spawnSync("taskkill", ["/pid", `${leader}`, "/t", "/f"], { windowsHide: true });
    return;
  }
  const signalGroup = (signal: NodeJS.Signals | 0) => {
    try {
      return process.kill(-leader, signal);
    } catch {
      return false;
    }
  };
  if (!signalGroup("SIGTERM")) return;
  for (const deadline = performance.now() + graceMs; performance.now() < deadline; await sleep(20))
    if (!signalGroup(0)) return;
  signalGroup("SIGKILL");
}
