import type { TeamServer } from "../config/team-server.ts";
import { requireEnabled } from "../operations/context.ts";
import { type Context, commandNameOf } from "../operations/operation.ts";
import { parseInput, perform } from "../operations/perform.ts";
import { AmsError } from "../platform/errors.ts";
import { recallOperations } from "../registry/recall.ts";
import { callServer, connectionForCommand } from "../team/client/connection.ts";
import { markDrift } from "../team/client/drift.ts";
import { screenArguments } from "../team/client/screen.ts";
import { type Invocation, isUnderCommand } from "./arguments/program.ts";

/** These concern this machine's own repositories, users and models, whichever project they are run in. */
const machineCommands = ["repo", "user", "token", "backup restore", "models pull", "models use"];

/** Performs a command for a memory that is on a team server. A failure never falls back on a local memory. */
export async function executeOnTeamServer(
  { key, operation }: Pick<Invocation, "key" | "operation">,
  input: unknown,
  context: Context,
  server: TeamServer,
): Promise<unknown> {
  const connection = connectionForCommand(context, server);
  const command =
    key in recallOperations ? undefined : (await import("../team/client/commands.ts")).teamClientCommands[key];
  if (!command && !operation.surfaces.includes("rest")) {
    if (!process.env.AMS_URL && isUnderCommand(operation, machineCommands)) return perform(operation, input, context);
    throw new AmsError(
      "INVALID_INPUT",
      `\`ams ${commandNameOf(operation)}\` works on a memory of this machine, and this one is at ${server.url}.`,
      "Run it on the server's machine. For a local memory, unset AMS_URL and give --repo.",
    );
  }
  parseInput(operation, input);
  if (command) return command(operation, input, context, connection);
  requireEnabled(context.settings);
  // Typing `ams approve ID` means approve, but REST needs the decision to be named.
  const spelledOut = key === "approve" ? { ...Object(input), decision: Object(input).decision ?? "approve" } : input;
  const screened = screenArguments(spelledOut, operation.effect === "write", context.settings);
  const answer = await callServer(connection, operation.name, screened);
  if (key in recallOperations) await markDrift(answer, connection, context);
  return answer;
}
