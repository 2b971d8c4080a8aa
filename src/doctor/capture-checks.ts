import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { uniq } from "es-toolkit";
import { clients } from "../agents/clients/index.ts";
import { shimPath } from "../agents/hooks/command.ts";
import { buildAgentConnection } from "../agents/install/connection.ts";
import { findUserProblems } from "../agents/install/inspect.ts";
import { findShimProblem } from "../agents/install/shim.ts";
import type { Settings } from "../config/settings.ts";
import { daemonFiles, readDaemonInfo } from "../daemon-client/files.ts";
import { describeService, supportsServices } from "../daemon-client/service.ts";
import type { DaemonStatus } from "../daemon-client/status.ts";
import { type HookMiss, type MissCause, readMisses } from "../hooks/process/misses.ts";
import { listSpooled } from "../hooks/process/spool.ts";
import { groupBy } from "../platform/collections.ts";
import { editCommand } from "../platform/fs/paths.ts";
import { isRunning } from "../platform/process.ts";
import { isLocked } from "../platform/sqlite/lock.ts";
import { plural } from "../platform/strings.ts";
import type { FindingReporter } from "./check-runner.ts";

// A hook fails in silence, so this is where a person hears of it.

const [dayMs, hourMs, longestWaitMs] = [24 * 3_600_000, 3_600_000, 5 * 60_000];
/** So many misses of one cause in a day are a fault, even if the last is hours old. */
const manyMisses = 5;

interface Capture {
  /** The clients that have hooks, here or everywhere. */
  readonly agents: readonly string[];
  /** Those of the last day. */
  readonly misses: readonly HookMiss[];
}

export async function checkCapture(
  settings: Settings,
  daemon: DaemonStatus,
  report: FindingReporter,
): Promise<Capture> {
  const { home, config, checkout } = settings;
  const connection = await buildAgentConnection(settings, checkout?.folder ?? homedir());
  const everywhere = clients.filter(({ name }) => connection.userAgents.includes(name));
  const wantsHooks = (name: string) => !config.setup?.withoutHooks?.includes(name);
  for (const client of everywhere)
    for (const { kind, path, message } of findUserProblems(client, connection, wantsHooks(client.name)))
      report.warning(
        `${path} ${message}.`,
        kind === "unreadable" ? editCommand(path) : `ams setup --agent ${client.name} --no-import`,
      );

  const levels = checkout ? (["project", "user"] as const) : (["user"] as const);
  const hooked = clients.filter(({ hookFile }) =>
    levels.some((level) => hookFile?.(connection, level).state() === "ok"),
  );
  const fault = hooked.length + everywhere.length > 0 && findShimProblem(home);
  if (fault) {
    const rewire = everywhere.length > 0 || !checkout ? "ams setup --no-import" : "ams project install-agent";
    const exists = existsSync(shimPath(home));
    const outcome = exists ? "has stopped, unless the agents find a Node and an AMS on their PATH" : "has stopped";
    report.warning(`Capture ${outcome}: ${shimPath(home)} ${fault}.`, exists ? "ams daemon start" : rewire);
  }
  checkService(home, report);
  checkHung(home, daemon, report);
  checkSpool(home, daemon, report);
  const agents = hooked.map(({ name }) => name).filter((name) => !checkout?.config?.withoutHooks?.includes(name));
  return { agents, misses: checkMisses(home, daemon, report) };
}

