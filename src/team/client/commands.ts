import { resolveRepository } from "../../config/repositories.ts";
import { openPage, web } from "../../daemon-commands/operations.ts";
import { health } from "../../doctor/operations.ts";
import { forget } from "../../forget/operations.ts";
import { historyImport } from "../../importing/operations.ts";
import { reloadContext, storeOf } from "../../operations/context.ts";
import { type Context, type Operation, parseInput, perform } from "../../operations/operation.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import type { Operations } from "../../registry/operations.ts";
import { installAgent } from "../../setup/agent-operations.ts";
import { openProjectContext } from "../../transactions/write-context.ts";
import { callServer, fetchSession, parseServerReply, type TeamConnection } from "./connection.ts";
import { checkTeamClient } from "./doctor.ts";
import { resetSentChats } from "./send-chats.ts";
import { findStaging, openStaging } from "./staging.ts";
import { dropForgottenChats, syncChats, syncHandoffs } from "./sync.ts";

/** A command that needs the laptop's files as well as the server's memory. */
type Command = (operation: Operation, input: unknown, context: Context, link: TeamConnection) => Promise<unknown>;

const staged: Command = async (operation, input, context, link) =>
  perform(operation, input, await openStaging(context, link));

/** Nothing is written for a server that is away or refuses the token. */
const setUp: Command = async (operation, input, context, link) => {
  const { repository } = await fetchSession(link);
  const output = (await staged(operation, input, context, link)) as object;
  return "memory_dir" in output ? { ...output, repository, memory_dir: link.server.url } : output;
};

async function deliverAfterImport(staging: Context) {
  return syncChats(staging).catch((thrown) => {
    const { code, message, fix } = toAmsError(thrown);
    throw new AmsError(code, `${message} The chats are kept on this machine, and are sent by the next import.`, fix);
  });
}

/** It knows the checkout and its branch, which the server does not. */
const withHandoffs: Command = async (operation, input, context, link) => {
  const staging = await openStaging(context, link);
  if (staging.scope.project) await openProjectContext(staging);
  const inProject = reloadContext(staging, { config: staging.settings.config });
  await syncHandoffs(inProject);
  const output = await perform(operation, input, inProject);
  if (operation.name !== "handoff") await deliverAfterImport(inProject);
  await syncHandoffs(inProject);
  return output;
};

export const teamClientCommands: Partial<Record<keyof Operations, Command>> = {
  health: (_operation, _input, context, link) => checkTeamClient(context, link),
  projectStart: setUp,
  projectInit: setUp,
  historyStatus: staged,
  recalls: staged,
  handoff: withHandoffs,
  finalizeSession: withHandoffs,

  async web(_operation, input, _context, link) {
    const { repository, project } = parseServerReply(link, health.output, await callServer(link, "health", {}));
    const place = new URLSearchParams({
      ...(repository && { repository: repository.name }),
      ...(project?.id && { project: project.id }),
    });
    return openPage(`${link.server.url}/web?${place}`, parseInput(web, input).open);
  },

  installAgent: (operation, input, ...rest) =>
    (parseInput(installAgent, input).print ? staged : setUp)(operation, input, ...rest),

  async setup(operation, input, context, link) {
    const output = (await setUp(operation, input, context, link)) as object;
    const machine = reloadContext(context, {
      checkout: undefined,
      config: { ...context.settings.config, enabled: true },
    });
    await deliverAfterImport(await openStaging(machine, link));
    return output;
  },

  async historyImport(_operation, input, context, link) {
    const staging = await openStaging(context, link);
    const report = await perform(historyImport, input, staging);
    if (report.dry_run) return report;
    const started = performance.now();
    const { candidates, skipped } = await deliverAfterImport(staging);
    const elapsed_ms = report.elapsed_ms + Math.round(performance.now() - started);
    return { ...report, candidates, skipped: [...report.skipped, ...skipped], elapsed_ms };
  },

  async historyReset(operation, input, context, link) {
    const staging = await openStaging(context, link);
    const output = await perform(operation, input, staging);
    const store = storeOf(staging);
    await store.withLock("import", async () => resetSentChats(store));
    return output;
  },

  /** Also here, or what is still to be sent would bring it back. Nothing is sent in order to forget it. */
  async forget(_operation, input, context, link) {
    const staging = await openStaging(context, link);
    const { target } = parseInput(forget, input);
    // First, or the daemon could send a turn that holds the text in between.
    const here = target === undefined ? await perform(forget, input, staging) : undefined;
    const answer = await callServer(link, "relay_forget", input).catch(async (error) => {
      if (target === undefined || toAmsError(error).code !== "NOT_FOUND") throw error;
      return perform(forget, input, staging); // it may not have been sent yet
    });
    const output = parseServerReply(link, forget.output, answer);
    if (output.applied) await dropForgottenChats(staging, link);
    return here && output.changes.length === 0 ? { ...output, changes: here.changes } : output;
  },

  /** A client is launched while the server is away, too. The daemon sends what it leaves. */
  async run(operation, input, context, link) {
    const { home, config, checkout } = context.settings;
    if (resolveRepository(home, config, checkout).name !== findStaging(home, link.server)?.name)
      throw new AmsError(
        "UNKNOWN_PROJECT",
        `This project is not set up with ${link.server.url}.`,
        "Run `ams project start`.",
      );
    const staging = await openStaging(context, link);
    await syncHandoffs(staging).catch((error) => context.monitor.say?.(toAmsError(error).message));
    return perform(operation, input, staging);
  },
};
