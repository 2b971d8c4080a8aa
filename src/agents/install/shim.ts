import { chmodSync, existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { defaultPort, type Settings } from "../../config/settings.ts";
import { daemonEnvironment } from "../../daemon-client/discovery.ts";
import { replaceFile } from "../../platform/fs/durable.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import { quotePosix, runningHooksFolder, shimPath } from "../hooks/command.ts";

// The one path that clients are given. It is rewritten when Node or AMS moves, and their files stay as they are.

export interface ShimTarget {
  readonly home: string;
  readonly node: string;
  readonly script: string;
  /** For a daemon that a client starts: a client may have none of the shell's variables. Those that are set win. */
  readonly defaults: Readonly<Record<string, string>>;
}

const heading = "Starts AMS for hooks and MCP clients. ams daemon start rewrites it.";
const gone = "AMS or its Node is gone. Install it again, and run: ams daemon start";

export function renderPosixShim({ home, node, script, defaults }: ShimTarget): string {
  return [
    "#!/bin/sh",
    `# ${heading}`,
    `export AMS_HOME=${quotePosix(home)}`,
    ...Object.entries(defaults).map(([name, value]) => `[ -n "$${name}" ] || export ${name}=${quotePosix(value)}`),
    `node=${quotePosix(node)}`,
    `script=${quotePosix(script)}`,
    'if [ -x "$node" ] && [ -f "$script" ]; then',
    "  # The hook removes this file as it ends, so one that is killed while Node starts is counted too.",
    `  [ "$1" = hook ] && [ $# -gt 2 ] && echo "$2" 2>/dev/null >${quotePosix(runningHooksFolder(home))}/$$`,
    '  exec "$node" "$script" "$@"',
    "fi",
    "if node=$(command -v node); then",
    "  # An AMS that was installed since has native modules that fit this Node.",
    '  ams=$(command -v ams) && [ ! "$ams" -ef "$0" ] && exec "$ams" "$@"',
    '  [ -f "$script" ] && exec "$node" "$script" "$@"',
    "fi",
    '[ "$1" = hook ] && exit 0',
    `echo '${gone}' >&2`,
    "exit 127",
    "",
  ].join("\n");
}

export function renderWindowsShim({ home, node, script, defaults }: ShimTarget): string {
  const set = (name: string, value: string) => `set "${name}=${value.replaceAll("%", "%%")}"`;
  const isAscii = /^[ -~]*$/.test([home, node, script, ...Object.values(defaults)].join(""));
  return [
    "@echo off",
    `rem ${heading}`,
    "setlocal DisableDelayedExpansion",
    // The lines after this one are then read as UTF-8. Left to itself, chcp would swallow the hook's input.
    ...(isAscii ? [] : ["chcp 65001 >nul <nul"]),
    set("AMS_HOME", home),
    ...Object.entries(defaults).map(([name, value]) => `if not defined ${name} ${set(name, value)}`),
    set("node", node),
    set("script", script),
    'if exist "%node%" if exist "%script%" goto run',
    'for %%p in (node.exe) do set "node=%%~$PATH:p"',
    "if not defined node goto gone",
    'for %%p in (ams.cmd) do set "other=%%~$PATH:p"',
    'if defined other if /i not "%other%"=="%~f0" goto other',
    'if not exist "%script%" goto gone',
    ":run",
    '"%node%" "%script%" %*',
    "exit /b",
    ":other",
    'call "%other%" %*',
    "exit /b",
    ":gone",
    'if "%~1"=="hook" exit /b 0',
    `echo ${gone} 1>&2`,
    "exit /b 127",
    "",
  ].join("\r\n");
}

/** On Windows there are both: Claude Code runs its hooks in Git Bash. */
function launchersFor(target: ShimTarget): [path: string, text: string][] {
  const path = shimPath(target.home);
  const forWindows: [string, string][] =
    process.platform === "win32" ? [[`${path}.cmd`, renderWindowsShim(target)]] : [];
  return [[path, renderPosixShim(target)], ...forWindows];
}

/** Makes it start this very Node and AMS. `port` is the one that the daemon listens on. */
export async function writeShim({ home, config, port }: Pick<Settings, "home" | "config" | "port">): Promise<void> {
  const { TZ: _zone, ...model } = daemonEnvironment(process.env);
  const defaults = { ...(port !== (config.daemon?.port ?? defaultPort) && { AMS_PORT: `${port}` }), ...model };
  const target = { home, node: process.execPath, script: packagePath("dist", "ams.cjs"), defaults };
  for (const [path, text] of launchersFor(target)) {
    if (!existsSync(path) || readFileSync(path, "utf8") !== text) await replaceFile(path, text, { mode: 0o755 });
    if (!isRunnable(path)) chmodSync(path, 0o755);
  }
}

/** Only where there is one: someone who wires no client needs none. */
export async function refreshShim(settings: Parameters<typeof writeShim>[0]): Promise<void> {
  if (existsSync(shimPath(settings.home))) await writeShim(settings);
}

/** False if there was none. */
export function removeShim(home: string): boolean {
  const path = shimPath(home);
  const wasThere = existsSync(path);
  for (const file of [path, `${path}.cmd`]) rmSync(file, { force: true });
  if (wasThere && readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
  return wasThere;
}

const isRunnable = (path: string) => process.platform === "win32" || (statSync(path).mode & 0o100) !== 0;

/** Follows the launcher's name in a warning. */
export function findShimProblem(home: string): string | undefined {
  const path = shimPath(home);
  if (!existsSync(path)) return "is missing";
  if (!isRunnable(path)) return "may not be run";
  const recorded = Array.from(readFileSync(path, "utf8").matchAll(/^(?:node|script)='(.*)'$/gm), ([, word = ""]) =>
    word.replace(/'\\('|)'|(\$)''/g, "$1$2"),
  );
  if (recorded.length !== 2) return "is damaged";
  const missing = recorded.find((one) => !existsSync(one));
  return missing && `starts ${missing}, which is gone`;
}

/** As an MCP client takes it, which uses no shell. */
export function shimCommand(home: string, ...args: string[]): { command: string; args: string[] } {
  const path = shimPath(home);
  return process.platform === "win32"
    ? { command: "cmd", args: ["/d", "/c", `${path}.cmd`, ...args] }
    : { command: path, args };
}
