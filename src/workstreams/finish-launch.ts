import { readFileSync } from "node:fs";
import { getLauncher } from "../agents/clients/launchers.ts";
import type { Launcher } from "../agents/launch/launcher.ts";
import { isSameChat } from "../handoffs/local-chats.ts";
import { findClaim } from "../handoffs/state/claims.ts";
import type { Injection } from "../handoffs/state/injections.ts";
import { LaunchFolder } from "../handoffs/state/launch-folder.ts";
import { type Launch, type LinkedSession, saveWorkstream, type Workstream } from "../handoffs/state/workstreams.ts";
import { quoteForShell } from "../platform/fs/paths.ts";
import { fingerprint } from "../platform/hash.ts";
import { type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import { recordDelivery, withdrawCatchUp } from "./catch-up.ts";
import { type NativeSession, NativeSessions } from "./native-sessions.ts";

/** How a launch talks to the user and counts its usage. */
export interface LaunchReporter {
  say(message: string): void;
  /** Set if a person can answer. */
  readonly ask?: (question: string) => Promise<string | undefined>;
  countDelivery(injection: Injection): void;
}

interface LaunchSessions {
  /** The sessions that the launch worked in. The session that it ended in is last. */
  readonly ids: readonly string[];
  /** Set if several sessions might be the launch's own, and nothing tells which. */
  readonly ambiguousIds?: readonly string[];
  /** The session's start time is the only evidence for it. */
  readonly isGuessedByTime?: boolean;
  /** The session whose transcript holds the launch's hand-off. */
  readonly handoffReader?: string;
}

const maxLinkedSessions = 30;

/**
 * After the client has ended, links its sessions to the workstream, and counts or withdraws its catch-up. Safe to
 * repeat.
 */
export async function finishLaunch(
  projectContext: ProjectContext,
  { launch, ...workstream }: Workstream,
  reporter: LaunchReporter,
): Promise<Workstream> {
  if (!launch) return workstream;
  const { home } = projectContext.settings;
  const { agent } = launch;
  const launcher = getLauncher(agent);
  const folder = new LaunchFolder(home, launch.id);
  const sessions = await identifySessions(launch, folder, new NativeSessions(projectContext, launcher));
  reportUncertainty(launcher, launch, sessions, reporter);

  const { receiver, isFromFolder } = findReceiver(projectContext, launch, folder, sessions);
  if (receiver) {
    const text = isFromFolder && (folder.read("delivered") ?? folder.read("waiting"));
    const injection = text && recordDelivery(projectContext, launch, { agent, session_id: receiver }, text);
    if (injection) reporter.countDelivery(injection);
  } else {
    await withdrawCatchUp(projectContext, launch);
    if (sessions.ids.length > 0) reporter.say(`${launcher.title} did not take its hand-off. Its next run gets it.`);
  }

  const finished = { ...workstream, members: linkSessions(workstream.members, launch, sessions.ids, receiver) };
  saveWorkstream(home, finished);
  folder.remove();
  return finished;
}

function reportUncertainty(
  launcher: Launcher,
  { agent, isNewSession }: Launch,
  { ids, ambiguousIds, isGuessedByTime }: LaunchSessions,
  { say }: LaunchReporter,
): void {
  if (ambiguousIds) {
    const command = launcher.buildArguments([], { resume: "ID", flags: [] }).map(quoteForShell).join(" ");
    say(
      `Several ${launcher.title} sessions ran here at once (${ambiguousIds.join(", ")}), so none was linked. ` +
        `Link yours with \`ams run ${agent} ${command}\`.`,
    );
  }
  if (isGuessedByTime && isNewSession)
    say(
      `Linked ${launcher.title} session ${ids[0]}, the only one that began here meanwhile. ` +
        `If it is not yours, use \`ams run ${agent} --fresh\`.`,
    );
}

/**
 * Finds the session that received the catch-up. `isFromFolder` means that the text came from the launch's folder and
 * has not been counted yet. A hook or a tool call counts what it delivers.
 */
function findReceiver(
  projectContext: ProjectContext,
  { handoff, proof }: Launch,
  folder: LaunchFolder,
  { ids, handoffReader }: LaunchSessions,
): { receiver?: string; isFromFolder?: boolean } {
  if (!handoff) return { receiver: ids[0] };
  if (proof === "courier") {
    const firstLogged = ids.find((id) => folder.read("sessions")?.startsWith(id));
    return folder.read("delivered") === undefined ? {} : { receiver: firstLogged, isFromFolder: true };
  }
  const claim = withStoreState(projectContext.store, (state) => findClaim(state, handoff));
  const receiver = claim && ids.find((id) => id === (claim.session_id ?? id));
  return receiver ? { receiver } : { receiver: handoffReader, isFromFolder: true };
}

/** Moves the launch's sessions to the end of the list. Beyond the limit, only each agent's last session is kept. */
function linkSessions(
  previous: readonly LinkedSession[],
  { agent, told: seenInCatchUp }: Launch,
  ids: readonly string[],
  receiver: string | undefined,
): LinkedSession[] {
  const linked = ids.map((session_id) => {
    const seenBefore = previous.find((session) => isSameChat(session, { agent, session_id }))?.told ?? {};
    return { agent, session_id, told: session_id === receiver ? { ...seenBefore, ...seenInCatchUp } : seenBefore };
  });
  const others = previous.filter((session) => !linked.some((relinked) => isSameChat(session, relinked)));
  const sessions = [...others, ...linked];
  const isLastOfAgent = (session: LinkedSession) =>
    session === sessions.findLast(({ agent }) => agent === session.agent);
  return sessions.filter((session, index) => index >= sessions.length - maxLinkedSessions || isLastOfAgent(session));
}

/** The quotes are removed because `opencode run` stores a prompt inside quotes. */
export const promptFingerprint = (prompt: string) => fingerprint(prompt.trim().replace(/^"(.*)"$/s, "$1")).slice(0, 12);

/** Works out which sessions were the launch's own, from the best evidence that its client leaves. */
async function identifySessions(
  launch: Launch,
  folder: LaunchFolder,
  sessions: NativeSessions,
): Promise<LaunchSessions> {
  const log = (folder.read("sessions") ?? "").split("\n").filter(Boolean);
  const loggedIds = log.filter((id, index) => log.lastIndexOf(id) === index);
  // Most launches are finished without reading a transcript. An unreadable transcript is reported when it is resumed.
  const onlyId = loggedIds.length > 1 ? undefined : (loggedIds[0] ?? launch.session_id);
  if (onlyId && (await sessions.has(onlyId).catch(() => true))) return { ids: [onlyId] };

  const active: NativeSession[] = [];
  for await (const session of sessions.activeSince(Date.parse(launch.began))) active.push(session);
  // The delivery script also logs subagents, and sessions in other folders.
  if (launch.proof === "courier") return { ids: loggedIds.filter((id) => active.some((session) => session.id === id)) };
  if (launch.proof === "transcript") return identifyByLabel(launch, folder, active);
  // A session whose id AMS assigned would have been found above.
  if (launch.session_id && launch.isNewSession) return { ids: [] };
  return identifyByPromptAndTime(launch, folder, active);
}

function identifyByLabel({ handoff }: Launch, folder: LaunchFolder, active: NativeSession[]): LaunchSessions {
  const contains = (text: string) => (session: NativeSession) => readFileSync(session.source.path).includes(text);
  const ids = active
    .filter(contains(folder.label))
    .map(({ id }) => id)
    .reverse();
  const labelled = active.filter(({ id }) => ids.includes(id));
  return { ids, handoffReader: handoff && labelled.findLast(contains(`Hand-off ${handoff.id}`))?.id };
}

function identifyByPromptAndTime(launch: Launch, folder: LaunchFolder, active: NativeSession[]): LaunchSessions {
  const possible = active.filter(({ began }) => !launch.isNewSession || began >= Date.parse(launch.began));
  const withPrompt = possible.filter(({ prompts }) =>
    prompts.some((prompt) => launch.fingerprints.includes(promptFingerprint(prompt))),
  );
  const beganDuringLaunch = ({ began }: NativeSession) => began <= folder.aliveUntil;
  const byEvidence = [withPrompt.filter(beganDuringLaunch), withPrompt, possible.filter(beganDuringLaunch)];
  const likeliest = byEvidence.find((group) => group.length > 0) ?? [];
  const ids = [...new Set(likeliest.map(({ id }) => id))];
  if (ids.length > 1) return { ids: [], ambiguousIds: ids };
  return { ids, isGuessedByTime: ids.length > 0 && withPrompt.length === 0 };
}
