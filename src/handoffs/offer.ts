import type { SessionOrigin } from "../agents/hooks/dialect.ts";
import { isRunning } from "../platform/process.ts";
import { type Handoff, newestFirst, readHandoffs } from "../store/records/handoffs.ts";
import type { ChatRef } from "../text/chat/turn.ts";
import { checkoutIdentityOf, type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import { Branches, isSameBranch } from "./branches.ts";
import { buildChatHandoff, saveHandoffs } from "./build.ts";
import { handoffVersionOf, isSameChat, type LocalChat, type LocalChats } from "./local-chats.ts";
import { findClaim, releaseClaims } from "./state/claims.ts";
import { retractUndelivered } from "./state/injections.ts";
import { readLiveChat } from "./state/live-chats.ts";
import { isAlive, readLaunch } from "./state/workstreams.ts";
import { combineContents } from "./summarize.ts";

// Chooses the hand-off that the next agent in a checkout is offered.

/** The agent or chat that would receive a hand-off. */
export interface HandoffReceiver extends Partial<ChatRef> {
  /** The receiver already knows what happened before this instant. */
  readonly since?: string;
}

export interface HandoffOffer {
  readonly handoff: Handoff;
  /** The hand-offs that were combined into `handoff`. These are what the receiver claims. */
  readonly parts: readonly Handoff[];
  /** A warning that the hand-off's chat may not have stopped at all. */
  readonly caution?: string;
}

/**
 * A chat counts as active for this long after its last turn. An agent writes to its transcript before every tool call.
 */
export const activeChatMs = 120_000;
/** A chat that has run for this long needs nothing from before its own last turn. */
const establishedChatMs = 10 * 60_000;
/** The `machine` of a hand-off that was written on a team server, which knows no branch. */
export const serverMachine = "server";

/**
 * Offers the newest chat's hand-off and the newest hand-written hand-off of this checkout and branch, unless they are
 * claimed. An older hand-off is never offered in their place, because the work has moved on.
 */
export async function findOffer(
  projectContext: ProjectContext,
  chats: LocalChats,
  receiver: HandoffReceiver,
): Promise<HandoffOffer | undefined> {
  const { store, project, checkout } = projectContext;
  const branches = new Branches(checkout);
  const stored = excludeLaunchHandoff(projectContext, readHandoffs(store, project.keys), chats, receiver);
  const applicable = stored.filter(
    (handoff) => appliesToCheckout(projectContext, branches.current, handoff) && !isSameChat(handoff, receiver),
  );
  const newestManual = applicable.find(
    ({ session_id, to }) => session_id === undefined && (to ?? receiver.agent) === receiver.agent,
  );
  const newestFromChat = applicable.find(({ session_id }) => session_id !== undefined);
  const newestChat = chats.find(
    (chat) => !isSameChat(chat, receiver) && isSameBranch(branches.atEndOf(chat.span), branches.current),
  );
  // A chat that has gone on since the newest stored hand-off gets a fresh hand-off.
  const chatToSummarize = newestChat && (newestFromChat?.date ?? "") < newestChat.span.ended ? newestChat : undefined;
  const chatVersion = chatToSummarize ? handoffVersionOf(chatToSummarize) : newestFromChat;

  const { isChatOpen, isManualOpen } = withStoreState(store, (state) => {
    retractUndelivered(state);
    // Claims stay on their own machine, but a hand-off that follows another shows that the other was taken.
    const isFollowed = ({ id }: Handoff) => stored.some(({ follows }) => follows.includes(id));
    return {
      isChatOpen: chatVersion && !findClaim(state, chatVersion) && chatVersion.date > (receiver.since ?? ""),
      isManualOpen: newestManual && !findClaim(state, newestManual) && !isFollowed(newestManual),
    };
  });
  let fromChat: Handoff | undefined;
  if (isChatOpen)
    fromChat = chatToSummarize ? await buildAndSave(projectContext, chatToSummarize, stored) : newestFromChat;

  const parts = [fromChat, isManualOpen ? newestManual : undefined].filter((part) => part !== undefined);
  const handoff = combineParts(parts);
  return handoff && { parts, handoff, caution: fromChat && warnIfStillOpen(projectContext, fromChat) };
}

async function buildAndSave(projectContext: ProjectContext, chat: LocalChat, stored: readonly Handoff[]) {
  const handoff = buildChatHandoff(projectContext, chat, stored);
  const { policy, repository } = projectContext.store.scope;
  // The agent must not wait for the lock. If the write fails, the daemon writes the hand-off later.
  if (handoff && (policy.file || repository.server))
    await saveHandoffs(projectContext, [handoff], { timeoutMs: 0 }).catch(() => {});
  return handoff;
}

/** The last part gives the id and the goal. */
function combineParts(parts: readonly Handoff[]): Handoff | undefined {
  const main = parts.at(-1);
  // A hand-off that is addressed to this agent already includes the latest chat.
  if (!main || main.to) return main;
  return { ...main, ...combineContents(parts), date: parts.toSorted(newestFirst)[0]?.date ?? "" };
}

/**
 * A client that is still open may be working, or may have hit a limit and be waiting for its user to go on elsewhere.
 */
function warnIfStillOpen({ store }: ProjectContext, { agent, session_id, date }: Handoff): string | undefined {
  if (!agent || !session_id || Date.now() - Date.parse(date) > activeChatMs) return undefined;
  const { clientPid, hasEnded } = withStoreState(store, (state) => readLiveChat(state, { agent, session_id }));
  if (clientPid === undefined || hasEnded || !isRunning(clientPid)) return undefined;
  return `That ${agent} chat is still open, and may be working here now. Take over its task only if the user asks you to.`;
}

/** Returns the instant before which a resumed or long-running chat needs no hand-off. */
export function knownUntil(chat: LocalChat | undefined, origin?: SessionOrigin): string | undefined {
  if (!chat) return undefined;
  const { began, ended } = chat.span;
  return origin === "resume" || Date.parse(ended) - Date.parse(began) > establishedChatMs ? ended : undefined;
}

/** A hand-off from another machine applies to this checkout too, but only on exactly the same branch. */
export function appliesToCheckout(
  projectContext: ProjectContext,
  branch: string | undefined,
  handoff: Handoff,
): boolean {
  const { machine, checkout } = checkoutIdentityOf(projectContext);
  if (handoff.machine === serverMachine) return true;
  if (handoff.machine !== machine) return handoff.branch === branch && handoff.to === undefined;
  return handoff.checkout === checkout && isSameBranch(handoff.branch, branch);
}

/**
 * The hand-off of an `ams run` launch is only for that launch's session, and only while the launch runs.
 * A killed launch could not withdraw its hand-off, so the hand-off is left out here.
 */
function excludeLaunchHandoff(
  projectContext: ProjectContext,
  stored: Handoff[],
  chats: LocalChats,
  receiver: Partial<ChatRef>,
): Handoff[] {
  const launch = stored.some(({ to }) => to !== undefined) ? readLaunch(projectContext) : undefined;
  if (!launch?.handoff) return stored;
  const isActive = launch.processes.some(isAlive);
  const isOtherSession = receiver.session_id && launch.session_id && receiver.session_id !== launch.session_id;
  if (isActive && !isOtherSession) return stored;
  // A launch that was killed before its first turn must not keep the hand-offs that it claimed.
  if (!isActive && !chats.find(({ agent, span }) => agent === launch.agent && span.ended > launch.began))
    withStoreState(projectContext.store, (state) => releaseClaims(state, { injection: launch.id }));
  return stored.filter(({ id }) => id !== launch.handoff?.id);
}
