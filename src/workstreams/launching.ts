import { launcherNamed, requireProgram } from "../agents/launching/launchers.ts";
import { loadSettings } from "../config/settings.ts";
import { createContext } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { openProjectContext } from "../transactions/open-project.ts";
import { reportWrite } from "../transactions/write-context.ts";
import { countUsage, unaskedTasks } from "../usage/metering.ts";
import { type Exit, runClient } from "./client-process.ts";
import { folderProblem, projectProblem } from "./identity.ts";
import { runInWorkstream } from "./run.ts";
import type { Audience } from "./settle.ts";
import { listWorkstreams, type Workstream } from "./store.ts";

export interface Wish {
  readonly client?: string;
  readonly args?: readonly string[];
  readonly fresh?: boolean;
  readonly yolo?: boolean;
}

export async function launch({ client, args = [], fresh, yolo }: Wish, context: Context): Promise<Exit> {
  const { monitor } = context;
  const launcher = client ? launcherNamed(client) : undefined;
  if (launcher) {
    const [program, { kind }] = [requireProgram(launcher), launcher.intentOf(args)];
    if (kind === "other") {
      const command = launcher.command(args, { flags: yolo ? launcher.yolo(args) : [] });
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
  const audience: Audience = {
    say: (message) => monitor.say?.(message),
    ask: askerOf(context),
    count({ agent, text, tokens, tokenizer }) {
      const metered = {
        scope: projectContext.store.scope,
        settings: projectContext.settings,
        caller: { ...context.caller, agent },
        monitor,
      };
      const cost = { token_count: tokens, tokenizer, bytes: Buffer.byteLength(text) };
      countUsage(metered, { operation: "run", task: unaskedTasks.handoff }, cost);
    },
  };
  try {
    return await runInWorkstream(projectContext, { launcher, args, fresh, yolo, signal: monitor.signal }, audience);
  } finally {
    reportWrite(context, projectContext.store, "Hand work over within a workstream");
  }
}

/** Input that is piped in is the client's, and a script that reads the output cannot answer. */
export function askerOf({ caller }: Context): Audience["ask"] {
  return process.stdin.isTTY && process.stdout.isTTY ? caller.person?.ask : undefined;
}

export async function launchLatest(wish: Wish, context: Context): Promise<Exit> {
  const { workstreams, damaged } = listWorkstreams(context.settings.home);
  for (const folder of damaged) context.monitor.say?.(`Skipped ${folder}, which has a damaged record.`);
  for (const workstream of workstreams) {
    const problem = problemOf(workstream, context);
    if (!problem) return launch(wish, contextIn(workstream.folder, context));
    context.monitor.say?.(`Skipped ${workstream.folder}, which ${problem}.`);
  }
  throw new AmsError(
    "NOT_FOUND",
    "There is no workstream to go on with.",
    "Start one with `ams run CLIENT` or `ams show`.",
  );
}

/** Why a workstream cannot be resumed where it ran. */
export function problemOf(workstream: Workstream, context: Context): string | undefined {
  try {
    const problem = folderProblem(workstream);
    if (problem) return problem;
    const { settings, scope } = contextIn(workstream.folder, context);
    return projectProblem(workstream, settings.checkout?.folder === workstream.folder ? scope.project : undefined);
  } catch (error) {
    return `cannot be used (${messageOf(error)})`;
  }
}

/** As if the command had been given there. */
export function contextIn(folder: string, { caller, monitor, indexes, onWrite }: Context): Context {
  return createContext(loadSettings(process.env, folder), { ...caller, monitor, indexes, onWrite });
}
