// Checks the project's configuration files for each client.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { clients } from "../agents/clients/index.ts";
import type { AgentConnection, Client } from "../agents/config/client.ts";
import { buildAgentConnection } from "../agents/install/connection.ts";
import {
  type ConfigProblem,
  findHookProblems,
  findProjectProblems,
  hasServerEntry,
  hasUserHooks,
  isSetUp,
} from "../agents/install/inspect.ts";
import type { Checkout } from "../config/projects/checkout.ts";
import { isRegistered } from "../config/repositories.ts";
import type { Settings } from "../config/settings.ts";
import { editCommand } from "../platform/fs/paths.ts";
import type { FindingReporter } from "./check-runner.ts";

function findClientProblems(client: Client, connection: AgentConnection, checkout: Checkout): ConfigProblem[] {
  // A worktree may hold copies of the main checkout's files, which name the same project.
  const problems = findProjectProblems(client, connection, [checkout.folder, checkout.mainFolder]);
  const hookFile = client.hookFile?.(connection, "project");
  // The command that fixes an entry fixes the hooks too, so they are checked only if nothing else is wrong.
  if (!hookFile || problems.length > 0 || !isSetUp(client, connection)) return problems;
  const isOptedOut = checkout.config?.withoutHooks?.includes(client.name) === true;
  return findHookProblems(hookFile, !isOptedOut && !hasUserHooks(client, connection));
}

function suggestFix({ kind, path }: ConfigProblem, agent: string, { folder }: Checkout): string {
  if (kind === "unreadable") return editCommand(resolve(folder, path));
  return kind === "duplicate"
    ? `ams project uninstall-agent --agent ${agent} --duplicates`
    : `ams project install-agent --agent ${agent}`;
}

/** Returns a row for each client that is always set up, or whose files mention AMS. */
export async function checkAgents(settings: Settings, checkout: Checkout, report: FindingReporter) {
  const connection = await buildAgentConnection(settings, checkout.folder);
  const rows = clients.flatMap((client) => {
    const problems = findClientProblems(client, connection, checkout);
    for (const problem of problems)
      report.warning(`${problem.path} ${problem.message}.`, suggestFix(problem, client.name, checkout));
    const [config] = client.configFiles(connection);
    const has_ams_server = hasServerEntry(connection, config);
    const status = problems[0]?.kind ?? (has_ams_server ? ("ok" as const) : ("missing" as const));
    if (status === "missing" && client.installPolicy !== "always") return [];
    const exists = existsSync(resolve(checkout.folder, config.path));
    return [{ agent: client.name, path: config.path, exists, has_ams_server, status }];
  });
  if (!isRegistered(settings.home, settings.config, checkout) && rows.some(({ has_ams_server }) => has_ams_server))
    report.warning(
      "Agents are set up here, but the daemon will refuse them: this folder is not registered.",
      "ams project init --no-instructions",
    );
  return rows;
}

export function summariseAgents(rows: Awaited<ReturnType<typeof checkAgents>>, { config }: Settings): string {
  const names = rows.filter(({ has_ams_server }) => has_ams_server).map(({ agent }) => agent);
  return names.join(", ") || (config.everyProject ? "connected by ams setup" : "none is set up");
}
