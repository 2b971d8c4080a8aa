import { claimOf } from "../handoffs/claims.ts";
import { combined, digest, noGoal } from "../handoffs/digest.ts";
import { madeHandoff } from "../handoffs/leave.ts";
import { isSameChat, type LocalChat, LocalChats } from "../handoffs/local-chats.ts";
import { findOffer, knownSince, type Receiver } from "../handoffs/offer.ts";
import { shortened } from "../importing/chats/gists.ts";
import { unique } from "../platform/collections.ts";
import { type Handoff, type HandoffContent, idOfHandoff } from "../store/handoffs.ts";
import type { Turn } from "../text/turn.ts";
import { inState, type ProjectContext } from "../transactions/project-context.ts";
import type { Member, Told } from "./store.ts";

/** What a session has missed. */
export interface News {
  /** Addressed to its agent, and not yet saved. */
  readonly handoff?: Handoff;
  /** The ordinary hand-offs that it stands in for. */
  readonly covers: readonly Part[];
  readonly told: Told;
}

type Part = HandoffContent & Pick<Handoff, "id" | "date" | "agent" | "follows">;

/** The turns of the other members that `receiver` has not been told of, and any hand-off that waits besides. */
export async function newsFor(
  projectContext: ProjectContext,
  members: readonly Member[],
  receiver: Receiver,
  before: Told,
): Promise<News> {
  const chats = await new LocalChats(projectContext).catchUp();
  const told = { ...before };
  const unseen = chats
    .filter((chat) => members.some((member) => isSameChat(member, chat)) && !isSameChat(chat, receiver))
    .flatMap((chat): Part[] => {
      const version = { id: idOfHandoff(chat), date: chat.span.ended };
      if (before[version.id]?.ended === version.date) return [];
      const turns = chat.turns();
      told[version.id] = { ended: version.date, turns: turns.length };
      // The session may have been opened without the launcher, and told by its hook.
      const taker = inState(projectContext.store, (state) => claimOf(state, version));
      const added = taker && isSameChat(taker, receiver) ? [] : turnsAfter(turns, before[version.id]);
      if (added.length === 0) return [];
      const content = digest(added);
      return [{ ...version, ...content, goal: content.goal || digest(turns).goal, agent: chat.agent, follows: [] }];
    });
  const waiting = (await waitingFor(projectContext, chats, receiver)).filter(
    (one) => one.to === undefined && !members.some((member) => isSameChat(member, one)),
  );
  const covers = [...unseen, ...waiting].sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
  if (covers.length === 0) return { covers, told };
  const agent = unique(covers.flatMap(({ agent }) => agent ?? [])).join(", ") || undefined;
  const follows = unique(covers.flatMap(({ id, follows }) => [id, ...follows]));
  return { covers, told, handoff: madeHandoff(projectContext, asOne(covers), { agent, to: receiver.agent, follows }) };
}

async function waitingFor(
  projectContext: ProjectContext,
  chats: LocalChats,
  receiver: Receiver,
): Promise<readonly Handoff[]> {
  if (projectContext.settings.config.handoff?.auto === false) return [];
  const own: LocalChat | undefined = chats.find((chat) => isSameChat(chat, receiver));
  return (await findOffer(projectContext, chats, { ...receiver, since: knownSince(own, "resume") }))?.parts ?? [];
}

/** By time where a client records it, since forgetting a turn shifts the count. */
function turnsAfter(turns: readonly Turn[], known: Told[string] | undefined): readonly Turn[] {
  if (!known) return turns;
  return turns.filter(({ at }, position) => (at ? Date.parse(at) > Date.parse(known.ended) : position >= known.turns));
}

/** Each says whose work it was. Only the last one's plans still stand. */
function asOne(parts: readonly Part[]): HandoffContent {
  const signed = parts.map((part, position) => {
    const sign = (entry: string) => (part.agent && parts.length > 1 ? `${part.agent}: ${entry}` : entry);
    const [done, goal] = [part.done.map(sign), part.goal || noGoal];
    if (position === parts.length - 1) return { ...part, done, goal };
    return { ...part, done, earlier: [...part.earlier, sign(shortened(goal, 300))], next_steps: [] };
  });
  return combined(signed);
}
