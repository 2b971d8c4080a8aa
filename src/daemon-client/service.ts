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

type Manager = "systemd" | "launchd";
type Command = readonly [program: string, ...args: string[]];

/** The daemon as a service manager knows it. */
export interface SystemService {
  readonly manager: Manager;
  readonly path: string;
  readonly text: string;
  readonly enable: readonly Command[];
  readonly start: Command;
  readonly disable: readonly Command[];
}

const ownManager = ({ linux: "systemd", darwin: "launchd" } as Partial<Record<string, Manager>>)[process.platform];
export const supportsServices = ownManager !== undefined;
/** A service gets no shell's environment. A proxy's address is left out, since it may hold a password. */
const carriedOver = ["PATH", "LANG", "AMS_PORT", "AMS_USER", "HF_ENDPOINT", ...agentVariables];

export function foregroundCommand(): Command {
  return [process.execPath, packagePath("dist", "ams.cjs"), "daemon", "start", "--foreground"];
}

export function describeService(home: string, manager = ownManager): SystemService {
  if (!manager)
    throw new AmsError(
      "INVALID_INPUT",
      "AMS installs a service on Linux and macOS only.",
      "Have your system run `ams daemon start` at log-in.",
    );
  const { env } = process;
  const carried = carriedOver.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  const variables = { AMS_HOME: home, ...daemonEnvironment(env), ...Object.fromEntries(carried) };
  const suffix =
    realPath(home) === realPath(join(homedir(), ".ams")) ? "" : `-${fingerprint(realPath(home)).slice(0, 8)}`;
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
  const [name, domain] = [`org.piflow.ams${suffix}`, `gui/${userInfo().uid}`];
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

/** Returns why one of them failed, if one did. */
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

/** False if none is installed, or its manager will not start it. */
export async function startService(home: string): Promise<boolean> {
  const service = ownManager && describeService(home);
  return service !== undefined && existsSync(service.path) && (await runManagerCommands([service.start])) === undefined;
}

export interface ServiceDefinition {
  readonly name: string;
  readonly command: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
}

/** systemd.syntax(7) quoting. A `%` would start a specifier. */
const quoted = (word: string) => JSON.stringify(word).replaceAll("%", "%%");

export function renderSystemdUnit({ command, variables }: ServiceDefinition): string {
  return [
    "[Unit]",
    "Description=AMS, the memory of your coding agents",
    "",
    "[Service]",
    `ExecStart=${command.map((word, index) => (index === 0 ? quoted(word) : quoted(word).replaceAll("$", () => "$$"))).join(" ")}`,
    ...Object.entries(variables).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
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

const escaped = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

export function renderLaunchdAgent({ name, command, variables }: ServiceDefinition): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    '<plist version="1.0">',
    "<dict>",
    `  <key>Label</key><string>${escaped(name)}</string>`,
    "  <key>ProgramArguments</key>",
    "  <array>",
    ...command.map((word) => `    <string>${escaped(word)}</string>`),
    "  </array>",
    "  <key>EnvironmentVariables</key>",
    "  <dict>",
    ...Object.entries(variables).map(([key, value]) => `    <key>${key}</key><string>${escaped(value)}</string>`),
    "  </dict>",
    "  <key>RunAtLoad</key><true/>",
    "  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>",
    "  <key>ExitTimeOut</key><integer>30</integer>",
    "</dict>",
    "</plist>",
    "",
  ].join("\n");
}