/** A hook starts the daemon through its service, which names a Node by its path. */
function checkService(home: string, report: FindingReporter): void {
  const service = supportsServices ? describeService(home) : undefined;
  if (!service || !existsSync(service.path)) return;
  const installed = readFileSync(service.path, "utf8");
  const commandLines = service.text.split("\n").filter((line) => /[/\\](node|ams\.cjs)["<]/.test(line));
  if (!commandLines.every((line) => installed.includes(line)))
    report.warning(`${service.path} starts another Node or another AMS than this one.`, "ams daemon install");
}

/** Such a daemon costs every prompt its hook's whole time, and `ams daemon restart` cannot reach it. */
function checkHung(home: string, { running }: DaemonStatus, report: FindingReporter): void {
  const pid = running ? undefined : readDaemonInfo(home)?.pid;
  if (pid === undefined || !isRunning(pid) || !isLocked(daemonFiles(home).lock)) return;
  report.warning(
    `The daemon, which started as process ${pid}, does not answer, so hooks wait for it in vain. Unless the machine is only busy, end that process first.`,
    "ams daemon start",
  );
}

function checkSpool(home: string, { running }: DaemonStatus, report: FindingReporter): void {
  const now = Date.now();
  const stuck = listSpooled(home).filter(
    (path) => now - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now) > longestWaitMs,
  );
  if (stuck.length > 0)
    report.warning(
      `Capture has stopped: the daemon has not taken up ${plural(stuck.length, "hook event")}.`,
      running ? "ams daemon restart" : "ams daemon start",
    );
}

/** What befell the hooks of these agents, and the command that helps. */
function explain(cause: MissCause, count: number, details: string[], home: string): [message: string, fix: string] {
  const hooks = `In the last day, ${plural(count, "hook")} of ${details.join(", ")}`;
  const outcome = "Any hand-off stayed open, and the chats are still imported.";
  const raise = "If the machine is often this busy, raise `timeout` where the client lists AMS's hooks.";
  switch (cause) {
    case "timeout":
      return [`${hooks} timed out waiting for the daemon. ${outcome} ${raise}`, "ams daemon restart"];
    case "killed":
      return [
        `${hooks} missed an event: the client stopped the hook before it was done. ${raise}`,
        "ams history import",
      ];
    case "daemon_down":
      return [
        `${hooks} missed recall, because the daemon was not running. ${outcome}`,
        supportsServices ? "ams daemon install" : "ams daemon start",
      ];
    case "daemon_error":
      return [
        `${hooks} missed recall, because the daemon failed: see ${daemonFiles(home).log}. ${outcome}`,
        "ams daemon restart",
      ];
    case "server":
      return [
        `${hooks} missed recall, because the team's server did not answer. This check shows whether it does now.`,
        "ams doctor",
      ];
    case "lost":
      return [
        `The last day lost ${plural(count, "hook event")}: ${details.slice(-3).join("; ")}. Their chats can still be imported.`,
        "ams history import",
      ];
  }
}

/** One warning for each cause that is frequent or may still hold. The summary counts the others too. */
function checkMisses(home: string, { running }: DaemonStatus, report: FindingReporter): HookMiss[] {
  const misses = readMisses(home).filter(({ at }) => Date.now() - Date.parse(at) < dayMs);
  for (const [cause, same] of groupBy(misses, ({ cause }) => cause)) {
    // The first hook after a reboot finds no daemon, and starts one.
    const mayHold = cause === "daemon_down" ? !running : same.some(({ at }) => Date.now() - Date.parse(at) < hourMs);
    if (mayHold || cause === "lost" || same.length >= manyMisses)
      report.warning(...explain(cause, same.length, uniq(same.map(({ detail }) => detail)), home));
  }
  return misses;
}

const causeNames: Record<MissCause, string> = {
  timeout: "timed out",
  killed: "stopped by the client",
  daemon_down: "with no daemon",
  daemon_error: "failed in the daemon",
  server: "with no server",
  lost: "lost",
};

export function summariseCapture({ agents, misses }: Capture): string {
  const hooks = agents.length > 0 ? `hooks in ${agents.join(", ")}` : "no hooks";
  const counts = Array.from(
    groupBy(misses, ({ cause }) => cause),
    ([cause, same]) => `${same.length} ${causeNames[cause]}`,
  );
  return misses.length > 0 ? `${hooks}; ${misses.length} missed in the last day (${counts.join(", ")})` : hooks;
}
