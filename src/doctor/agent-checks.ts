import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { clients } from "../agents/clients/index.ts";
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

function fixFor({ kind, path }: ConfigProblem, agent: string, { folder }: Checkout): string {
  if (kind === "unreadable") return editCommand(resolve(folder, path));
  return kind === "duplicate"
    ? `ams project uninstall-agent --agent ${agent} --duplicates`
    : `ams project install-agent --agent ${agent}`;
}

/** One row for each client that is always set up, or that has something of AMS in its files. */
export async function checkAgents(settings: Settings, checkout: Checkout, report: FindingReporter) {
  const connection = await buildAgentConnection(settings, checkout.folder);
  const rows = clients.flatMap((client) => {
    // A worktree may hold the main one's files, which name the same project.
    const problems = findProjectProblems(client, connection, [checkout.folder, checkout.mainFolder]);
    const hooks = client.hookFile?.(connection, "project");
    // Mending the entry mends the hooks too.
    if (hooks && problems.length === 0 && isSetUp(client, connection)) {
      const isOptedOut = checkout.config?.withoutHooks?.includes(client.name) === true;
      problems.push(...findHookProblems(hooks, !isOptedOut && !hasUserHooks(client, connection)));
    }
    for (const problem of problems)
      report.warning(`${problem.path} ${problem.message}.`, fixFor(problem, client.name, checkout));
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
  const own = rows.flatMap(({ agent, has_ams_server }) => (has_ams_server ? agent : [])).join(", ");
  return own || (config.everyProject ? "those of ams setup" : "none is set up");
}
