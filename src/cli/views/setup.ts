import { shellWord } from "../../platform/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { weighTerms } from "../../search/query-terms.ts";
import { formatCount, printable } from "../format.ts";
import { renderAgents, renderFiles } from "./agents.ts";
import { listProblems } from "./lists.ts";
import { describe } from "./results.ts";
import { bold, cyan, dim, done, next, paragraph, shortPath, table, yellow } from "./style.ts";

type Setup = OutputOf<"setup">;

function describeImport({ projects, other_chats, conversations, candidates, skipped }: Setup): string[] {
  const rows = projects.map(({ folder, chats, agents, chosen }) => [
    cyan(shortPath(folder)),
    dim(`${formatCount(chats, "chat")}: ${agents.join(", ")}`),
    chosen ? "" : "not imported",
  ]);
  return [
    conversations > 0
      ? done(bold(`Imported ${formatCount(conversations, "chat")}`))
      : projects.length > 0
        ? "No chat was imported, so there is nothing to search yet."
        : "No project's chats were found, so there is nothing to search yet. The next chat will be remembered.",
    ...(rows.length > 0 ? [table(rows, 3)] : []),
    ...listProblems("Skipped", skipped),
    ...(other_chats > 0
      ? [dim(`  ${formatCount(other_chats, "chat")} in no project; \`ams history import --all-projects\` takes all.`)]
      : []),
    ...(projects.some(({ chosen }) => !chosen) ? [next("ams setup --yes, or --project FOLDER, imports more")] : []),
    ...(candidates > 0 ? [next(`ams review, for ${formatCount(candidates, "candidate")}`)] : []),
  ];
}

function describeSearch({ folder, query, result }: NonNullable<Setup["search"]>): string[] {
  return [
    `\n${dim(`In ${shortPath(folder)}:`)} ams search ${printable(shellWord(query))}`,
    paragraph(describe(result, weighTerms(query)).join("\n"), 2),
  ];
}

export function renderSetup(setup: Setup, input: Record<string, unknown>): string {
  const { agents, user, memory_dir, daemon, project_files, search } = setup;
  return [
    agents.length > 0
      ? renderAgents({ agents, instructions: [] })
      : `${yellow("!")} No coding agent was found. Install one and run this again, or name it with --agent.`,
    ...renderFiles("Projects with their own wiring", project_files),
    done(`The daemon is on port ${daemon.port}. The memory of ${bold(user)} is in ${shortPath(memory_dir)}`),
    ...(agents.length > 0
      ? [dim("  Restart your agents. Any git repository that they work in needs nothing more.")]
      : []),
    ...(input.import === false ? [] : describeImport(setup)),
    ...(search ? describeSearch(search) : []),
  ].join("\n");
}

export function renderUninstall({ agents, projects, kept, ...removal }: OutputOf<"uninstall">): string {
  const lines = [
    ...agents.flatMap(({ title, files }) => renderFiles(title, files)),
    ...projects.flatMap(({ folder, files }) => renderFiles(shortPath(folder), files)),
    ...(removal.launcher_removed ? [done("Removed the launcher")] : []),
    ...(removal.service_removed ? [done("Removed the service")] : []),
    ...(removal.daemon_stopped ? [done("Stopped the daemon")] : []),
  ];
  return [
    ...(lines.length > 0 ? lines : ["There was nothing to remove."]),
    ...kept.repositories.map(({ name, memory_dir }) => `The notes of ${bold(name)} stay in ${shortPath(memory_dir)}`),
    dim(`  Settings, indexes and models stay in ${shortPath(kept.home)}. \`ams setup\` connects it all again.`),
  ].join("\n");
}
