import type * as z from "zod";
import type { Caller } from "../operations/operation.ts";
import { countPayloadTokens } from "../search/budget/overhead.ts";
import { type ProjectContext, projectContextOf, withStoreState } from "../transactions/project-context.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { type Brief, fitBrief, maxBriefTokens, readPinnedItems } from "./brief.ts";
import { type LocalChat, LocalChats } from "./local-chats.ts";
import { activeChatMs, findLaunchedAgent, findOffer, type HandoffOffer, knownUntil } from "./offer.ts";
import { type DeliveredHandoff, toHandoffOutput } from "./schemas.ts";
import { claimHandoffs } from "./state/claims.ts";
import { readLiveChat, updateLiveChat } from "./state/live-chats.ts";

type Delivered = z.output<typeof DeliveredHandoff>;

const askerOf = ({ agent, channel }: Partial<Caller> = {}) => ({
  agent,
  isAgent: agent !== undefined || channel === "mcp",
});

const delivered = ({ handoff, pinned }: Brief, caution?: string): Delivered | undefined =>
  handoff && { ...toHandoffOutput(handoff), caution, ...(pinned.length > 0 && { pinned: [...pinned] }) };

/** The hand-off that is waiting, if there is one and it can be cut to fit. `take` is false if another agent was quicker. */
export async function prepareHandoff(
  readContext: ReadContext,
  caller: Caller | undefined,
  { tokens = maxBriefTokens, unlessGreeted = false } = {},
): Promise<{ handoff: Delivered; isForAgent: boolean; take(): boolean } | undefined> {
  const { scope, settings } = readContext;
  const [projectContext, asker] = [projectContextOf(scope, settings), askerOf(caller)];
  const pending = projectContext && (await findPendingHandoff(projectContext, asker, { unlessGreeted }));
  if (!pending) return undefined;
  const fits = (brief: Brief) =>
    countPayloadTokens({ handoff: delivered(brief, pending.caution) }, settings.tokenizer) <=
    Math.min(tokens, maxBriefTokens);
  const brief = fitBrief({ handoff: pending.handoff, pinned: readPinnedItems(readContext) }, fits);
  const handoff = brief && delivered(brief, pending.caution);
  return handoff && { handoff, isForAgent: asker.isAgent, take: pending.take };
}

// A hand-off for an agent that asks, by a tool or a command. Neither says which chat it is from.

export interface Requester {
  readonly agent?: string;
  /** Not a person at a command, even where the agent is unknown. */
  readonly isAgent: boolean;
}

export interface PendingHandoff extends Pick<HandoffOffer, "handoff" | "caution"> {
  /** False if another agent was quicker. */
  take(): boolean;
}

/** Their requests do not say who they are. */
const nameless = ["gemini", "cursor"];

/** With `unlessGreeted`, none for a chat that its hooks or an earlier call have seen to. */
export async function findPendingHandoff(
  projectContext: ProjectContext,
  asker: Requester,
  { unlessGreeted = false } = {},
): Promise<PendingHandoff | undefined> {
  const chats = await new LocalChats(projectContext).readNewTurns();
  const agent = asker.agent ?? (asker.isAgent ? findLaunchedAgent(projectContext, nameless) : undefined);
  const own = ownChatOf(projectContext, chats, { ...asker, agent });
  if (own && unlessGreeted && withStoreState(projectContext.store, (state) => readLiveChat(state, own).greeting))
    return undefined;
  const name = own ? { agent: own.agent, session_id: own.session_id } : { agent };
  const offer = await findOffer(projectContext, chats, { ...name, since: unlessGreeted ? knownUntil(own) : undefined });
  if (!offer) return undefined;
  const take = () =>
    withStoreState(projectContext.store, (state) => {
      if (own) updateLiveChat(state, own, { greeting: true, wasPrompted: true });
      return claimHandoffs(state, offer.parts, name);
    });
  return { handoff: offer.handoff, caution: offer.caution, take };
}

/** The caller's own chat is the newest of all, and must not be handed to it. */
function ownChatOf({ store }: ProjectContext, chats: LocalChats, { agent, isAgent }: Requester): LocalChat | undefined {
  if (!isAgent) return undefined;
  const agents = agent === undefined ? nameless : [agent];
  const chat = chats.find(
    ({ agent, span }) => agents.includes(agent) && Date.now() - Date.parse(span.ended) < activeChatMs,
  );
  if (!chat || chats.hasEmptyChatSince(chat.agent, chat.span.ended)) return undefined;
  const { hasEnded, greeting } = withStoreState(store, (state) => readLiveChat(state, chat));
  return hasEnded || (agent === undefined && !greeting) ? undefined : chat;
}
