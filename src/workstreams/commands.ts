import { getLauncher, requireProgram } from "../agents/clients/launchers.ts";
import { loadSettings } from "../config/settings.ts";
import { listWorkstreams, type Workstream } from "../handoffs/state/workstreams.ts";
import { createContext } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import { openProjectContext, queueCommit } from "../transactions/write-context.ts";
import { automaticTaskLabels, countUsage } from "../usage/metering.ts";
import { runClient } from "./client-process.ts";
import type { LaunchReporter } from "./finish-launch.ts";
import { findFolderProblem, findProjectProblem } from "./open.ts";
import { runInWorkstream } from "./run.ts";
import type { ClientExit } from "./schemas.ts";

// `ams run` and `ams continue`.

export interface LaunchOptions {
  readonly client?: string;
  readonly args?: readonly string[];
  readonly fresh?: boolean;
  readonly yolo?: boolean;
}

export async function launchClient(
  { client, args = [], fresh, yolo }: LaunchOptions,
  context: Context,
): Promise<ClientExit> {
  const launcher = client ? getLauncher(client) : undefined;
  if (launcher) {
    const program = requireProgram(launcher);
    const { kind } = launcher.parseIntent(args);
    // A call that starts no chat, such as a login, runs outside the workstream.
    if (kind === "other") {
      const command = launcher.buildArguments(args, { flags: yolo ? launcher.yoloFlags(args) : [] });
      return runClient({ program, args: command, cwd: context.settings.workingFolder ?? process.cwd() });
    }
    if (kind === "chosen" && fresh)
      throw new AmsError(
        "INVALID_INPUT",
        "--fresh starts a new session, but the arguments choose one.",
        "Leave one out.",
      );
  }
  const projectContext = await openProjectContext(context);
  const reporter = createReporter(projectContext, context);
  try {
    return await runInWorkstream(
      projectContext,
      { launcher, args, fresh, yolo, signal: context.monitor.signal },
      reporter,
    );
  } finally {
    queueCommit(context, projectContext.store, "Hand work over within a workstream");
  }
}

function createReporter({ store, settings }: ProjectContext, context: Context): LaunchReporter {
  const { monitor } = context;
  return {
    say: (message) => monitor.say?.(message),
    ask: terminalPrompt(context),
    countDelivery({ agent, text, tokens, tokenizer }) {
      const usageContext = { scope: store.scope, settings, caller: { ...context.caller, agent }, monitor };
      const cost = { token_count: tokens, tokenizer, bytes: Buffer.byteLength(text) };
      countUsage(usageContext, { operation: "run", task: automaticTaskLabels.handoff }, cost);
    },
  };
}

/**
 * Returns undefined without a terminal: piped input belongs to the client, and a script that reads the output cannot
 * answer.
 */
export function terminalPrompt({ caller }: Context): LaunchReporter["ask"] {
  return process.stdin.isTTY && process.stdout.isTTY ? caller.person?.ask : undefined;
}

export async function launchLatest(options: LaunchOptions, context: Context): Promise<ClientExit> {
  const { workstreams, damaged } = listWorkstreams(context.settings.home);
  for (const folder of damaged) context.monitor.say?.(`Skipped ${folder}, which has a damaged record.`);
  for (const workstream of workstreams) {
    const problem = findResumeProblem(workstream, context);
    if (!problem) return launchClient(options, contextForFolder(workstream.folder, context));
    context.monitor.say?.(`Skipped ${workstream.folder}, which ${problem}.`);
  }
  throw new AmsError(
    "NOT_FOUND",
    "There is no workstream to go on with.",
    "Start one with `ams run CLIENT` or `ams show`.",
  );
}

/** Returns why a workstream cannot be resumed in its folder, if it cannot. */
export function findResumeProblem(workstream: Workstream, context: Context): string | undefined {
  try {
    const problem = findFolderProblem(workstream);
    if (problem) return problem;
    const { settings, scope } = contextForFolder(workstream.folder, context);
    return findProjectProblem(workstream, settings.checkout?.folder === workstream.folder ? scope.project : undefined);
  } catch (error) {
    return `cannot be used (${messageOf(error)})`;
  }
}

/** Creates the context that the command would have had if it had been run in `folder`. */
export function contextForFolder(folder: string, { caller, monitor, indexes, commits }: Context): Context {
  return createContext(loadSettings(process.env, folder), { ...caller, monitor, indexes, commits });
}
