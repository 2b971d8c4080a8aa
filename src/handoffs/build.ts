import { uniq } from "es-toolkit";
import { screenText } from "../importing/chats/screen-turns.ts";
import { fingerprint } from "../platform/hash.ts";
import type { LockOptions } from "../platform/sqlite/lock.ts";
import {
  type Handoff,
  type HandoffContent,
  idOfHandoff,
  readHandoffs,
  writeHandoff,
} from "../store/records/handoffs.ts";
import { checkoutIdentityOf, type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import { Branches } from "./branches.ts";
import { isSameChat, type LocalChat, LocalChats } from "./local-chats.ts";
import { findClaim, listReceivedHandoffs } from "./state/claims.ts";
import { listIdleChats, readLiveChat, updateLiveChat } from "./state/live-chats.ts";
import { carryOver, continuesWork, noGoal, summarizeTurns } from "./summarize.ts";

const defaultQuietSeconds = 180;
/** A first import finds months of chats. An older one gets a hand-off only if an agent comes for it. */
export const recentChatMs = 24 * 3_600_000;
/** The first goal is carried down a whole chain, and `forget` finds it only by these. Front matter has a limit. */
const maxFollowed = 2000;

/** Where a chat stands now. Undefined if nothing of it is left. `stored` are the project's hand-offs. */
export function buildChatHandoff(
  projectContext: ProjectContext,
  chat: LocalChat,
  stored: readonly Handoff[],
): Handoff | undefined {
  const { agent, session_id, span } = chat;
  const turns = chat.turns();
  if (turns.length === 0) return undefined;
  const [id, own] = [idOfHandoff(chat), summarizeTurns(turns)];
  const received = withStoreState(projectContext.store, (state) => listReceivedHandoffs(state, chat, span));
  const before = stored.filter((one) => one.id !== id && received.includes(one.id) && continuesWork(own, one));
  const content = before.reduce(carryOver, own);
  return {
    ...{
      id,
      date: span.ended,
      project: projectContext.project.id,
      agent,
      session_id,
      ...checkoutIdentityOf(projectContext),
    },
    branch: branchToStore(projectContext, new Branches(projectContext.checkout).of(span)),
    follows: uniq(before.flatMap((one) => [one.id, ...one.follows])).slice(0, maxFollowed),
    ...content,
    goal: content.goal || noGoal,
  };
}

/** One that a person or an agent words. The same words on the same day are the same hand-off. */
export function buildManualHandoff(
  projectContext: ProjectContext,
  content: HandoffContent,
  about: Partial<Pick<Handoff, "agent" | "to" | "follows">> = {},
): Handoff {
  const [date, names] = [new Date().toISOString(), checkoutIdentityOf(projectContext)];
  const branch = branchToStore(projectContext, new Branches(projectContext.checkout).current);
  const id = `h-${fingerprint(JSON.stringify([content, about, names, branch, date.slice(0, 10)])).slice(0, 12)}`;
  return { id, date, project: projectContext.project.id, ...names, branch, follows: [], ...about, ...content };
}

function branchToStore({ store }: ProjectContext, branch: string | undefined): string | undefined {
  return branch && screenText(branch, store.scope.allowedSecrets).text;
}

export async function saveHandoffs({ store }: ProjectContext, handoffs: readonly Handoff[], waiting?: LockOptions) {
  if (handoffs.length === 0) return;
  const write = async () => {
    for (const handoff of handoffs) await writeHandoff(store, handoff);
  };
  await store.withLock("files", write, waiting);
  withStoreState(store, (state) => {
    for (const { agent, session_id, date } of handoffs)
      if (agent && session_id) updateLiveChat(state, { agent, session_id }, { handedOff: date });
  });
}

/** Writes those of the imported chats that have ended, compacted or gone quiet. Says in how long the next may be due. */
export async function writeDueHandoffs(projectContext: ProjectContext): Promise<number | undefined> {
  const { auto, quietSeconds = defaultQuietSeconds } = projectContext.settings.config.handoff ?? {};
  if (auto === false) return undefined;
  const resting = withStoreState(projectContext.store, listIdleChats);
  const isResting = (chat: LocalChat) => resting.some((one) => isSameChat(one, chat));
  const silenceOf = ({ span }: LocalChat) => Date.now() - Date.parse(span.ended);
  const recent = new LocalChats(projectContext).filter((chat) => silenceOf(chat) < recentChatMs || isResting(chat));
  const unwritten = withStoreState(projectContext.store, (state) =>
    recent.filter((chat) => readLiveChat(state, chat).handedOff !== chat.span.ended),
  );
  // One that an agent was given is unwritten if the memory was locked then, and the next in the chain needs it.
  const wasGiven = (chat: LocalChat) =>
    withStoreState(projectContext.store, (state) => findClaim(state, { id: idOfHandoff(chat), date: chat.span.ended }));
  const waitOf = (chat: LocalChat) => (isResting(chat) || wasGiven(chat) ? 0 : 1000 * quietSeconds - silenceOf(chat));
  const waits = unwritten.map(waitOf);
  // The oldest first, since a later one may follow it.
  for (const chat of unwritten.filter((_, index) => (waits[index] ?? 0) <= 0).reverse()) {
    const handoff = buildChatHandoff(
      projectContext,
      chat,
      readHandoffs(projectContext.store, projectContext.project.keys),
    );
    await saveHandoffs(projectContext, handoff ? [handoff] : []);
  }
  return waits.filter((ms) => ms > 0).sort((a, b) => a - b)[0];
}
