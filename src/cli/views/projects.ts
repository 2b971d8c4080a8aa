import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, printable } from "../output/format.ts";
import { listPaths } from "../output/lists.ts";
import { bold, dim, green, nextStep, previewNotice, shortPath, success, table } from "../output/style.ts";
import { renderAgents, renderFiles } from "./setup.ts";
import type { Views } from "./view.ts";

function renderProject({ enabled, project, repository, memory_dir, user }: OutputOf<"projectInit">): string {
  const rows = [
    [dim("memory"), `${repository} at ${shortPath(memory_dir)}`],
    [dim("user"), user],
  ];
  const where = `${shortPath(project.folder)}${enabled ? "" : ", where memory is still off"}`;
  return `${success(`Set up ${bold(printable(project.name))} in ${where}`)}\n${table(rows, 2)}`;
}

function renderInit(output: OutputOf<"projectInit">): string {
  return [
    renderProject(output),
    ...renderFiles("Instructions", output.instructions),
    nextStep(
      output.enabled
        ? 'ams project start, to connect your agents; or ams begin "what you are about to do"'
        : "ams project enable",
    ),
  ].join("\n");
}

function renderStart(output: OutputOf<"projectStart">): string {
  return [
    renderProject(output),
    success(`The daemon serves ${bold(output.url)}`),
    renderAgents(output),
    nextStep(
      output.enabled
        ? "restart your agent here. `ams daemon install` keeps the daemon after a reboot."
        : "ams project enable",
    ),
  ].join("\n");
}

function renderSwitch({ enabled, folder }: OutputOf<"projectEnable">): string {
  return success(`Memory is ${enabled ? "on" : "off"} in ${shortPath(folder)}`);
}

function renderProjects({ projects }: OutputOf<"projectList">): string {
  const rows = projects.map(({ current, name, id, items, remotes }) => [
    current ? green("*") : "",
    printable(name),
    dim(id),
    formatCount(items, "item"),
    dim(printable(remotes.join(", "))),
  ]);
  return rows.length > 0 ? table(rows, 5) : `No project has a memory here yet.\n${nextStep("ams project init")}`;
}

function renderPurge({ name, applied, items, paths, candidates, usage_events }: OutputOf<"projectPurge">): string {
  const what = `${formatCount(items, "item")}, ${formatCount(candidates, "candidate")} and ${formatCount(usage_events, "usage event")} of ${bold(printable(name))}`;
  return applied
    ? `${success(`Removed ${what}`)}\n${dim("  What was committed is still in git's history.")}`
    : [`Would remove ${what}`, ...listPaths("", paths), previewNotice].join("\n");
}

export const projectViews = {
  projectStart: renderStart,
  projectInit: renderInit,
  projectEnable: renderSwitch,
  projectDisable: renderSwitch,
  projectList: renderProjects,
  projectRename: ({ name }) => success(`The project is now ${bold(name)}`),
  projectMerge: ({ id, name, merged }) =>
    success(
      `${id === merged.id ? "They are one project," : `${printable(merged.name)} is now part of`} ${bold(printable(name))}`,
    ),
  projectPurge: renderPurge,
} satisfies Partial<Views>;
