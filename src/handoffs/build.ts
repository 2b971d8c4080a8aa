import { uniq } from "es-toolkit";
import { screenText } from "../importing/chats/screen-turns.ts";
import { fingerprint } from "../platform/hash.ts";
import type { LockOptions } from "../platform/sqlite/lock.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import {
  type Handoff,
  type HandoffContent,
  idOfHandoff,
  readHandoffs,
  writeHandoff,
} from "../store/records/handoffs.ts";
import { checkoutIdentityOf, type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import { Branches } from "./branches.ts";
import { handoffVersionOf, idleMsOf, isSameChat, type LocalChat, LocalChats } from "./local-chats.ts";
import { findClaim, listReceivedHandoffs } from "./state/claims.ts";
import { listIdleChats, readLiveChat, updateLiveChat } from "./state/live-chats.ts";
import { carryOver, continuesWork, noGoal, summarizeTurns } from "./summarize.ts";

// Builds and saves hand-offs, either from a chat's turns or from what a person or an agent wrote.

const defaultQuietSeconds = 180;
/** A first import finds months of chats. A chat older than this gets a hand-off only when an agent asks for it. */
export const recentChatMs = 24 * 3_600_000;
/**
 * A goal is carried down a whole chain of hand-offs, and `forget` finds the copies by `follows`. Front matter has a
 * size limit.
 */
const maxFollowed = 2000;

/**
 * Summarizes where a chat stands now. Returns undefined if the chat has no turns left. `stored` holds the project's
 * hand-offs.
 */
export function buildChatHandoff(
  projectContext: ProjectContext,
  chat: LocalChat,
  stored: readonly Handoff[],
): Handoff | undefined {
  const { store, project, checkout } = projectContext;
  const { agent, session_id, span } = chat;
  const turns = chat.turns();
  if (turns.length === 0) return undefined;
  const id = idOfHandoff(chat);
  const summary = summarizeTurns(turns);
  const receivedIds = withStoreState(store, (state) => listReceivedHandoffs(state, chat, span));
  const predecessors = stored.filter(
    (handoff) => handoff.id !== id && receivedIds.includes(handoff.id) && continuesWork(summary, handoff),
  );
  const content = predecessors.reduce(carryOver, summary);
  return {
    id,
    date: span.ended,
    project: project.id,
    agent,
    session_id,
    ...checkoutIdentityOf(projectContext),
    branch: screenBranch(store, new Branches(checkout).atEndOf(span)),
    follows: uniq(predecessors.flatMap((handoff) => [handoff.id, ...handoff.follows])).slice(0, maxFollowed),
    ...content,
    goal: content.goal || noGoal,
  };
}

/** Builds a hand-off that a person or an agent wrote. The same words on the same day get the same id. */
export function buildManualHandoff(
  projectContext: ProjectContext,
  content: HandoffContent,
  fields: Partial<Pick<Handoff, "agent" | "to" | "follows">> = {},
): Handoff {
  const { store, project, checkout } = projectContext;
  const date = new Date().toISOString();
  const identity = checkoutIdentityOf(projectContext);
  const branch = screenBranch(store, new Branches(checkout).current);
  const id = `h-${fingerprint(JSON.stringify([content, fields, identity, branch, date.slice(0, 10)])).slice(0, 12)}`;
  return { id, date, project: project.id, ...identity, branch, follows: [], ...fields, ...content };
}

function screenBranch(store: MemoryStore, branch: string | undefined): string | undefined {
  return branch && screenText(branch, store.scope.allowedSecrets).text;
}

export async function saveHandoffs({ store }: ProjectContext, handoffs: readonly Handoff[], lockOptions?: LockOptions) {
  if (handoffs.length === 0) return;
  const write = async () => {
    for (const handoff of handoffs) await writeHandoff(store, handoff);
  };
  await store.withLock("files", write, lockOptions);
  withStoreState(store, (state) => {
    for (const { agent, session_id, date } of handoffs)
      if (agent && session_id) updateLiveChat(state, { agent, session_id }, { handedOff: date });
  });
}

/**
 * Writes the hand-offs of the imported chats that have ended, compacted or gone quiet.
 * Returns the milliseconds until the next hand-off may be due.
 */
export async function writeDueHandoffs(projectContext: ProjectContext): Promise<number | undefined> {
  const { store, settings, project } = projectContext;
  const { auto, quietSeconds = defaultQuietSeconds } = settings.config.handoff ?? {};
  if (auto === false) return undefined;
  const idleChats = withStoreState(store, listIdleChats);
  const isIdle = (chat: LocalChat) => idleChats.some((idle) => isSameChat(idle, chat));
  const recent = new LocalChats(projectContext).filter((chat) => idleMsOf(chat) < recentChatMs || isIdle(chat));

  const unwritten = withStoreState(store, (state) =>
    recent
      .filter((chat) => readLiveChat(state, chat).handedOff !== chat.span.ended)
      .map((chat) => {
        // A claimed hand-off is unwritten if the store was locked at the time, and the next hand-off in the chain needs
        // it.
        const isDueNow = isIdle(chat) || findClaim(state, handoffVersionOf(chat));
        return { chat, dueInMs: isDueNow ? 0 : 1000 * quietSeconds - idleMsOf(chat) };
      }),
  );
  // The oldest is written first, because a later hand-off may follow it.
  for (const { chat } of unwritten.filter(({ dueInMs }) => dueInMs <= 0).reverse()) {
    const handoff = buildChatHandoff(projectContext, chat, readHandoffs(store, project.keys));
    if (handoff) await saveHandoffs(projectContext, [handoff]);
  }
  const delaysMs = unwritten.map(({ dueInMs }) => dueInMs).filter((ms) => ms > 0);
  return delaysMs.length > 0 ? Math.min(...delaysMs) : undefined;
}
