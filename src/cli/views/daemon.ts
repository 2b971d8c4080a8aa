import type { DaemonStatus, MemoryStatus } from "../../daemon-client/status.ts";
import { packageInfo } from "../../platform/fs/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, formatDuration, printable } from "../output/format.ts";
import {
  bold,
  dim,
  green,
  nextStep,
  paragraph,
  red,
  shortPath,
  success,
  table,
  warningParagraph,
  yellow,
} from "../output/style.ts";
import type { Views } from "./view.ts";

function describeWork({ activity, pending_vectors, problem }: MemoryStatus, isPaused: boolean): string {
  if (activity) {
    const { label, done, total, seconds_left } = activity;
    const left = seconds_left === null ? "" : `, ${formatDuration(1000 * seconds_left)} left`;
    return `${printable(label)}: ${Math.floor((100 * done) / Math.max(1, total))}%${left}`;
  }
  if (problem) return printable(problem);
  if (pending_vectors > 0) return `${formatCount(pending_vectors, "chunk")} to embed${isPaused ? ", paused" : ""}`;
  return "up to date";
}

function renderDaemon(status: DaemonStatus): string {
  const { running, pid, port, version, projects, memories = [], indexing_paused, log } = status;
  if (!running) return `The daemon is not running.\n${nextStep("ams daemon start")}`;
  const rows = [
    ...projects.map((folder) => [dim("project"), shortPath(folder)]),
    ...memories.map((memory) => [
      dim("memory"),
      `${memory.repository} of ${memory.user}: ${describeWork(memory, indexing_paused)}`,
    ]),
    [dim("log"), shortPath(log)],
  ];
  const ownVersion = packageInfo().version;
  return [
    success(
      `The daemon is running at ${bold(`http://127.0.0.1:${port}`)} ${dim(`(AMS ${printable(version)}, pid ${pid})`)}`,
    ),
    table(rows, 2),
    ...(version === ownVersion
      ? []
      : [`${yellow("!")} This command is AMS ${ownVersion}.`, nextStep("ams daemon restart")]),
  ].join("\n");
}

function renderService({ path, content, written, problem }: OutputOf<"daemonInstall">): string {
  if (!written) return content.trimEnd();
  if (!problem) return success(`The daemon is running, and starts at log-in ${dim(`(${shortPath(path)})`)}`);
  const warning = warningParagraph(`It is not enabled yet. ${problem.message}`);
  return [success(`Wrote ${shortPath(path)}`), warning, nextStep(printable(problem.fix))].join("\n");
}

const marks = { ok: green("✓"), warning: yellow("!"), error: red("✗") };

function renderHealth({ enabled, project, repository, user, daemon, checks, findings }: OutputOf<"health">): string {
  const memoryStatus = daemon?.memories?.find(
    (memory) => memory.repository === repository?.name && memory.user === user,
  );
  const work = memoryStatus && describeWork(memoryStatus, daemon?.indexing_paused === true);
  const heading = [
    project && `${bold(printable(project.name))} in ${shortPath(project.folder)}`,
    repository && `memory ${bold(repository.name)} at ${shortPath(repository.memory_dir)}`,
  ];
  return [
    heading.filter(Boolean).join(dim(" · ")),
    table(
      checks.map(({ check, status, summary }) => [
        marks[status],
        check.replace("_", " "),
        dim(printable(check === "daemon" && work ? `${summary}; ${work}` : summary)),
      ]),
      3,
    ),
    enabled === false && `Memory is off here.\n${nextStep("ams project enable")}`,
    ...findings.map(
      ({ level, message, fix }) =>
        `${marks[level]} ${paragraph(printable(message), 2).trimStart()}\n  ${dim("→")} ${printable(fix)}`,
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const daemonViews = {
  daemonStart: (status) => (status.running ? renderDaemon(status) : success("The daemon has stopped")),
  daemonStatus: renderDaemon,
  daemonRestart: renderDaemon,
  daemonStop: ({ stopped }) => success(stopped ? "The daemon has stopped" : "The daemon was not running"),
  daemonInstall: renderService,
  daemonUninstall: ({ path, removed }) => success(removed ? `Removed ${shortPath(path)}` : "No service was installed"),
  rest: () => success("Stopped"),
  health: renderHealth,
} satisfies Partial<Views>;
