import { quoteForShell } from "../../platform/fs/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { weighTerms } from "../../search/query/terms.ts";
import { formatCount, printable } from "../output/format.ts";
import { listProblems } from "../output/lists.ts";
import { bold, cyan, dim, nextStep, paragraph, shortPath, success, table, yellow } from "../output/style.ts";
import { describeResult } from "./search.ts";

type Setup = OutputOf<"setup">;

function describeImport({ projects, other_chats, conversations, candidates, skipped }: Setup): string[] {
  const rows = projects.map(({ folder, chats, agents, chosen }) => [
    cyan(shortPath(folder)),
    dim(`${formatCount(chats, "chat")}: ${agents.join(", ")}`),
    chosen ? "" : "not imported",
  ]);
  return [
    conversations > 0
      ? success(bold(`Imported ${formatCount(conversations, "chat")}`))
      : projects.length > 0
        ? "No chat was imported, so there is nothing to search yet."
        : "No project's chats were found, so there is nothing to search yet. The next chat will be remembered.",
    ...(rows.length > 0 ? [table(rows, 3)] : []),
    ...listProblems("Skipped", skipped),
    ...(other_chats > 0
      ? [dim(`  ${formatCount(other_chats, "chat")} in no project; \`ams history import --all-projects\` takes all.`)]
      : []),
    ...(projects.some(({ chosen }) => !chosen) ? [nextStep("ams setup --yes, or --project FOLDER, imports more")] : []),
    ...(candidates > 0 ? [nextStep(`ams review, for ${formatCount(candidates, "candidate")}`)] : []),
  ];
}

function describeSearch({ folder, query, result }: NonNullable<Setup["search"]>): string[] {
  return [
    `\n${dim(`In ${shortPath(folder)}:`)} ams search ${printable(quoteForShell(query))}`,
    paragraph(describeResult(result, weighTerms(query)).join("\n"), 2),
  ];
}

export function renderSetup(setup: Setup, input: Record<string, unknown>): string {
  const { agents, user, memory_dir, daemon, project_files, search } = setup;
  return [
    agents.length > 0
      ? renderAgents({ agents, instructions: [] })
      : `${yellow("!")} No coding agent was found. Install one and run this again, or name it with --agent.`,
    ...renderFiles("Projects with their own wiring", project_files),
    success(`The daemon is on port ${daemon.port}. The memory of ${bold(user)} is in ${shortPath(memory_dir)}`),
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
    ...(removal.launcher_removed ? [success("Removed the launcher")] : []),
    ...(removal.service_removed ? [success("Removed the service")] : []),
    ...(removal.daemon_stopped ? [success("Stopped the daemon")] : []),
  ];
  return [
    ...(lines.length > 0 ? lines : ["There was nothing to remove."]),
    ...kept.repositories.map(({ name, memory_dir }) => `The notes of ${bold(name)} stay in ${shortPath(memory_dir)}`),
    dim(`  Settings, indexes and models stay in ${shortPath(kept.home)}. \`ams setup\` connects it all again.`),
  ].join("\n");
}

type Installation = OutputOf<"installAgent">;
type FileChange = Installation["instructions"][number];

function describeFileChange({ path, action, reason, set_aside }: FileChange): string {
  const name = cyan(shortPath(path));
  if (set_aside) return `${name} ${yellow(`was ${printable(reason ?? "invalid")}; kept as ${shortPath(set_aside)}`)}`;
  return `${name} ${reason ? yellow(`${action}: ${printable(reason)}`) : dim(action)}`;
}

/** A heading and its files; nothing if there are none. */
export function renderFiles(title: string, files: readonly FileChange[]): string[] {
  if (files.length === 0) return [];
  const heading = files.some(({ reason }) => reason) ? `${yellow("!")} ${bold(title)}` : success(bold(title));
  return [heading, ...files.map((file) => `    ${describeFileChange(file)}`)];
}

/** Each client's files, and what it still needs of the user. */
export function renderAgents({ agents, instructions }: Pick<Installation, "agents" | "instructions">): string {
  return [
    ...agents.flatMap(({ title, files, trust_step }) => [
      ...renderFiles(title, files),
      ...(trust_step ? [`    ${dim("→")} ${paragraph(trust_step, 6).trimStart()}`] : []),
    ]),
    ...renderFiles("Instructions", instructions),
  ].join("\n");
}

export function renderInstallation(installation: Installation): string {
  const { url, mcpServers, stdio, registered } = installation;
  if (!mcpServers)
    return `${renderAgents(installation)}\n${dim(`  They connect to ${url}, which \`ams daemon start\` serves.`)}`;
  return [
    dim("For a client that speaks streamable HTTP:"),
    JSON.stringify({ mcpServers }, null, 2),
    dim("For one that only starts programs:"),
    JSON.stringify({ mcpServers: { ams: stdio } }, null, 2),
    paragraph(`It may run these unasked: ${installation.pre_allowed.join(", ")}.`),
    ...(registered ? [] : [nextStep("ams project start, since the daemon does not serve this folder yet")]),
  ].join("\n");
}

export function renderRemoval({ agents, instructions }: OutputOf<"uninstallAgent">): string {
  const lines = [
    ...agents.flatMap(({ title, files }) => renderFiles(title, files)),
    ...renderFiles("Instructions", instructions),
  ];
  return lines.join("\n") || "There was nothing to remove.";
}
