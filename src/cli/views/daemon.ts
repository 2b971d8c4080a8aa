import type { DaemonStatus, MemoryStatus } from "../../client/status.ts";
import { packageInfo } from "../../platform/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, formatDuration, printable } from "../format.ts";
import { bold, caution, dim, done, next, shortPath, table, yellow } from "./style.ts";

export function describeWork({ activity, pending_vectors, problem }: MemoryStatus, isPaused: boolean): string {
  if (activity) {
    const { label, done, total, seconds_left } = activity;
    const left = seconds_left === null ? "" : `, ${formatDuration(1000 * seconds_left)} left`;
    return `${printable(label)}: ${Math.floor((100 * done) / Math.max(1, total))}%${left}`;
  }
  if (problem) return printable(problem);
  return pending_vectors > 0
    ? `${formatCount(pending_vectors, "chunk")} to embed${isPaused ? ", paused" : ""}`
    : "up to date";
}

export function renderDaemon(status: DaemonStatus): string {
  const { running, pid, port, version, projects, memories = [], indexing_paused, log } = status;
  if (!running) return `The daemon is not running.\n${next("ams daemon start")}`;
  const rows = [
    ...projects.map((folder) => [dim("project"), shortPath(folder)]),
    ...memories.map((memory) => [
      dim("memory"),
      `${memory.repository} of ${memory.user}: ${describeWork(memory, indexing_paused)}`,
    ]),
    [dim("log"), shortPath(log)],
  ];
  const own = packageInfo().version;
  return [
    done(
      `The daemon is running at ${bold(`http://127.0.0.1:${port}`)} ${dim(`(AMS ${printable(version)}, pid ${pid})`)}`,
    ),
    table(rows, 2),
    ...(version === own ? [] : [`${yellow("!")} This command is AMS ${own}.`, next("ams daemon restart")]),
  ].join("\n");
}

export function renderService({ path, content, written, problem }: OutputOf<"daemonInstall">): string {
  if (!written) return content.trimEnd();
  if (!problem) return done(`The daemon is running, and starts at log-in ${dim(`(${shortPath(path)})`)}`);
  const warning = caution(`It is not enabled yet. ${problem.message}`);
  return [done(`Wrote ${shortPath(path)}`), warning, next(printable(problem.fix))].join("\n");
}
