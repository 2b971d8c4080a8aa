import { join, posix, win32 } from "node:path";
import { resolveAmsHome } from "../../config/environment.ts";

// What a client is told to run. A hook loads this, so it must import next to nothing.

/** Whether a client's file is one project's, or the user's for all of them. */
export type Level = "project" | "user";

/** What a client hands its hooks to on Windows. Elsewhere it is always a POSIX shell. */
export type Shell = "posix" | "powershell";

export interface HookCommand {
  readonly home: string;
  readonly agent: string;
  readonly event: string;
  readonly level: Level;
  readonly windowsShell: Shell;
}

/** Marks a project's hook, which yields to the user's own for the same event. */
export const projectMark = "--project-level";

/** What AMS asks a client to allow each hook. Codex allows no more at a chat's end. */
export const timeoutSeconds = 3;

/** Has a file for each hook that has begun and not ended, named by its process id. The launcher writes it first. */
export const runningFolder = (home: string) => join(home, "state", "hooks", "running");

export const launcherOf = (home: string) => join(home, "bin", "ams");
export const isUsualHome = (home: string) => home === resolveAmsHome({});

/** The quotes after a `$` keep Gemini CLI, which expands variables in its settings, from seeing one. */
export const posixWord = (word: string) => `'${word.replaceAll("'", "'\\''").replaceAll("$", () => "$''")}'`;

/** PowerShell takes typographic quotes for quotes as well. */
const powershellWord = (word: string) => `'${word.replace(/['‘-‛]/g, "$&$&")}'`;

/**
 * It names no port, version or Node, since Codex asks for approval again whenever it changes. With the usual home it
 * is the same for everyone, so the file can be committed: where there is no AMS, it does nothing.
 */
export function hookCommand(
  { home, agent, event, level, windowsShell }: HookCommand,
  platform: NodeJS.Platform = process.platform,
): string {
  const args = ["hook", agent, event, ...(level === "project" ? [projectMark] : [])].join(" ");
  if (platform === "win32" && windowsShell === "powershell") {
    const path = isUsualHome(home)
      ? "(Join-Path $HOME '.ams\\bin\\ams.cmd')"
      : powershellWord(win32.join(home, "bin", "ams.cmd"));
    return `if (Test-Path -LiteralPath ${path}) { & ${path} ${args} }`;
  }
  const folder = platform === "win32" ? home.replaceAll("\\", "/") : home;
  const path = isUsualHome(home) ? "~/.ams/bin/ams" : posixWord(posix.join(folder, "bin", "ams"));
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
