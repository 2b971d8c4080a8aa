import { uniq } from "es-toolkit";
import { type Brief, fitBrief, maxBriefTokens, renderBrief, wrapInjection } from "../handoffs/brief.ts";
import { buildManualHandoff, saveHandoffs } from "../handoffs/build.ts";
import { handoffVersionOf, isSameChat, LocalChats } from "../handoffs/local-chats.ts";
import { findOffer, type HandoffReceiver, knownUntil } from "../handoffs/offer.ts";
import { claimHandoffs, findClaim, releaseClaims } from "../handoffs/state/claims.ts";
import { addDeliveredInjection, type Injection } from "../handoffs/state/injections.ts";
import { updateLiveChat } from "../handoffs/state/live-chats.ts";
import type { Launch, LinkedSession, SeenChats } from "../handoffs/state/workstreams.ts";
import { combineContents, noGoal, summarizeTurns } from "../handoffs/summarize.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import { fileOfHandoff, type Handoff, type HandoffContent, pathOfHandoff } from "../store/records/handoffs.ts";
import type { ChatRef, Turn } from "../text/chat/turn.ts";
import { type ProjectContext, withStoreState } from "../transactions/project-context.ts";

// A catch-up is the hand-off that tells a launched session what the workstream's other sessions did meanwhile.

export interface CatchUp {
  /** The hand-off is addressed to the launched agent, and is not saved yet. Undefined if the session missed nothing. */
  readonly handoff?: Handoff;
  /** The ordinary hand-offs that the catch-up replaces. */
  readonly parts: readonly CatchUpPart[];
  /** What the session will have seen once it has the hand-off. */
  readonly seen: SeenChats;
}

type CatchUpPart = HandoffContent & Pick<Handoff, "id" | "date" | "agent" | "follows">;

const lockOptions = { timeoutMs: 5000 };

/** Collects the other sessions' turns that the receiver has not seen, and any other hand-off that is waiting. */
export async function buildCatchUp(
  projectContext: ProjectContext,
  sessions: readonly LinkedSession[],
  receiver: HandoffReceiver,
  seenBefore: SeenChats,
): Promise<CatchUp> {
  const chats = await new LocalChats(projectContext).readNewTurns();
  const isLinked = (chat: Partial<ChatRef>) => sessions.some((session) => isSameChat(session, chat));
  const seen = { ...seenBefore };
  const parts: CatchUpPart[] = [];
  for (const chat of chats.filter((chat) => isLinked(chat) && !isSameChat(chat, receiver))) {
    const version = handoffVersionOf(chat);
    if (seenBefore[version.id]?.ended === version.date) continue;
    const turns = chat.turns();
    seen[version.id] = { ended: version.date, turns: turns.length };
    // The receiver may have been opened without `ams run`, and have got this hand-off from its hook.
    const claim = withStoreState(projectContext.store, (state) => findClaim(state, version));
    const newTurns = claim && isSameChat(claim, receiver) ? [] : turnsAfter(turns, seenBefore[version.id]);
    if (newTurns.length === 0) continue;
    const content = summarizeTurns(newTurns);
    const goal = content.goal || summarizeTurns(turns).goal;
    parts.push({ ...version, ...content, goal, agent: chat.agent, follows: [] });
  }
  const waiting = await findWaitingHandoffs(projectContext, chats, receiver);
  parts.push(...waiting.filter((handoff) => handoff.to === undefined && !isLinked(handoff)));
  if (parts.length === 0) return { parts, seen };

  parts.sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
  const agent = uniq(parts.flatMap(({ agent }) => agent ?? [])).join(", ") || undefined;
  const follows = uniq(parts.flatMap(({ id, follows }) => [id, ...follows]));
  const handoff = buildManualHandoff(projectContext, mergeParts(parts), { agent, to: receiver.agent, follows });
  return { parts, seen, handoff };
}

async function findWaitingHandoffs(
  projectContext: ProjectContext,
  chats: LocalChats,
  receiver: HandoffReceiver,
): Promise<readonly Handoff[]> {
  if (projectContext.settings.config.handoff?.auto === false) return [];
  const ownChat = chats.find((chat) => isSameChat(chat, receiver));
  const offer = await findOffer(projectContext, chats, { ...receiver, since: knownUntil(ownChat, "resume") });
  return offer?.parts ?? [];
}

