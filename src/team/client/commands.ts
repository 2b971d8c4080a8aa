import { resolveRepository } from "../../config/repositories.ts";
import { openPage, web } from "../../daemon-commands/operations.ts";
import { health } from "../../doctor/operations.ts";
import { forget } from "../../forget/operations.ts";
import { historyImport } from "../../importing/operations.ts";
import { reloadContext, storeOf } from "../../operations/context.ts";
import type { Context, Operation } from "../../operations/operation.ts";
import { parseInput, perform } from "../../operations/perform.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { installAgent } from "../../setup/agent-operations.ts";
import { openProjectContext } from "../../transactions/write-context.ts";
import { callServer, fetchSession, parseServerReply, type TeamConnection } from "./connection.ts";
import { checkTeamClient } from "./doctor.ts";
import { resetSentChats } from "./send-chats.ts";
import { findStaging, openStaging } from "./staging.ts";
import { dropForgottenChats, syncChats, syncHandoffs } from "./sync.ts";

// The commands that need this machine's files as well as the team server's memory. Every other command is simply sent
// to the server.

type TeamCommand = (
  operation: Operation,
  input: unknown,
  context: Context,
  connection: TeamConnection,
) => Promise<unknown>;

const runInStaging: TeamCommand = async (operation, input, context, connection) =>
  perform(operation, input, await openStaging(context, connection));

/** Asks the server first, so that nothing is written for a server that is unreachable or refuses the token. */
const runSetupStep: TeamCommand = async (operation, input, context, connection) => {
  const { repository } = await fetchSession(connection);
  const output = (await runInStaging(operation, input, context, connection)) as object;
  return "memory_dir" in output ? { ...output, repository, memory_dir: connection.server.url } : output;
};

/** Hand-off commands run on this machine, because the server knows neither the checkout nor its branch. */
export const runHandoffCommand: TeamCommand = async (operation, input, context, connection) => {
  const staging = await openStaging(context, connection);
  if (staging.scope.project) await openProjectContext(staging);
  const inProject = reloadContext(staging, { config: staging.settings.config });
  await syncHandoffs(inProject);
  const output = await perform(operation, input, inProject);
  if (operation.name === "finalize_session") await sendImportedChats(inProject);
  await syncHandoffs(inProject);
  return output;
};

async function sendImportedChats(staging: Context) {
  return syncChats(staging).catch((thrown) => {
    const { code, message, fix } = toAmsError(thrown);
    throw new AmsError(code, `${message} The chats are kept on this machine, and are sent by the next import.`, fix);
  });
}

/** The keys are those of the operations in registry/operations.ts. */
export const teamClientCommands: Partial<Record<string, TeamCommand>> = {
  health: (_operation, _input, context, connection) => checkTeamClient(context, connection),
  projectStart: runSetupStep,
  projectInit: runSetupStep,
  historyStatus: runInStaging,
  recalls: runInStaging,
  handoff: runHandoffCommand,
  finalizeSession: runHandoffCommand,

  async web(_operation, input, _context, connection) {
    const reply = await callServer(connection, "health", {});
    const { repository, project } = parseServerReply(connection, health.output, reply);
    const query = new URLSearchParams();
    if (repository) query.set("repository", repository.name);
    if (project?.id) query.set("project", project.id);
    return openPage(`${connection.server.url}/web?${query}`, parseInput(web, input).open);
  },

  installAgent(operation, input, context, connection) {
    const run = parseInput(installAgent, input).print ? runInStaging : runSetupStep;
    return run(operation, input, context, connection);
  },

  async setup(operation, input, context, connection) {
    const output = await runSetupStep(operation, input, context, connection);
    const config = { ...context.settings.config, enabled: true };
    const machineContext = reloadContext(context, { checkout: undefined, config });
    await sendImportedChats(await openStaging(machineContext, connection));
    return output;
  },

  async historyImport(_operation, input, context, connection) {
    const staging = await openStaging(context, connection);
    const report = await perform(historyImport, input, staging);
    if (report.dry_run) return report;
    const started = performance.now();
    const { candidates, skipped } = await sendImportedChats(staging);
    const elapsed_ms = report.elapsed_ms + Math.round(performance.now() - started);
    return { ...report, candidates, skipped: [...report.skipped, ...skipped], elapsed_ms };
  },

  async historyReset(operation, input, context, connection) {
    const staging = await openStaging(context, connection);
    const output = await perform(operation, input, staging);
    const store = storeOf(staging);
    await store.withLock("import", async () => resetSentChats(store));
    return output;
  },

  /**
   * Forgets on this machine too, or the unsent turns would bring the text back. No chat is sent only to be forgotten.
   */
  async forget(_operation, input, context, connection) {
    const staging = await openStaging(context, connection);
    const { target } = parseInput(forget, input);
    // Text is forgotten locally first, or the daemon could send a turn that holds it in between.
    const localOutput = target === undefined ? await perform(forget, input, staging) : undefined;
    const reply = await callServer(connection, "relay_forget", input).catch(async (error) => {
      if (target === undefined || toAmsError(error).code !== "NOT_FOUND") throw error;
      return perform(forget, input, staging); // The target may not have been sent yet.
    });
    const output = parseServerReply(connection, forget.output, reply);
    if (output.applied) await dropForgottenChats(staging, connection);
    return localOutput && output.changes.length === 0 ? { ...output, changes: localOutput.changes } : output;
  },

  /** An agent is launched even while the server is unreachable. The daemon sends its chats later. */
  async run(operation, input, context, connection) {
    const { home, config, checkout } = context.settings;
    if (resolveRepository(home, config, checkout).name !== findStaging(home, connection.server)?.name)
      throw new AmsError(
        "UNKNOWN_PROJECT",
        `This project is not set up with ${connection.server.url}.`,
        "Run `ams project start`.",
      );
    const staging = await openStaging(context, connection);
    await syncHandoffs(staging).catch((error) => context.monitor.say?.(toAmsError(error).message));
    return perform(operation, input, staging);
  },
};
