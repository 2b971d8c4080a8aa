import type { OutputOf } from "../../registry/operations.ts";
import { printable } from "../format.ts";
import { bold, cyan, dim, done, next, paragraph, shortPath, yellow } from "./style.ts";

type Installation = OutputOf<"installAgent">;
type FileChange = Installation["instructions"][number];

function describe({ path, action, reason, set_aside }: FileChange): string {
  const name = cyan(shortPath(path));
  if (set_aside) return `${name} ${yellow(`was ${printable(reason ?? "invalid")}; kept as ${shortPath(set_aside)}`)}`;
  return `${name} ${reason ? yellow(`${action}: ${printable(reason)}`) : dim(action)}`;
}

/** A heading and its files; nothing if there are none. */
export function renderFiles(title: string, files: readonly FileChange[]): string[] {
  if (files.length === 0) return [];
  const heading = files.some(({ reason }) => reason) ? `${yellow("!")} ${bold(title)}` : done(bold(title));
  return [heading, ...files.map((file) => `    ${describe(file)}`)];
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
    ...(registered ? [] : [next("ams project start, since the daemon does not serve this folder yet")]),
  ].join("\n");
}

export function renderRemoval({ agents, instructions }: OutputOf<"uninstallAgent">): string {
  const lines = [
    ...agents.flatMap(({ title, files }) => renderFiles(title, files)),
    ...renderFiles("Instructions", instructions),
  ];
  return lines.join("\n") || "There was nothing to remove.";
}
