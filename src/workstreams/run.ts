import { join } from "node:path";
import { findProgram, getLauncher, launchers, requireProgram } from "../agents/clients/launchers.ts";
import { deliveryFiles, type Launcher } from "../agents/launch/launcher.ts";
import { isSameChat } from "../handoffs/local-chats.ts";
import { LaunchFolder } from "../handoffs/state/launch-folder.ts";
import {
  identifyProcess,
  type Launch,
  type LinkedSession,
  saveWorkstream,
  type Workstream,
} from "../handoffs/state/workstreams.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { randomId } from "../platform/hash.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import { buildCatchUp, publishCatchUp, renderCatchUp, withdrawCatchUp } from "./catch-up.ts";
import { findLinkedSession, offerRecentSession } from "./choose-session.ts";
import { type ClientExit, runClient } from "./client-process.ts";
import { finishLaunch, type LaunchReporter, promptFingerprint } from "./finish-launch.ts";
import { folderIdentity, removeReplacedWorkstreams, withWorkstream } from "./open.ts";

export interface LaunchRequest {
  /** By default, the one that ran last. */
  readonly launcher?: Launcher;
  readonly args: readonly string[];
  readonly fresh?: boolean;
  readonly yolo?: boolean;
  /** Stops a launch whose client has not started yet. */
  readonly signal?: AbortSignal;
}

interface SessionChoice {
  readonly launcher: Launcher;
  readonly session_id?: string;
  readonly mode: "new" | "resumed" | "chosen";
}

/** Starts or resumes a client in the checkout's workstream, and returns when it has ended. */
export function runInWorkstream(
  projectContext: ProjectContext,
  request: LaunchRequest,
  audience: LaunchReporter,
): Promise<ClientExit> {
  return withWorkstream(projectContext, audience, async (workstream) => {
    const plan = await planOf(projectContext, workstream, request, audience);
    if (!workstream) await removeReplacedWorkstreams(projectContext);
    return start(projectContext, workstream?.members ?? [], plan, request, audience);
  });
}

async function planOf(
  projectContext: ProjectContext,
  workstream: Workstream | undefined,
  request: LaunchRequest,
  audience: LaunchReporter,
): Promise<SessionChoice> {
  const launcher = request.launcher ?? (workstream && getLauncher(workstream.lastAgent));
  const intent = launcher?.parseIntent(request.args);
  if (launcher && intent?.kind === "chosen") return { launcher, session_id: intent.id, mode: "chosen" };
  // Later on, an old session must not take the place of the workstream's newer history.
  const offered = launcher ? [launcher] : launchers.filter(findProgram);
  const adopted = workstream || request.fresh ? undefined : await offerRecentSession(projectContext, offered, audience);
  if (adopted) return { launcher: adopted.launcher, session_id: adopted.id, mode: "resumed" };
  if (!launcher)
    throw new AmsError(
      "NOT_FOUND",
      "This checkout has no workstream to go on with.",
      "Name a client: `ams run claude`.",
    );
  const linked = request.fresh
    ? undefined
    : await findLinkedSession(projectContext, launcher, workstream?.members ?? [], audience);
  if (linked) return { launcher, session_id: linked, mode: "resumed" };
  return { launcher, session_id: launcher.idFlag && crypto.randomUUID(), mode: "new" };
}

/** A session that a picker will choose is taken to be the client's linked one. */
function newsOf(
  projectContext: ProjectContext,
  members: readonly LinkedSession[],
  { launcher: { agent }, session_id, mode }: SessionChoice,
) {
  const likely = mode === "chosen" ? members.findLast((one) => one.agent === agent)?.session_id : undefined;
  const receiver = { agent, session_id: session_id ?? likely };
  return buildCatchUp(projectContext, members, receiver, members.find((one) => isSameChat(one, receiver))?.told ?? {});
}

async function start(
  projectContext: ProjectContext,
  members: LinkedSession[],
  plan: SessionChoice,
  request: LaunchRequest,
  audience: LaunchReporter,
): Promise<ClientExit> {
  const [{ launcher, session_id, mode }, { args }, { settings, checkout, project }] = [plan, request, projectContext];
  const [{ agent, idFlag }, program, id] = [launcher, requireProgram(launcher), randomId()];
  const cwd = (launcher.startsAtRoot ? undefined : settings.workingFolder) ?? checkout.folder;
  const [folder, isNewSession] = [new LaunchFolder(settings.home, id), mode === "new"];
  const news = await newsOf(projectContext, members, plan);
  const parcel = renderCatchUp(projectContext, news);
  const channel = launcher.handoffChannel?.({
    folder: folder.path,
    workingFolder: cwd,
    program,
    args,
    env: process.env,
    isNewSession,
    label: folder.label,
    handoffFile: parcel && join(folder.path, deliveryFiles.waiting),
  });
  const flags = [
    ...(isNewSession && idFlag && session_id ? [idFlag, session_id] : []),
    ...(request.yolo ? launcher.yoloFlags(args) : []),
    ...(channel?.flags ?? []),
  ];
  const command = launcher.buildArguments(args, { resume: mode === "resumed" ? session_id : undefined, flags });

  const launch: Launch = {
    ...{ id, agent, session_id, isNewSession, proof: channel?.proof, told: news.told },
    began: new Date().toISOString(),
    processes: [identifyProcess(process.pid)],
    fingerprints: channel ? [] : args.map(promptFingerprint),
    handoff: news.handoff && { id: news.handoff.id, date: news.handoff.date, project: news.handoff.project },
  };
  const workstream: Workstream = {
    ...{ folder: checkout.folder, ...folderIdentity(checkout.folder), project: { id: project.id, name: project.name } },
    ...{ lastRun: launch.began, lastAgent: agent, members, launch },
  };
  // Whatever goes wrong once the client runs, it is left running and its status is the command's.
  const report = (error: unknown) => audience.say(`The next \`ams run\` will finish this one: ${messageOf(error)}`);
  const afterwards = () => finishLaunch(projectContext, workstream, audience).then(() => {}, report);
  const onStart = (pid: number) => {
    launch.processes.push(identifyProcess(pid));
    try {
      saveWorkstream(settings.home, workstream);
    } catch (error) {
      report(error);
    }
  };

  saveWorkstream(settings.home, workstream);
  try {
    folder.write({ ...channel?.files, ...(channel && parcel && { [deliveryFiles.waiting]: parcel }) });
    await publishCatchUp(projectContext, launch, news);
    request.signal?.throwIfAborted();
  } catch (error) {
    await withdrawCatchUp(projectContext, launch);
    saveWorkstream(settings.home, { ...workstream, launch: undefined });
    folder.remove();
    throw error;
  }
  const from = news.handoff && `, with a hand-off${news.handoff.agent ? ` from ${news.handoff.agent}` : ""}`;
  const by = from && channel?.proof !== "courier" ? " for its hook or memory_begin_task" : "";
  const where = cwd === process.cwd() ? "" : ` in ${cwd}`;
  audience.say(`${isNewSession ? "Starting" : "Resuming"} ${launcher.title}${where}${from ?? ""}${by}.`);
  return folder.withHeartbeat(() =>
    runClient({ program, args: command, cwd, env: channel?.env }, { onStart, afterwards }),
  );
}
