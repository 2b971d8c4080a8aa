// The shim, $AMS_HOME/bin/ams, is a script that starts Node and AMS. Clients are given only its path, so when Node or
// AMS moves, the shim is rewritten and the clients' files stay as they are.
import { chmodSync, existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { defaultPort, type Settings } from "../../config/settings.ts";
import { daemonEnvironment } from "../../daemon-client/discovery.ts";
import { replaceFile } from "../../platform/fs/durable.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import { quotePosix, runningHooksFolder, shimPath } from "../hooks/command.ts";

interface ShimTarget {
  readonly home: string;
  readonly node: string;
  readonly script: string;
  /** Variables for a daemon that a client starts, since a client may lack the shell's. A variable that is set wins. */
  readonly defaults: Readonly<Record<string, string>>;
}

const heading = "Starts AMS for hooks and MCP clients. ams daemon start rewrites it.";
const goneMessage = "AMS or its Node is gone. Install it again, and run: ams daemon start";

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
    `echo '${goneMessage}' >&2`,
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
    // chcp makes the later lines be read as UTF-8. Without `<nul` it would swallow the hook's input.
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
    `echo ${goneMessage} 1>&2`,
    "exit /b 127",
    "",
  ].join("\r\n");
}

/** Windows gets the POSIX shim too, since Claude Code runs its hooks in Git Bash. */
function renderShims(target: ShimTarget): Map<string, string> {
  const path = shimPath(target.home);
  const textsByPath = new Map([[path, renderPosixShim(target)]]);
  if (process.platform === "win32") textsByPath.set(`${path}.cmd`, renderWindowsShim(target));
  return textsByPath;
}

/** Points the shim at the Node and the AMS of this process. `port` is where the daemon listens. */
export async function writeShim({ home, config, port }: Pick<Settings, "home" | "config" | "port">): Promise<void> {
  const { TZ: _zone, ...modelVariables } = daemonEnvironment(process.env);
  const defaults = { ...(port !== (config.daemon?.port ?? defaultPort) && { AMS_PORT: `${port}` }), ...modelVariables };
  const target = { home, node: process.execPath, script: packagePath("dist", "ams.cjs"), defaults };
  for (const [path, text] of renderShims(target)) {
    if (!existsSync(path) || readFileSync(path, "utf8") !== text) await replaceFile(path, text, { mode: 0o755 });
    if (!isRunnable(path)) chmodSync(path, 0o755);
  }
}

/** Rewrites only an existing shim, since someone who connects no client needs none. */
export async function refreshShim(settings: Parameters<typeof writeShim>[0]): Promise<void> {
  if (existsSync(shimPath(settings.home))) await writeShim(settings);
}

/** Returns false if there was no shim. */
export function removeShim(home: string): boolean {
  const path = shimPath(home);
  const existed = existsSync(path);
  for (const file of [path, `${path}.cmd`]) rmSync(file, { force: true });
  if (existed && readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
  return existed;
}

const isRunnable = (path: string) => process.platform === "win32" || (statSync(path).mode & 0o100) !== 0;

/** The result completes a warning that starts with the shim's path. */
export function findShimProblem(home: string): string | undefined {
  const path = shimPath(home);
  if (!existsSync(path)) return "is missing";
  if (!isRunnable(path)) return "may not be run";
  const recordedPaths = Array.from(readFileSync(path, "utf8").matchAll(/^(?:node|script)='(.*)'$/gm), ([, word = ""]) =>
    word.replace(/'\\('|)'|(\$)''/g, "$1$2"),
  );
  if (recordedPaths.length !== 2) return "is damaged";
  const missing = recordedPaths.find((recordedPath) => !existsSync(recordedPath));
  return missing && `starts ${missing}, which is gone`;
}

/** The command that runs the shim without a shell, as an MCP client does. */
export function shimCommand(home: string, ...args: string[]): { command: string; args: string[] } {
  const path = shimPath(home);
  return process.platform === "win32"
    ? { command: "cmd", args: ["/d", "/c", `${path}.cmd`, ...args] }
    : { command: path, args };
}
