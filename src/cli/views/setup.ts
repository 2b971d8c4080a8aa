import { quoteForShell } from "../../platform/fs/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { weighTerms } from "../../search/query/terms.ts";
import { formatCount, printable } from "../output/format.ts";
import { listProblems } from "../output/lists.ts";
import {
  bold,
  cyan,
  dim,
  joinLines,
  nextStep,
  paragraph,
  shortPath,
  success,
  table,
  warningLine,
  yellow,
} from "../output/style.ts";
import { describeResult } from "./search.ts";
import type { Views } from "./view.ts";

type Setup = OutputOf<"setup">;

function describeImport({ projects, other_chats, conversations, skipped }: Setup): string {
  const rows = projects.map(({ folder, chats, agents, chosen }) => [
    cyan(shortPath(folder)),
    dim(`${formatCount(chats, "chat")}: ${agents.join(", ")}`),
    chosen ? "" : "not imported",
  ]);
  const nothing =
    projects.length > 0 ? "No chat was imported." : "No chats were found. AMS will remember your next one.";
  return joinLines(
    rows.length > 0 && [bold("Projects"), table(rows, 3)],
    other_chats > 0 &&
      dim(`  ${formatCount(other_chats, "chat")} in no project; \`ams history import --all-projects\` takes all.`),
    listProblems("Skipped", skipped),
    conversations > 0 ? success(bold(`Imported ${formatCount(conversations, "chat")}`)) : nothing,
  );
}

function describeSampleHit({ folder, query, result }: NonNullable<Setup["search"]>): string {
  return joinLines(
    `In ${shortPath(folder)}, ${bold(`ams search ${printable(quoteForShell(query))}`)} finds:`,
    paragraph(describeResult(result, weighTerms(query)).join("\n"), 2),
  );
}

/** Picks the one step that helps most. */
function describeNextStep({ agents, projects, candidates }: Setup): string {
  if (agents.length === 0) return "install a coding agent and run `ams setup` again, or name one with --agent.";
  if (projects.length > 0 && !projects.some(({ chosen }) => chosen))
    return "run `ams setup --yes` to import these chats, and restart your agents.";
  if (candidates === 0) return "restart your agents, and ask one about your earlier work.";
  return `restart your agents, and run \`ams review --all-projects\` to see ${formatCount(candidates, "proposed note")}.`;
}

function renderSetup(setup: Setup, input: Record<string, unknown>): string {
  const { agents, user, memory_dir, daemon, project_files, search } = setup;
  const connections = joinLines(
    agents.length > 0 ? renderAgents({ agents, instructions: [] }) : warningLine("No coding agent was found."),
    renderFiles("Projects with their own settings", project_files),
    success(`The daemon is on port ${daemon.port}. The memory of ${bold(user)} is in ${shortPath(memory_dir)}`),
  );
  return [
    connections,
    input.import !== false && describeImport(setup),
    search && describeSampleHit(search),
    `${bold("Next:")} ${describeNextStep(setup)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function renderUninstall({ agents, projects, kept, ...removal }: OutputOf<"uninstall">): string {
  const lines = [
    ...agents.flatMap(({ title, files }) => renderFiles(title, files)),
    ...projects.flatMap(({ folder, files }) => renderFiles(shortPath(folder), files)),
    ...(removal.launcher_removed ? [success("Removed the script that hooks start AMS with")] : []),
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

/** Lists files under a heading, or returns no lines if there are no files. */
export function renderFiles(title: string, files: readonly FileChange[]): string[] {
  if (files.length === 0) return [];
  const heading = files.some(({ reason }) => reason) ? `${yellow("!")} ${bold(title)}` : success(bold(title));
  return [heading, ...files.map((file) => `    ${describeFileChange(file)}`)];
}

/** Lists each client's files, and the trust step that the user still has to take. */
export function renderAgents({ agents, instructions }: Pick<Installation, "agents" | "instructions">): string {
  return [
    ...agents.flatMap(({ title, files, trust_step }) => [
      ...renderFiles(title, files),
      ...(trust_step ? [`    ${dim("→")} ${paragraph(trust_step, 6).trimStart()}`] : []),
    ]),
    ...renderFiles("Instructions", instructions),
  ].join("\n");
}

function renderInstallation(installation: Installation): string {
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

function renderRemoval({ agents, instructions }: OutputOf<"uninstallAgent">): string {
  const lines = [
    ...agents.flatMap(({ title, files }) => renderFiles(title, files)),
    ...renderFiles("Instructions", instructions),
  ];
  return lines.join("\n") || "There was nothing to remove.";
}

export const setupViews = {
  setup: renderSetup,
  uninstall: renderUninstall,
  installAgent: renderInstallation,
  uninstallAgent: renderRemoval,
} satisfies Partial<Views>;
