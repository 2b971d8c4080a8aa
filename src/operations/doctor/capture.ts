import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { clients } from "../../agents/clients.ts";
import { userProblemsOf } from "../../agents/survey.ts";
import { launcherOf } from "../../agents/wiring/hook-command.ts";
import { faultOfLauncher } from "../../agents/wiring/launcher.ts";
import { hasServices, serviceOf } from "../../client/service.ts";
import type { DaemonStatus } from "../../client/status.ts";
import type { Settings } from "../../config/settings.ts";
import { readLosses, spooled } from "../../continuity/hook/spool.ts";
import { unique } from "../../platform/collections.ts";
import { editCommand } from "../../platform/paths.ts";
import { plural } from "../../text/plural.ts";
import { connectionFor } from "../agent-connection.ts";
import type { Reporter } from "./finding.ts";

// A hook fails in silence, so this is where a person hears of it.

const [recentMs, longestWaitMs] = [24 * 3_600_000, 5 * 60_000];

/** Returns the clients that have hooks, here or everywhere. */
export async function checkCapture(settings: Settings, daemon: DaemonStatus, report: Reporter): Promise<string[]> {
  const { home, config, checkout } = settings;
  const connection = await connectionFor(settings, checkout?.folder ?? homedir());
  const everywhere = clients.filter(({ name }) => connection.userAgents.includes(name));
  const wantsHooks = (name: string) => !config.setup?.withoutHooks?.includes(name);
  for (const client of everywhere)
    for (const { kind, path, message } of userProblemsOf(client, connection, wantsHooks(client.name)))
      report.warning(
        `${path} ${message}.`,
        kind === "unreadable" ? editCommand(path) : `ams setup --agent ${client.name} --no-import`,
      );

  const levels = checkout ? (["project", "user"] as const) : (["user"] as const);
  const hooked = clients.filter(({ hooks }) => levels.some((level) => hooks?.(connection, level).state() === "ok"));
  const fault = hooked.length + everywhere.length > 0 && faultOfLauncher(home);
  if (fault) {
    const rewire = everywhere.length > 0 || !checkout ? "ams setup --no-import" : "ams project install-agent";
    const exists = existsSync(launcherOf(home));
    const outcome = exists ? "has stopped, unless the agents find a Node and an AMS on their PATH" : "has stopped";
    report.warning(`Capture ${outcome}: ${launcherOf(home)} ${fault}.`, exists ? "ams daemon start" : rewire);
  }
  checkService(home, report);
  checkSpool(home, daemon, report);
  return hooked.map(({ name }) => name).filter((name) => !checkout?.config?.withoutHooks?.includes(name));
}

/** A hook starts the daemon through its service, which names a Node by its path. */
function checkService(home: string, report: Reporter): void {
  const service = hasServices ? serviceOf(home) : undefined;
  if (!service || !existsSync(service.path)) return;
  const installed = readFileSync(service.path, "utf8");
  const commandLines = service.text.split("\n").filter((line) => /[/\\](node|ams\.cjs)["<]/.test(line));
  if (!commandLines.every((line) => installed.includes(line)))
    report.warning(`${service.path} starts another Node or another AMS than this one.`, "ams daemon install");
}

function checkSpool(home: string, { running }: DaemonStatus, report: Reporter): void {
  const now = Date.now();
  const stuck = spooled(home).filter(
    (path) => now - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now) > longestWaitMs,
  );
  if (stuck.length > 0)
    report.warning(
      `Capture has stopped: the daemon has not taken up ${plural(stuck.length, "hook event")}.`,
      running ? "ams daemon restart" : "ams daemon start",
    );
  const losses = readLosses(home).filter(({ at }) => now - Date.parse(at) < recentMs);
  if (losses.length > 0) {
    const reasons = unique(losses.map(({ reason }) => reason)).slice(-3);
    report.warning(
      `The last day lost ${plural(losses.length, "hook event")}: ${reasons.join("; ")}. Their chats can still be imported.`,
      "ams history import",
    );
  }
}

export const summariseCapture = (agents: readonly string[]) =>
  agents.length > 0 ? `hooks in ${agents.join(", ")}` : "no hooks";
