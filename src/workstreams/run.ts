import { join } from "node:path";
import { requireProgram } from "../agents/clients/launchers.ts";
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
import { messageOf } from "../platform/errors.ts";
import { randomId } from "../platform/hash.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import { buildCatchUp, type CatchUp, publishCatchUp, renderCatchUp, withdrawCatchUp } from "./catch-up.ts";
import { chooseSession, type LaunchRequest, type SessionChoice } from "./choose-session.ts";
import { type ClientCommand, runClient } from "./client-process.ts";
import { finishLaunch, type LaunchReporter, promptFingerprint } from "./finish-launch.ts";
import { folderIdentity, removeReplacedWorkstreams, withWorkstream } from "./open.ts";
import type { ClientExit } from "./schemas.ts";

// A workstream is the series of agent sessions that `ams run` has launched in one checkout.

/** Everything about a launch that is worked out before anything is written. */
interface PreparedLaunch {
  readonly launcher: Launcher;
  readonly launch: Launch;
  readonly catchUp: CatchUp;
  readonly folder: LaunchFolder;
  /** The files to write into the launch's folder. */
  readonly files: Readonly<Record<string, string>>;
  readonly command: ClientCommand;
}

/** Starts or resumes a client in the checkout's workstream, and returns when the client has ended. */
export function runInWorkstream(
  projectContext: ProjectContext,
  request: LaunchRequest,
  reporter: LaunchReporter,
): Promise<ClientExit> {
  return withWorkstream(projectContext, reporter, async (previous) => {
    const choice = await chooseSession(projectContext, previous, request, reporter);
    if (!previous) await removeReplacedWorkstreams(projectContext);
    const sessions = previous?.members ?? [];
    const prepared = await prepareLaunch(projectContext, sessions, choice, request);
    const workstream = await recordLaunch(projectContext, sessions, prepared, request.signal);
    reporter.say(describeLaunch(prepared));
    return runAndFinish(projectContext, workstream, prepared, reporter);
  });
}

async function prepareLaunch(
  projectContext: ProjectContext,
  sessions: readonly LinkedSession[],
  choice: SessionChoice,
  { args, yolo }: LaunchRequest,
): Promise<PreparedLaunch> {
  const { settings, checkout } = projectContext;
  const { launcher, session_id, mode } = choice;
  const { agent, idFlag } = launcher;
  const program = requireProgram(launcher);
  const id = randomId();
  const isNewSession = mode === "new";
  const cwd = (launcher.startsAtRoot ? undefined : settings.workingFolder) ?? checkout.folder;
  const folder = new LaunchFolder(settings.home, id);

  const catchUp = await buildCatchUpFor(projectContext, sessions, choice);
  const catchUpText = renderCatchUp(projectContext, catchUp);
  const channel = launcher.handoffChannel?.({
    folder: folder.path,
    workingFolder: cwd,
    program,
    args,
    env: process.env,
    isNewSession,
    label: folder.label,
    handoffFile: catchUpText && join(folder.path, deliveryFiles.waiting),
  });
  const files = { ...channel?.files, ...(channel && catchUpText && { [deliveryFiles.waiting]: catchUpText }) };

  const flags = [
    ...(isNewSession && idFlag && session_id ? [idFlag, session_id] : []),
    ...(yolo ? launcher.yoloFlags(args) : []),
    ...(channel?.flags ?? []),
  ];
  const clientArgs = launcher.buildArguments(args, { resume: mode === "resumed" ? session_id : undefined, flags });

  const { handoff } = catchUp;
  const launch: Launch = {
    id,
    agent,
    session_id,
    isNewSession,
    proof: channel?.proof,
    told: catchUp.seen,
    began: new Date().toISOString(),
    processes: [identifyProcess(process.pid)],
    fingerprints: channel ? [] : args.map(promptFingerprint),
    handoff: handoff && { id: handoff.id, date: handoff.date, project: handoff.project },
  };
  return { launcher, launch, catchUp, folder, files, command: { program, args: clientArgs, cwd, env: channel?.env } };
}

/** If the client's own picker will choose the session, the catch-up assumes the client's linked session. */
function buildCatchUpFor(
  projectContext: ProjectContext,
  sessions: readonly LinkedSession[],
  { launcher: { agent }, session_id, mode }: SessionChoice,
): Promise<CatchUp> {
  const linkedId = mode === "chosen" ? sessions.findLast((session) => session.agent === agent)?.session_id : undefined;
  const receiver = { agent, session_id: session_id ?? linkedId };
  const seen = sessions.find((session) => isSameChat(session, receiver))?.told ?? {};
  return buildCatchUp(projectContext, sessions, receiver, seen);
}

/** Saves the workstream, the launch's files and its catch-up. On failure, the launch is taken back. */
async function recordLaunch(
  projectContext: ProjectContext,
  sessions: LinkedSession[],
  { launch, catchUp, folder, files }: PreparedLaunch,
  signal: AbortSignal | undefined,
): Promise<Workstream> {
  const { settings, checkout, project } = projectContext;
  const workstream: Workstream = {
    folder: checkout.folder,
    ...folderIdentity(checkout.folder),
    project: { id: project.id, name: project.name },
    lastRun: launch.began,
    lastAgent: launch.agent,
    members: sessions,
    launch,
  };
  saveWorkstream(settings.home, workstream);
  try {
    folder.write(files);
    await publishCatchUp(projectContext, launch, catchUp);
    signal?.throwIfAborted();
    return workstream;
  } catch (error) {
    await withdrawCatchUp(projectContext, launch);
    saveWorkstream(settings.home, { ...workstream, launch: undefined });
    folder.remove();
    throw error;
  }
}

function describeLaunch({ launcher, launch, catchUp: { handoff }, command: { cwd } }: PreparedLaunch): string {
  const place = cwd === process.cwd() ? "" : ` in ${cwd}`;
  const action = `${launch.isNewSession ? "Starting" : "Resuming"} ${launcher.title}${place}`;
  if (!handoff) return `${action}.`;
  const source = handoff.agent ? ` from ${handoff.agent}` : "";
  const route = launch.proof === "courier" ? "" : " for its hook or memory_begin_task";
  return `${action}, with a hand-off${source}${route}.`;
}

/**
 * Once the client runs, an error of AMS's own is only reported: the client keeps running, and gives the exit status.
 */
function runAndFinish(
  projectContext: ProjectContext,
  workstream: Workstream,
  { launch, folder, command }: PreparedLaunch,
  reporter: LaunchReporter,
): Promise<ClientExit> {
  const report = (error: unknown) => reporter.say(`The next \`ams run\` will finish this one: ${messageOf(error)}`);
  const onStart = (pid: number) => {
    launch.processes.push(identifyProcess(pid));
    try {
      saveWorkstream(projectContext.settings.home, workstream);
    } catch (error) {
      report(error);
    }
  };
  const onExit = () => finishLaunch(projectContext, workstream, reporter).then(() => {}, report);
  return folder.withHeartbeat(() => runClient(command, { onStart, onExit }));
}
