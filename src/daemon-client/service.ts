import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { agentVariables } from "../config/environment.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { packagePath, realPath } from "../platform/fs/paths.ts";
import { fingerprint } from "../platform/hash.ts";
import { daemonEnvironment } from "./discovery.ts";

// Describes the daemon as a systemd user unit or a launchd agent, and drives those service managers.

type Manager = "systemd" | "launchd";
type Command = readonly [program: string, ...args: string[]];

/** A service's file, and the commands that control the service. */
export interface SystemService {
  readonly manager: Manager;
  readonly path: string;
  readonly text: string;
  readonly enable: readonly Command[];
  readonly start: Command;
  readonly disable: readonly Command[];
}

const systemManager = ({ linux: "systemd", darwin: "launchd" } as Partial<Record<string, Manager>>)[process.platform];
export const supportsServices = systemManager !== undefined;
/** A service inherits no shell's environment. Proxy variables are left out, because they may hold a password. */
const inheritedVariables = ["PATH", "LANG", "AMS_PORT", "AMS_USER", "HF_ENDPOINT", ...agentVariables];

export function foregroundCommand(): Command {
  return [process.execPath, packagePath("dist", "ams.cjs"), "daemon", "start", "--foreground"];
}

export function describeService(home: string, manager = systemManager): SystemService {
  if (!manager)
    throw new AmsError(
      "INVALID_INPUT",
      "AMS installs a service on Linux and macOS only.",
      "Have your system run `ams daemon start` at log-in.",
    );
  const { env } = process;
  const inherited = inheritedVariables.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  const variables = { AMS_HOME: home, ...daemonEnvironment(env), ...Object.fromEntries(inherited) };
  const isDefaultHome = realPath(home) === realPath(join(homedir(), ".ams"));
  const suffix = isDefaultHome ? "" : `-${fingerprint(realPath(home)).slice(0, 8)}`;
  if (manager === "systemd") {
    const name = `ams${suffix}.service`;
    const systemctl = (...args: string[]) => ["systemctl", "--user", ...args] as const;
    return {
      manager,
      path: join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user", name),
      text: renderSystemdUnit({ name, command: foregroundCommand(), variables }),
      enable: [systemctl("daemon-reload"), systemctl("enable", name)],
      start: systemctl("start", name),
      disable: [systemctl("disable", "--now", name)],
    };
  }
  const name = `org.piflow.ams${suffix}`;
  const domain = `gui/${userInfo().uid}`;
  const path = join(homedir(), "Library", "LaunchAgents", `${name}.plist`);
  return {
    manager,
    path,
    text: renderLaunchdAgent({ name, command: foregroundCommand(), variables }),
    enable: [["launchctl", "bootstrap", domain, path]],
    start: ["launchctl", "kickstart", `${domain}/${name}`],
    disable: [["launchctl", "bootout", `${domain}/${name}`]],
  };
}

/** Stops at the first command that fails, and returns why it failed. */
export async function runManagerCommands(commands: readonly Command[]): Promise<string | undefined> {
  for (const [program, ...args] of commands) {
    try {
      await promisify(execFile)(program, args, { timeout: 40_000 });
    } catch (error) {
      return `${program} failed: ${(error as { stderr?: string }).stderr?.trim() || messageOf(error)}`;
    }
  }
  return undefined;
}

/** Returns false if no service is installed, or if the manager does not start it. */
export async function startService(home: string): Promise<boolean> {
  const service = systemManager && describeService(home);
  return service !== undefined && existsSync(service.path) && (await runManagerCommands([service.start])) === undefined;
}

export interface ServiceDefinition {
  readonly name: string;
  readonly command: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
}

/** Quotes a word as systemd.syntax(7) asks. A bare `%` would start a specifier. */
const quoteForSystemd = (word: string) => JSON.stringify(word).replaceAll("%", "%%");

export function renderSystemdUnit({ command, variables }: ServiceDefinition): string {
  // systemd expands `$` in the arguments, but not in the program's path.
  const words = command
    .map(quoteForSystemd)
    .map((word, index) => (index === 0 ? word : word.replaceAll("$", () => "$$")));
  return [
    "[Unit]",
    "Description=AMS, the memory of your coding agents",
    "",
    "[Service]",
    `ExecStart=${words.join(" ")}`,
    ...Object.entries(variables).map(([name, value]) => `Environment=${quoteForSystemd(`${name}=${value}`)}`),
    "Restart=on-failure",
    "RestartSec=5",
    "# Only the daemon is signalled, so that its last push can finish.",
    "KillMode=mixed",
    "TimeoutStopSec=30",
    "",
    "[Install]",
    "WantedBy=default.target",
    "",
  ].join("\n");
}

const escapeXml = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

export function renderLaunchdAgent({ name, command, variables }: ServiceDefinition): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    '<plist version="1.0">',
    "<dict>",
    `  <key>Label</key><string>${escapeXml(name)}</string>`,
    "  <key>ProgramArguments</key>",
    "  <array>",
    ...command.map((word) => `    <string>${escapeXml(word)}</string>`),
    "  </array>",
    "  <key>EnvironmentVariables</key>",
    "  <dict>",
    ...Object.entries(variables).map(([key, value]) => `    <key>${key}</key><string>${escapeXml(value)}</string>`),
    "  </dict>",
    "  <key>RunAtLoad</key><true/>",
    "  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>",
    "  <key>ExitTimeOut</key><integer>30</integer>",
    "</dict>",
    "</plist>",
    "",
  ].join("\n");
}
