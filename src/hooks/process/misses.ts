import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runningHooksFolder } from "../../agents/hooks/command.ts";
import { systemCodeOf } from "../../platform/errors.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { isRunning } from "../../platform/process.ts";

// A hook shows its agent no error, so each time that it fails is recorded here, for `ams doctor`.

const missCauses = ["timeout", "killed", "daemon_down", "daemon_error", "server", "lost"] as const;
export type MissCause = (typeof missCauses)[number];

export interface HookMiss {
  readonly at: string;
  readonly cause: MissCause;
  /** The agent's name or, for a `lost` event, the reason. It never quotes the event. */
  readonly detail: string;
}

const logFile = (home: string) => join(home, "state", "hooks", "lost.log");
const maxLogBytes = 1024 * 1024;
/** No hook runs for this long, so after this time its pid belongs to another process. */
const maxRunMs = 60_000;

export function logMiss(home: string, cause: MissCause, detail: string, at = new Date().toISOString()): void {
  const path = logFile(home);
  mkdirSync(join(path, ".."), { recursive: true, mode: 0o700 });
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (size > maxLogBytes) {
    const newerHalf = readOrEmpty(path).slice(-maxLogBytes / 2);
    writeFileSync(path, newerHalf.replace(/.*\n/, ""));
  }
  appendFileSync(path, `${at} ${cause}: ${detail}\n`);
}

/** Returns the logged misses and the killed hooks, oldest first. */
export function readMisses(home: string): HookMiss[] {
  const lines = readOrEmpty(logFile(home)).matchAll(new RegExp(`^(\\S+) (?:(${missCauses.join("|")}): )?(.+)$`, "gm"));
  const logged = Array.from(lines, ([, at = "", cause = "lost", detail = ""]) => ({
    at,
    cause: cause as MissCause,
    detail,
  }));
  const killed = findKilledHooks(home).map(({ miss }) => miss);
  return [...logged, ...killed].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/**
 * A killed hook can log nothing, so each hook keeps a file while it runs. A file that is left behind counts as a miss.
 */
export function markRunning(home: string, agent: string): void {
  mkdirSync(runningHooksFolder(home), { recursive: true, mode: 0o700 });
  writeFileSync(join(runningHooksFolder(home), `${process.pid}`), agent);
}

export const markEnded = (home: string) => rmSync(join(runningHooksFolder(home), `${process.pid}`), { force: true });

/** Moves the files of killed hooks to the log, which is bounded. */
export function logKilledHooks(home: string): void {
  for (const { path, miss } of findKilledHooks(home)) {
    logMiss(home, miss.cause, miss.detail, miss.at);
    rmSync(path, { force: true });
  }
}

function findKilledHooks(home: string): { path: string; miss: HookMiss }[] {
  return listFolder(runningHooksFolder(home)).flatMap((pid) => {
    const path = join(runningHooksFolder(home), pid);
    // The process is checked before the file, because a hook that ends normally removes its file before it exits.
    const isAlive = isRunning(Number(pid));
    const startedAt = statSync(path, { throwIfNoEntry: false })?.mtime;
    if (!startedAt || (isAlive && Date.now() - startedAt.getTime() < maxRunMs)) return [];
    const agent = /^\w+/.exec(readOrEmpty(path))?.[0] ?? "an agent";
    return { path, miss: { at: startedAt.toISOString(), cause: "killed", detail: agent } };
  });
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return "";
    throw error;
  }
}
