// Checks that hooks reach the daemon. A hook fails silently, so this is where the user learns of a failure.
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

const hourMs = 3_600_000;
const dayMs = 24 * hourMs;
const maxSpoolWaitMs = 5 * 60_000;
/** This many misses of one cause in a day get a warning, even if the last was hours ago. */
const minFrequentMisses = 5;

interface CaptureStatus {
  /** The clients that have hooks, in this project or at user level. */
  readonly agents: readonly string[];
  /** The misses of the last day. */
  readonly misses: readonly HookMiss[];
}

export async function checkCapture(
  settings: Settings,
  daemon: DaemonStatus,
  report: FindingReporter,
): Promise<CaptureStatus> {
  const { home, config, checkout } = settings;
  const connection = await buildAgentConnection(settings, checkout?.folder ?? homedir());
  const setupClients = clients.filter(({ name }) => connection.userAgents.includes(name));
  for (const client of setupClients) {
    const wantsHooks = !config.setup?.withoutHooks?.includes(client.name);
    for (const { kind, path, message } of findUserProblems(client, connection, wantsHooks)) {
      const fix = kind === "unreadable" ? editCommand(path) : `ams setup --agent ${client.name} --no-import`;
      report.warning(`${path} ${message}.`, fix);
    }
  }

  const levels = checkout ? (["project", "user"] as const) : (["user"] as const);
  const clientsWithHooks = clients.filter(({ hookFile }) =>
    levels.some((level) => hookFile?.(connection, level).state() === "ok"),
  );
  const reinstall = setupClients.length > 0 || !checkout ? "ams setup --no-import" : "ams project install-agent";
  if (clientsWithHooks.length + setupClients.length > 0) checkShim(home, reinstall, report);
  checkService(home, report);
  checkHungDaemon(home, daemon, report);
  checkSpool(home, daemon, report);
  const misses = checkMisses(home, daemon, report);
  const optedOut = checkout?.config?.withoutHooks ?? [];
  return { agents: clientsWithHooks.map(({ name }) => name).filter((name) => !optedOut.includes(name)), misses };
}

/** Starting the daemon rewrites an existing shim. Only `reinstallCommand` brings back a missing one. */
function checkShim(home: string, reinstallCommand: string, report: FindingReporter): void {
  const problem = findShimProblem(home);
  if (!problem) return;
  const exists = existsSync(shimPath(home));
  const outcome = exists ? "has stopped, unless the agents find a Node and an AMS on their PATH" : "has stopped";
  report.warning(`Capture ${outcome}: ${shimPath(home)} ${problem}.`, exists ? "ams daemon start" : reinstallCommand);
}

/** A hook starts the daemon through its service, which names a Node by its path. */
function checkService(home: string, report: FindingReporter): void {
  const service = supportsServices ? describeService(home) : undefined;
  if (!service || !existsSync(service.path)) return;
  const installedText = readFileSync(service.path, "utf8");
  const commandLines = service.text.split("\n").filter((line) => /[/\\](node|ams\.cjs)["<]/.test(line));
  if (!commandLines.every((line) => installedText.includes(line)))
    report.warning(`${service.path} starts another Node or another AMS than this one.`, "ams daemon install");
}

/** A hung daemon makes every hook wait for its whole time-out, and `ams daemon restart` cannot reach it. */
function checkHungDaemon(home: string, { running }: DaemonStatus, report: FindingReporter): void {
  const pid = running ? undefined : readDaemonInfo(home)?.pid;
  if (pid === undefined || !isRunning(pid) || !isLocked(daemonFiles(home).lock)) return;
  report.warning(
    `The daemon, which started as process ${pid}, does not answer, so hooks wait for it in vain. Unless the machine is only busy, end that process first.`,
    "ams daemon start",
  );
}

function checkSpool(home: string, { running }: DaemonStatus, report: FindingReporter): void {
  const now = Date.now();
  const staleEvents = listSpooled(home).filter(
    (path) => now - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now) > maxSpoolWaitMs,
  );
  if (staleEvents.length > 0)
    report.warning(
      `Capture has stopped: the daemon has not taken up ${plural(staleEvents.length, "hook event")}.`,
      running ? "ams daemon restart" : "ams daemon start",
    );
}

/** `details` are the names of the agents, or for lost events, the reasons. */
function describeMisses(
  cause: MissCause,
  count: number,
  details: string[],
  home: string,
): [message: string, fix: string] {
  const hooks = `In the last day, ${plural(count, "hook")} of ${details.join(", ")}`;
  const outcome = "Any hand-off stayed open, and the chats are still imported.";
  const timeoutAdvice = "If the machine is often this busy, raise `timeout` where the client lists AMS's hooks.";
  switch (cause) {
    case "timeout":
      return [`${hooks} timed out waiting for the daemon. ${outcome} ${timeoutAdvice}`, "ams daemon restart"];
    case "killed":
      return [
        `${hooks} missed an event: the client stopped the hook before it was done. ${timeoutAdvice}`,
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

/** Warns of each cause that is frequent or may persist. Returns all of the last day's misses, for the summary. */
function checkMisses(home: string, { running }: DaemonStatus, report: FindingReporter): HookMiss[] {
  const misses = readMisses(home).filter(({ at }) => Date.now() - Date.parse(at) < dayMs);
  for (const [cause, group] of groupBy(misses, ({ cause }) => cause)) {
    // The first hook after a reboot finds no daemon, and starts one.
    const mayPersist =
      cause === "daemon_down" ? !running : group.some(({ at }) => Date.now() - Date.parse(at) < hourMs);
    if (mayPersist || cause === "lost" || group.length >= minFrequentMisses)
      report.warning(...describeMisses(cause, group.length, uniq(group.map(({ detail }) => detail)), home));
  }
  return misses;
}

const labelsByCause: Record<MissCause, string> = {
  timeout: "timed out",
  killed: "stopped by the client",
  daemon_down: "with no daemon",
  daemon_error: "failed in the daemon",
  server: "with no server",
  lost: "lost",
};

export function summariseCapture({ agents, misses }: CaptureStatus): string {
  const hooks = agents.length > 0 ? `hooks in ${agents.join(", ")}` : "no hooks";
  const counts = Array.from(
    groupBy(misses, ({ cause }) => cause),
    ([cause, group]) => `${group.length} ${labelsByCause[cause]}`,
  );
  return misses.length > 0 ? `${hooks}; ${misses.length} missed in the last day (${counts.join(", ")})` : hooks;
}
