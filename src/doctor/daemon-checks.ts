import { existsSync } from "node:fs";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import { type DaemonStatus, type MemoryStatus, readDaemonStatus, stoppedStatus } from "../daemon-client/status.ts";
import { packageInfo } from "../platform/fs/paths.ts";
import type { FindingReporter } from "./check-runner.ts";

/** Opens no connection on a machine that has never had a daemon. */
export async function probeDaemon(settings: Settings): Promise<DaemonStatus> {
  return existsSync(daemonFiles(settings.home).lock) ? readDaemonStatus(settings) : stoppedStatus(settings);
}

/** What the daemon is doing for this repository and user, if it has opened them. */
export function findMemoryStatus({ memories }: DaemonStatus, { repository, user }: Scope): MemoryStatus | undefined {
  return memories?.find((memory) => memory.repository === repository.name && memory.user === user);
}

/** Someone who only uses the command line needs no daemon, so a stopped daemon gets a warning only if `isNeeded`. */
export function checkDaemon(status: DaemonStatus, isNeeded: boolean, report: FindingReporter): DaemonStatus {
  const { version } = packageInfo();
  if (!status.running && isNeeded)
    report.warning("The daemon is not running, so this project's agents cannot reach the memory.", "ams daemon start");
  if (status.version !== version)
    report.warning(`The daemon is AMS ${status.version}, and this command is AMS ${version}.`, "ams daemon restart");
  for (const { repository, problem } of status.memories ?? []) {
    if (problem)
      report.warning(`The daemon cannot keep ${repository} up to date: ${problem}`, `ams --repo ${repository} index`);
  }
  return status;
}
