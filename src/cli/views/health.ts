import type { OutputOf } from "../../registry/operations.ts";
import { printable } from "../format.ts";
import { describeWork } from "./daemon.ts";
import { bold, dim, green, next, paragraph, red, shortPath, table, yellow } from "./style.ts";

const marks = { ok: green("✓"), warning: yellow("!"), error: red("✗") };

export function renderHealth({
  enabled,
  project,
  repository,
  user,
  daemon,
  checks,
  findings,
}: OutputOf<"health">): string {
  const upkeep = daemon?.memories?.find((memory) => memory.repository === repository?.name && memory.user === user);
  const work = upkeep && describeWork(upkeep, daemon?.indexing_paused === true);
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
    enabled === false && `Memory is off here.\n${next("ams project enable")}`,
    ...findings.map(
      ({ level, message, fix }) =>
        `${marks[level]} ${paragraph(printable(message), 2).trimStart()}\n  ${dim("→")} ${printable(fix)}`,
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}
