import type { TeamServer } from "../config/team-server.ts";
import { requireEnabled } from "../operations/context.ts";
import { type Context, commandNameOf, parseInput, perform } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { recallOperations } from "../registry/recall.ts";
import { callServer, connectionForCommand } from "../team/client/connection.ts";
import { markDrift } from "../team/client/drift.ts";
import { screenArguments } from "../team/client/screen.ts";
import type { Invocation } from "./arguments/program.ts";

/** About this machine's own repositories, users and models, whichever project they are run in. */
const aboutThisMachine = /^(repo|user|token|backupRestore|models(Pull|Use))/;

/** Performs a command of a laptop whose memory is on a team server. Nothing falls back on a local memory. */
export async function executeOnTeamServer(
  { key, operation }: Pick<Invocation, "key" | "operation">,
  input: unknown,
  context: Context,
  server: TeamServer,
): Promise<unknown> {
  const link = connectionForCommand(context, server);
  const command =
    key in recallOperations ? undefined : (await import("../team/client/commands.ts")).teamClientCommands[key];
  if (!command && !operation.surfaces.includes("rest")) {
    if (!process.env.AMS_URL && aboutThisMachine.test(key)) return perform(operation, input, context);
    throw new AmsError(
      "INVALID_INPUT",
      `\`ams ${commandNameOf(operation)}\` works on a memory of this machine, and this one is at ${server.url}.`,
      "Run it on the server's machine. For a local memory, unset AMS_URL and give --repo.",
    );
  }
  parseInput(operation, input);
  if (command) return command(operation, input, context, link);
  requireEnabled(context.settings);
  // A typed `approve` is the decision, which REST wants spelled out.
  const spelledOut = key === "approve" ? { ...Object(input), decision: Object(input).decision ?? "approve" } : input;
  const screened = screenArguments(spelledOut, operation.effect === "write", context.settings);
  const answer = await callServer(link, operation.name, screened);
  if (key in recallOperations) await markDrift(answer, link, context);
  return answer;
}
