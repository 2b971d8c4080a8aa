import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runningHooksFolder } from "../../agents/hooks/command.ts";
import { systemCodeOf } from "../../platform/errors.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { isRunning } from "../../platform/process.ts";

// A hook shows its agent no error, so each time that it fails is recorded here, for `ams doctor`.

export const missCauses = ["timeout", "killed", "daemon_down", "daemon_error", "server", "lost"] as const;
export type MissCause = (typeof missCauses)[number];

export interface HookMiss {
  readonly at: string;
  readonly cause: MissCause;
  /** The agent or, for an event that was `lost`, the reason. It quotes nothing of the event. */
  readonly detail: string;
}

const logFile = (home: string) => join(home, "state", "hooks", "lost.log");
const maxLogBytes = 1024 * 1024;
/** No hook runs for this long, so its process id is by now another's. */
const maxRunMs = 60_000;

export function logMiss(home: string, cause: MissCause, detail: string, at = new Date().toISOString()): void {
  const path = logFile(home);
  mkdirSync(join(path, ".."), { recursive: true, mode: 0o700 });
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > maxLogBytes)
    writeFileSync(
      path,
      textOf(path)
        .slice(-maxLogBytes / 2)
        .replace(/.*\n/, ""),
    );
  appendFileSync(path, `${at} ${cause}: ${detail}\n`);
}

/** Oldest first. */
export function readMisses(home: string): HookMiss[] {
  const lines = textOf(logFile(home)).matchAll(new RegExp(`^(\\S+) (?:(${missCauses.join("|")}): )?(.+)$`, "gm"));
  const logged = Array.from(lines, ([, at = "", cause = "lost", detail = ""]) => ({
    at,
    cause: cause as MissCause,
    detail,
  }));
  return [...logged, ...killedHooks(home).map(({ miss }) => miss)].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** A hook that is killed can count nothing, so each has a file while it runs. */
export function markRunning(home: string, agent: string): void {
  mkdirSync(runningHooksFolder(home), { recursive: true, mode: 0o700 });
  writeFileSync(join(runningHooksFolder(home), `${process.pid}`), agent);
}

export const markEnded = (home: string) => rmSync(join(runningHooksFolder(home), `${process.pid}`), { force: true });

/** Moves the files of killed hooks to the log, which is bounded. */
export function logKilledHooks(home: string): void {
  for (const { path, miss } of killedHooks(home)) {
    logMiss(home, miss.cause, miss.detail, miss.at);
    rmSync(path, { force: true });
  }
}

function killedHooks(home: string): { path: string; miss: HookMiss }[] {
  return listFolder(runningHooksFolder(home)).flatMap((pid) => {
    // In this order: a hook that ends meanwhile has removed its file before its process is gone.
    const [path, isAlive] = [join(runningHooksFolder(home), pid), isRunning(Number(pid))];
    const began = statSync(path, { throwIfNoEntry: false })?.mtime;
    if (!began || (isAlive && Date.now() - began.getTime() < maxRunMs)) return [];
    return {
      path,
      miss: { at: began.toISOString(), cause: "killed", detail: /^\w+/.exec(textOf(path))?.[0] ?? "an agent" },
    };
  });
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return "";
    throw error;
  }
}
