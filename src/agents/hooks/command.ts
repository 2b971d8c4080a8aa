import { readFileSync } from "node:fs";
import { join, posix, win32 } from "node:path";
import { resolveAmsHome } from "../../config/environment.ts";
import { isRecord } from "../../platform/collections.ts";
import { selfAndAncestors } from "../../platform/fs/paths.ts";
import type { HookDialect, WindowsShell } from "./dialect.ts";

// What a client is told to run. A hook loads this, so it must import next to nothing.

/** Whether a client's file is one project's, or the user's for all of them. */
export type ConfigLevel = "project" | "user";

export interface HookCommandOptions {
  readonly home: string;
  readonly agent: string;
  readonly event: string;
  readonly level: ConfigLevel;
  readonly windowsShell: WindowsShell;
}

/** Marks a project's hook, which yields to the user's own for the same event. */
export const projectLevelFlag = "--project-level";

/** What AMS asks a client to allow each hook. Codex allows no more at a chat's end. */
export const hookTimeoutSeconds = 3;

/** Has a file for each hook that has begun and not ended, named by its process id. The launcher writes it first. */
export const runningHooksFolder = (home: string) => join(home, "state", "hooks", "running");

export const shimPath = (home: string) => join(home, "bin", "ams");
export const isDefaultHome = (home: string) => home === resolveAmsHome({});

/** The quotes after a `$` keep Gemini CLI, which expands variables in its settings, from seeing one. */
export const quotePosix = (word: string) => `'${word.replaceAll("'", "'\\''").replaceAll("$", () => "$''")}'`;

/** PowerShell takes typographic quotes for quotes as well. */
const powershellWord = (word: string) => `'${word.replace(/['‘-‛]/g, "$&$&")}'`;

/**
 * It names no port, version or Node, since Codex asks for approval again whenever it changes. With the usual home it
 * is the same for everyone, so the file can be committed: where there is no AMS, it does nothing.
 */
export function buildHookCommand(
  { home, agent, event, level, windowsShell }: HookCommandOptions,
  platform: NodeJS.Platform = process.platform,
): string {
  const args = ["hook", agent, event, ...(level === "project" ? [projectLevelFlag] : [])].join(" ");
  if (platform === "win32" && windowsShell === "powershell") {
    const path = isDefaultHome(home)
      ? "(Join-Path $HOME '.ams\\bin\\ams.cmd')"
      : powershellWord(win32.join(home, "bin", "ams.cmd"));
    return `if (Test-Path -LiteralPath ${path}) { & ${path} ${args} }`;
  }
  const folder = platform === "win32" ? home.replaceAll("\\", "/") : home;
  const path = isDefaultHome(home) ? "~/.ams/bin/ams" : quotePosix(posix.join(folder, "bin", "ams"));
  return `[ ! -x ${path} ] || exec ${path} ${args}`;
}

/** Of any home, or typed by hand. One that does something else as well is the user's. */
export function isHookCommand(command: unknown): boolean {
  return (
    typeof command === "string" &&
    /(^|[\s/\\'"])ams(\.cmd|\.cjs)?['")]* hook [a-z]+ [\w.]+( --project-level)?( \})?$/.test(command) &&
    /^(\[ ! -x |if \(Test-Path |[^;&|\n]*$)/.test(command)
  );
}

/** However long a client would wait, a daemon that hangs must not hold an agent up for longer. */
const maxTimeoutMs = 10_000;

/** How long the client lets this hook run. A user may have changed that, so the file that lists the hook is asked. */
export function readHookTimeoutMs(
  { agent, files }: HookDialect,
  event: string,
  { workingFolder, isProjectLevel }: { workingFolder: string; isProjectLevel?: boolean },
): number {
  if (!files) return 1000 * hookTimeoutSeconds;
  const inProject = selfAndAncestors(workingFolder).map((folder) => join(folder, files.project));
  for (const path of isProjectLevel ? inProject : [files.user(), ...inProject]) {
    const timeout = timeoutIn(path, ` hook ${agent} ${event} `);
    if (timeout !== undefined) return Math.min(maxTimeoutMs, timeout * files.timeoutUnitMs);
  }
  return 1000 * hookTimeoutSeconds;
}

function timeoutIn(path: string, words: string): number | undefined {
  let found: number | undefined;
  try {
    JSON.parse(withoutComments(readFileSync(path, "utf8").trimStart()), (_key, value) => {
      const { command, timeout } = isRecord(value) ? value : {};
      if (isHookCommand(command) && `${command} `.includes(words) && typeof timeout === "number" && timeout > 0)
        found ??= timeout;
      return value;
    });
  } catch {} // the client cannot have read the hook from this file either
  return found;
}

/** Gemini CLI allows them, and a hook loads no package. */
const withoutComments = (json: string) => json.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, "$1");

/**
 * Whether the client also runs this hook from the user's own file. Of the two, that one acts: it needs no trust in the
 * project. The file itself is asked, so a client that was started with another settings folder loses nothing.
 */
export function runsAtUserLevel(home: string, dialect: HookDialect, event: string): boolean {
  const { agent, files, windowsShell = "powershell" } = dialect;
  const command = JSON.stringify(buildHookCommand({ home, agent, event, level: "user", windowsShell }));
  try {
    return files !== undefined && readFileSync(files.user(), "utf8").includes(command);
  } catch {
    return false;
  }
}
