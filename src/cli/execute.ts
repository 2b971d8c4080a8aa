// Decides where a command runs: in this process, in this machine's daemon, or on a team server.
import { existsSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import { requestedUser } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { resolveTeamServer, type TeamServer } from "../config/team-server.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import type { Context, Operation } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { recallOperations } from "../registry/recall.ts";
import { type Invocation, isUnderCommand } from "./arguments/program.ts";

/** These concern this machine's processes and files, wherever the memory is. `mcp-proxy` finds the server itself. */
const localCommands = [
  ...["daemon", "mcp", "mcp-proxy", "hook", "skills", "bench", "show", "continue", "uninstall"],
  ...["project enable", "project disable", "project uninstall-agent"],
];

export async function execute(
  command: Pick<Invocation, "key" | "operation">,
  input: unknown,
  context: Context,
): Promise<unknown> {
  const { key, operation } = command;
  const server = isUnderCommand(operation, localCommands) ? undefined : findTeamServer(context);
  if (server) {
    const { executeOnTeamServer } = await import("./execute-on-server.ts");
    return executeOnTeamServer(command, input, context, server);
  }
  // Indexing gives way to the agents that wait for the daemon's searches. On an idle machine this costs nothing.
  if (key === "index" && mayHaveDaemon(context))
    setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  const delegated = key in recallOperations && mayHaveDaemon(context) && (await askDaemon(operation, input, context));
  return delegated || perform(operation, input, context);
}

const mayHaveDaemon = ({ settings }: Context) => existsSync(daemonFiles(settings.home).info);

/** The daemon answers a search sooner than this process can, because its model and its index are loaded. */
async function askDaemon(operation: Operation, input: unknown, { settings, caller, monitor }: Context) {
  const { delegateToDaemon } = await import("../daemon-client/delegate.ts");
  const identity = {
    project: settings.checkout?.folder,
    repository: caller.repository,
    user: requestedUser(settings, caller),
    agent: caller.agent,
  };
  return delegateToDaemon(settings.home, { operation: operation.name, input, identity }, monitor);
}

function findTeamServer(context: Context): TeamServer | undefined {
  let settings: Settings;
  try {
    settings = context.settings;
  } catch (error) {
    if (process.env.AMS_URL) throw error;
    return undefined; // The command meets the same error, and `doctor` explains it.
  }
  return resolveTeamServer(settings, context.caller.repository);
}
