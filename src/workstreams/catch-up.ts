import { uniq } from "es-toolkit";
import { type Brief, fitBrief, maxBriefTokens, renderBrief, wrapInjection } from "../handoffs/brief.ts";
import { buildManualHandoff, saveHandoffs } from "../handoffs/build.ts";
import { isSameChat, type LocalChat, LocalChats } from "../handoffs/local-chats.ts";
import { findOffer, type HandoffReceiver, knownUntil } from "../handoffs/offer.ts";
import { claimHandoffs, findClaim, releaseClaims } from "../handoffs/state/claims.ts";
import { addDeliveredInjection } from "../handoffs/state/injections.ts";
import { updateLiveChat } from "../handoffs/state/live-chats.ts";
import type { Launch, LinkedSession, SeenChats } from "../handoffs/state/workstreams.ts";
import { combineContents, noGoal, summarizeTurns } from "../handoffs/summarize.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import {
  fileOfHandoff,
  type Handoff,
  type HandoffContent,
  idOfHandoff,
  pathOfHandoff,
} from "../store/records/handoffs.ts";
import type { ChatRef, Turn } from "../text/chat/turn.ts";
import { type ProjectContext, withStoreState } from "../transactions/project-context.ts";

/** What a session has missed. */
export interface CatchUp {
  /** Addressed to its agent, and not yet saved. */
  readonly handoff?: Handoff;
  /** The ordinary hand-offs that it stands in for. */
  readonly covers: readonly Part[];
  readonly told: SeenChats;
}

type Part = HandoffContent & Pick<Handoff, "id" | "date" | "agent" | "follows">;

/** The turns of the other members that `receiver` has not been told of, and any hand-off that waits besides. */
export async function buildCatchUp(
  projectContext: ProjectContext,
  members: readonly LinkedSession[],
  receiver: HandoffReceiver,
  before: SeenChats,
): Promise<CatchUp> {
  const chats = await new LocalChats(projectContext).readNewTurns();
  const told = { ...before };
  const unseen = chats
    .filter((chat) => members.some((member) => isSameChat(member, chat)) && !isSameChat(chat, receiver))
    .flatMap((chat): Part[] => {
      const version = { id: idOfHandoff(chat), date: chat.span.ended };
      if (before[version.id]?.ended === version.date) return [];
      const turns = chat.turns();
      told[version.id] = { ended: version.date, turns: turns.length };
      // The session may have been opened without the launcher, and told by its hook.
      const taker = withStoreState(projectContext.store, (state) => findClaim(state, version));
      const added = taker && isSameChat(taker, receiver) ? [] : turnsAfter(turns, before[version.id]);
      if (added.length === 0) return [];
      const content = summarizeTurns(added);
      return [
        { ...version, ...content, goal: content.goal || summarizeTurns(turns).goal, agent: chat.agent, follows: [] },
      ];
    });
  const waiting = (await waitingFor(projectContext, chats, receiver)).filter(
    (one) => one.to === undefined && !members.some((member) => isSameChat(member, one)),
  );
  const covers = [...unseen, ...waiting].sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
  if (covers.length === 0) return { covers, told };
  const agent = uniq(covers.flatMap(({ agent }) => agent ?? [])).join(", ") || undefined;
  const follows = uniq(covers.flatMap(({ id, follows }) => [id, ...follows]));
  return {
    covers,
    told,
    handoff: buildManualHandoff(projectContext, asOne(covers), { agent, to: receiver.agent, follows }),
  };
}

async function waitingFor(
  projectContext: ProjectContext,
  chats: LocalChats,
  receiver: HandoffReceiver,
): Promise<readonly Handoff[]> {
  if (projectContext.settings.config.handoff?.auto === false) return [];
  const own: LocalChat | undefined = chats.find((chat) => isSameChat(chat, receiver));
  return (await findOffer(projectContext, chats, { ...receiver, since: knownUntil(own, "resume") }))?.parts ?? [];
}

/** By time where a client records it, since forgetting a turn shifts the count. */
function turnsAfter(turns: readonly Turn[], known: SeenChats[string] | undefined): readonly Turn[] {
  if (!known) return turns;
  return turns.filter(({ at }, position) => (at ? Date.parse(at) > Date.parse(known.ended) : position >= known.turns));
}

/** Each says whose work it was. Only the last one's plans still stand. */
function asOne(parts: readonly Part[]): HandoffContent {
  const signed = parts.map((part, position) => {
    const sign = (entry: string) => (part.agent && parts.length > 1 ? `${part.agent}: ${entry}` : entry);
    const [done, goal] = [part.done.map(sign), part.goal || noGoal];
    if (position === parts.length - 1) return { ...part, done, goal };
    return { ...part, done, earlier: [...part.earlier, sign(shorten(goal, 300))], next_steps: [] };
  });
  return combineContents(signed);
}

const waiting = { timeoutMs: 5000 };

/** It is dated by the work that it tells of, so that old work shows its age. */
export function renderCatchUp({ settings }: ProjectContext, { handoff, covers }: CatchUp): string | undefined {
  if (!handoff) return undefined;
  const textOf = (brief: Brief) => wrapInjection(renderBrief(brief), settings.tokenizer);
  const dated: Handoff = { ...handoff, date: covers.at(-1)?.date ?? handoff.date };
  const brief = fitBrief({ handoff: dated, pinned: [] }, (one) => textOf(one).tokens <= maxBriefTokens);
  return brief && textOf(brief).text;
}

/** What goes by a courier is claimed, so that no hook repeats it. Else a hook or a tool call takes it. */
export async function publishCatchUp(
  projectContext: ProjectContext,
  launch: Launch,
  { handoff, covers }: CatchUp,
): Promise<void> {
  const { agent, session_id, proof, id } = launch;
  if (!handoff) return;
  withStoreState(projectContext.store, (state) => {
    if (proof === "courier")
      for (const one of [handoff, ...covers]) claimHandoffs(state, [one], { agent, session_id, injection: id });
    // A session that was greeted in an earlier run would be passed over.
    else if (session_id && !launch.isNewSession)
      updateLiveChat(state, { agent, session_id }, { origin: "resume", greeting: undefined, hasEnded: false });
  });
  if (!projectContext.store.scope.policy.refusal) await saveHandoffs(projectContext, [handoff], waiting);
}

export async function withdrawCatchUp({ store }: ProjectContext, { id, handoff }: Launch): Promise<void> {
  withStoreState(store, (state) => releaseClaims(state, { injection: id }));
  const file = handoff && fileOfHandoff(store, handoff);
  if (file && store.has(file)) await store.withLock("files", async () => store.remove(file), waiting);
}

/** For `ams recalls`. Gives what to count, and nothing the second time. */
export function recordDelivery(
  { store, settings }: ProjectContext,
  { id, began, handoff }: Launch,
  to: ChatRef,
  text: string,
) {
  if (!handoff) return undefined;
  const tokens = Number(/mem:(\d+) tkns\n[^\n]*$/.exec(text)?.[1]);
  const title = shorten(/^Goal: (.*)/m.exec(text)?.[1] ?? "", 80);
  const items = [{ id: handoff.id, path: pathOfHandoff(handoff), title, why: "the workstream went on meanwhile" }];
  const injection = {
    id,
    ...to,
    at: began,
    project: handoff.project,
    text,
    tokens,
    tokenizer: settings.tokenizer,
    items,
  };
  return withStoreState(store, (state) => {
    claimHandoffs(state, [handoff], to);
    return addDeliveredInjection(state, { ...injection, moment: "start" });
  });
}
