// The command that a client runs for each hook, and what a running hook reads back from the client's files.
// The hook process loads this file, so it must stay light.
import { readFileSync } from "node:fs";
import { join, posix, win32 } from "node:path";
import { resolveAmsHome } from "../../config/environment.ts";
import { selfAndAncestors } from "../../platform/fs/paths.ts";
import { asObject } from "../json-values.ts";
import type { HookDialect, WindowsShell } from "./dialect.ts";

/** Whether a client's file applies to one project, or to all of the user's. */
export type ConfigLevel = "project" | "user";

interface HookCommandOptions {
  readonly home: string;
  readonly agent: string;
  readonly event: string;
  readonly level: ConfigLevel;
  readonly windowsShell: WindowsShell;
}

/** Marks a project's hook, which does nothing if a user-level hook runs for the same event. */
export const projectLevelFlag = "--project-level";

/** The time-out that AMS asks a client for. Codex allows no more at the end of a chat. */
export const hookTimeoutSeconds = 3;

/** However long a client would wait, a daemon that hangs must not hold up an agent for longer. */
const maxTimeoutMs = 10_000;

/** Holds a file for each running hook, named by its process id. The shim writes that file before Node starts. */
export const runningHooksFolder = (home: string) => join(home, "state", "hooks", "running");

/** The script that clients run in place of Node and AMS: see ../install/shim.ts. */
export const shimPath = (home: string) => join(home, "bin", "ams");

export const isDefaultHome = (home: string) => home === resolveAmsHome({});

/** Gemini CLI expands variables in its settings. The quotes after each `$` keep it from seeing a variable. */
export const quotePosix = (word: string) => `'${word.replaceAll("'", "'\\''").replaceAll("$", () => "$''")}'`;

/** PowerShell treats typographic quotes as quotes too. */
const quotePowerShell = (word: string) => `'${word.replace(/['‘-‛]/g, "$&$&")}'`;

/**
 * The command names no port, version or Node, since Codex asks for approval again whenever it changes. With the default
 * home it is the same for everyone, so the file can be committed. Where AMS is not installed, it does nothing.
 */
export function buildHookCommand(
  { home, agent, event, level, windowsShell }: HookCommandOptions,
  platform: NodeJS.Platform = process.platform,
): string {
  const args = ["hook", agent, event, ...(level === "project" ? [projectLevelFlag] : [])].join(" ");
  if (platform === "win32" && windowsShell === "powershell") {
    const path = isDefaultHome(home)
      ? "(Join-Path $HOME '.ams\\bin\\ams.cmd')"
      : quotePowerShell(win32.join(home, "bin", "ams.cmd"));
    return `if (Test-Path -LiteralPath ${path}) { & ${path} ${args} }`;
  }
  const folder = platform === "win32" ? home.replaceAll("\\", "/") : home;
  const path = isDefaultHome(home) ? "~/.ams/bin/ams" : quotePosix(posix.join(folder, "bin", "ams"));
  return `[ ! -x ${path} ] || exec ${path} ${args}`;
}

/** Matches a hook of any AMS home, also one typed by hand. A command that does something else too is the user's. */
export function isHookCommand(command: unknown): boolean {
  return (
    typeof command === "string" &&
    /(^|[\s/\\'"])ams(\.cmd|\.cjs)?['")]* hook [a-z]+ [\w.]+( --project-level)?( \})?$/.test(command) &&
    /^(\[ ! -x |if \(Test-Path |[^;&|\n]*$)/.test(command)
  );
}

/** How long the client lets this hook run. A user may have changed that, so it is read from the client's file. */
export function readHookTimeoutMs(
  { agent, files }: HookDialect,
  event: string,
  { workingFolder, isProjectLevel }: { workingFolder: string; isProjectLevel?: boolean },
): number {
  if (!files) return 1000 * hookTimeoutSeconds;
  const projectFiles = selfAndAncestors(workingFolder).map((folder) => join(folder, files.project));
  for (const path of isProjectLevel ? projectFiles : [files.user(), ...projectFiles]) {
    const timeout = findTimeout(path, ` hook ${agent} ${event} `);
    if (timeout !== undefined) return Math.min(maxTimeoutMs, timeout * files.timeoutUnitMs);
  }
  return 1000 * hookTimeoutSeconds;
}

function findTimeout(path: string, hookArgs: string): number | undefined {
  let firstTimeout: number | undefined;
  try {
    JSON.parse(stripComments(readFileSync(path, "utf8").trimStart()), (_key, value) => {
      const { command, timeout } = asObject(value);
      if (isHookCommand(command) && `${command} `.includes(hookArgs) && typeof timeout === "number" && timeout > 0)
        firstTimeout ??= timeout;
      return value;
    });
  } catch {} // The client cannot have read the hook from this file either.
  return firstTimeout;
}

/** Gemini CLI allows comments in its JSON, and the hook process loads no package that could parse them. */
const stripComments = (json: string) => json.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, "$1");

/**
 * Whether the client also runs this hook from the user-level file. That hook then acts, since it needs no trust in the
 * project. The file itself is read, so a client that was started with another settings folder loses no event.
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
