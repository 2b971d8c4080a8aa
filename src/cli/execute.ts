import { existsSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import { requestedUser } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { resolveTeamServer, type TeamServer } from "../config/team-server.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import { type Context, perform } from "../operations/operation.ts";
import { recallOperations } from "../registry/recall.ts";
import type { Invocation } from "./arguments/program.ts";

/** About this machine's processes and files, wherever the memory is. `mcp-proxy` finds the server itself. */
const alwaysLocal = /^(daemon|mcp|skills|uninstall|project(En|Dis)able$|(hook|bench|show|continueWork)$)/;

function serverFor(context: Context): TeamServer | undefined {
  let settings: Settings;
  try {
    settings = context.settings;
  } catch (error) {
    if (process.env.AMS_URL) throw error;
    return undefined; // the command meets it again, and `doctor` explains it
  }
  return resolveTeamServer(settings, context.caller.repository);
}

/** Performs a command. A recall goes to the daemon where one is running, for its warm model and index. */
export async function execute(
  { key, operation }: Pick<Invocation, "key" | "operation">,
  input: unknown,
  context: Context,
): Promise<unknown> {
  const server = alwaysLocal.test(key) ? undefined : serverFor(context);
  if (server)
    return (await import("./execute-on-server.ts")).executeOnTeamServer({ key, operation }, input, context, server);
  const mayHaveDaemon = () => existsSync(daemonFiles(context.settings.home).hint);
  // Agents are waiting for their searches. On an idle machine this costs nothing.
  if (key === "index" && mayHaveDaemon())
    setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  if (!(key in recallOperations)) return perform(operation, input, context);
  const { settings, caller, monitor } = context;
  const identity = {
    project: settings.checkout?.folder,
    repository: caller.repository,
    user: requestedUser(settings, caller),
    agent: caller.agent,
  };
  const delegated =
    mayHaveDaemon() &&
    (await (
      await import("../daemon-client/delegate.ts")
    ).delegateToDaemon(settings.home, { operation: operation.name, input, identity }, monitor));
  return delegated || perform(operation, input, context);
}
