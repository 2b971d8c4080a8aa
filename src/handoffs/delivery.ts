import type * as z from "zod";
import type { Caller } from "../operations/operation.ts";
import { countPayloadTokens } from "../search/budget/overhead.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { projectContextOf, withStoreState } from "../transactions/project-context.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { type Brief, fitBrief, maxBriefTokens, readPinnedItems } from "./brief.ts";
import { idleMsOf, type LocalChat, LocalChats } from "./local-chats.ts";
import { activeChatMs, findOffer, type HandoffOffer, knownUntil } from "./offer.ts";
import { type DeliveredHandoff, toHandoffOutput } from "./schemas.ts";
import { claimHandoffs } from "./state/claims.ts";
import { readLiveChat, updateLiveChat } from "./state/live-chats.ts";
import { findLaunchedAgent } from "./state/workstreams.ts";

// Delivers a hand-off to an agent that asks for it, by a tool or a command. Unlike a hook, such a call names no chat.

export interface PreparedHandoff {
  readonly handoff: z.output<typeof DeliveredHandoff>;
  /** False for a person, the page or a script. */
  readonly isForAgent: boolean;
  /** Claims the hand-off. Returns false if another agent claimed it first. */
  take(): boolean;
}

/** The MCP requests of these agents do not say who they are. */
const anonymousAgents = ["gemini", "cursor"];

/**
 * Finds the waiting hand-off and cuts it to fit `tokens`, without claiming it yet.
 * With `unlessBriefed`, a chat that already got its brief from a hook or an earlier call gets nothing.
 */
export async function prepareHandoff(
  readContext: ReadContext,
  caller: Caller | undefined,
  { tokens = maxBriefTokens, unlessBriefed = false } = {},
): Promise<PreparedHandoff | undefined> {
  const { scope, settings } = readContext;
  const projectContext = projectContextOf(scope, settings);
  if (!projectContext) return undefined;
  const { store } = projectContext;

  const chats = await new LocalChats(projectContext).readNewTurns();
  const isForAgent = caller?.agent !== undefined || caller?.channel === "mcp";
  const agent = caller?.agent ?? (isForAgent ? findLaunchedAgent(projectContext, anonymousAgents) : undefined);
  const ownChat = isForAgent ? findCallersChat(store, chats, agent) : undefined;
  if (ownChat && unlessBriefed && withStoreState(store, (state) => readLiveChat(state, ownChat).greeting))
    return undefined;

  const receiver = ownChat ? { agent: ownChat.agent, session_id: ownChat.session_id } : { agent };
  const since = unlessBriefed ? knownUntil(ownChat) : undefined;
  const offer = await findOffer(projectContext, chats, { ...receiver, since });
  const handoff = offer && fitOffer(readContext, offer, Math.min(tokens, maxBriefTokens));
  if (!offer || !handoff) return undefined;

  const take = () =>
    withStoreState(store, (state) => {
      if (ownChat) updateLiveChat(state, ownChat, { greeting: true, wasPrompted: true });
      return claimHandoffs(state, offer.parts, receiver);
    });
  return { handoff, isForAgent, take };
}

/** Guesses which chat is calling. That chat is the newest of all, and must not be given its own hand-off. */
function findCallersChat(store: MemoryStore, chats: LocalChats, agent: string | undefined): LocalChat | undefined {
  const agents = agent === undefined ? anonymousAgents : [agent];
  const chat = chats.find((candidate) => agents.includes(candidate.agent) && idleMsOf(candidate) < activeChatMs);
  if (!chat || chats.hasEmptyChatSince(chat.agent, chat.span.ended)) return undefined;
  const { hasEnded, greeting } = withStoreState(store, (state) => readLiveChat(state, chat));
  return hasEnded || (agent === undefined && !greeting) ? undefined : chat;
}

function fitOffer(readContext: ReadContext, offer: HandoffOffer, maxTokens: number) {
  const { tokenizer } = readContext.settings;
  const toOutput = ({ handoff, pinned }: Brief) =>
    handoff && {
      ...toHandoffOutput(handoff),
      caution: offer.caution,
      ...(pinned.length > 0 && { pinned: [...pinned] }),
    };
  const fits = (brief: Brief) => countPayloadTokens({ handoff: toOutput(brief) }, tokenizer) <= maxTokens;
  const brief = fitBrief({ handoff: offer.handoff, pinned: readPinnedItems(readContext) }, fits);
  return brief && toOutput(brief);
}