/** Goes by time where the client records it, because forgetting a turn shifts the positions. */
function turnsAfter(turns: readonly Turn[], seen: SeenChats[string] | undefined): readonly Turn[] {
  if (!seen) return turns;
  return turns.filter(({ at }, position) => (at ? Date.parse(at) > Date.parse(seen.ended) : position >= seen.turns));
}

/** Each entry names the agent that did the work. Only the last part's next steps still stand. */
function mergeParts(parts: readonly CatchUpPart[]): HandoffContent {
  const labelledParts = parts.map((part, position) => {
    const label = (entry: string) => (part.agent && parts.length > 1 ? `${part.agent}: ${entry}` : entry);
    const done = part.done.map(label);
    const goal = part.goal || noGoal;
    if (position === parts.length - 1) return { ...part, done, goal };
    return { ...part, done, earlier: [...part.earlier, label(shorten(goal, 300))], next_steps: [] };
  });
  return combineContents(labelledParts);
}

/** The text has the date of the work that it describes, so that old work shows its age. */
export function renderCatchUp({ settings }: ProjectContext, { handoff, parts }: CatchUp): string | undefined {
  if (!handoff) return undefined;
  const render = (brief: Brief) => wrapInjection(renderBrief(brief), settings.tokenizer);
  const fullBrief = { handoff: { ...handoff, date: parts.at(-1)?.date ?? handoff.date }, pinned: [] };
  const brief = fitBrief(fullBrief, (candidate) => render(candidate).tokens <= maxBriefTokens);
  return brief && render(brief).text;
}

/**
 * Saves the catch-up. If the launch's delivery script carries it, it is claimed at once, so that no hook repeats it.
 * Otherwise it stays open for the session's hook or tool call.
 */
export async function publishCatchUp(
  projectContext: ProjectContext,
  launch: Launch,
  { handoff, parts }: CatchUp,
): Promise<void> {
  if (!handoff) return;
  const { store } = projectContext;
  const { agent, session_id, id } = launch;
  withStoreState(store, (state) => {
    if (launch.proof === "courier") {
      for (const part of [handoff, ...parts]) claimHandoffs(state, [part], { agent, session_id, injection: id });
    } else if (session_id && !launch.isNewSession) {
      // The hooks would skip a session that got its brief in an earlier run.
      updateLiveChat(state, { agent, session_id }, { origin: "resume", greeting: undefined, hasEnded: false });
    }
  });
  if (!store.scope.policy.refusal) await saveHandoffs(projectContext, [handoff], lockOptions);
}

export async function withdrawCatchUp({ store }: ProjectContext, { id, handoff }: Launch): Promise<void> {
  withStoreState(store, (state) => releaseClaims(state, { injection: id }));
  const file = handoff && fileOfHandoff(store, handoff);
  if (file && store.has(file)) await store.withLock("files", async () => store.remove(file), lockOptions);
}

/**
 * Records a delivered catch-up for `ams recalls`. Returns the injection to count, or undefined if it was recorded
 * before.
 */
export function recordDelivery(
  { store, settings }: ProjectContext,
  { id, began, handoff }: Launch,
  receiver: ChatRef,
  text: string,
): Injection | undefined {
  if (!handoff) return undefined;
  const tokens = Number(/mem:(\d+) tkns\n[^\n]*$/.exec(text)?.[1]);
  const title = shorten(/^Goal: (.*)/m.exec(text)?.[1] ?? "", 80);
  const items = [{ id: handoff.id, path: pathOfHandoff(handoff), title, why: "the workstream went on meanwhile" }];
  const injection: Injection = {
    id,
    ...receiver,
    at: began,
    project: handoff.project,
    text,
    tokens,
    tokenizer: settings.tokenizer,
    items,
    moment: "start",
  };
  return withStoreState(store, (state) => {
    claimHandoffs(state, [handoff], receiver);
    return addDeliveredInjection(state, injection);
  });
}
