import { inState, type ProjectContext } from "../transactions/project-context.ts";
import { launchedAgent } from "../workstreams/live-launch.ts";
import { claim } from "./claims.ts";
import { readLiveChat, updateLiveChat } from "./live-chats.ts";
import { type LocalChat, LocalChats } from "./local-chats.ts";
import { activeMs, findOffer, knownSince, type Offer } from "./offer.ts";

// A hand-off for an agent that asks, by a tool or a command. Neither says which chat it is from.

export interface Asker {
  readonly agent?: string;
  /** Not a person at a command, even where the agent is unknown. */
  readonly isAgent: boolean;
}

export interface Pending extends Pick<Offer, "handoff" | "caution"> {
  /** False if another agent was quicker. */
  take(): boolean;
}

/** Their requests do not say who they are. */
const nameless = ["gemini", "cursor"];

/** With `unlessGreeted`, none for a chat that its hooks or an earlier call have seen to. */
export async function pendingFor(
  projectContext: ProjectContext,
  asker: Asker,
  { unlessGreeted = false } = {},
): Promise<Pending | undefined> {
  const chats = await new LocalChats(projectContext).catchUp();
  const agent = asker.agent ?? (asker.isAgent ? launchedAgent(projectContext, nameless) : undefined);
  const own = ownChatOf(projectContext, chats, { ...asker, agent });
  if (own && unlessGreeted && inState(projectContext.store, (state) => readLiveChat(state, own).greeting))
    return undefined;
  const name = own ? { agent: own.agent, session_id: own.session_id } : { agent };
  const offer = await findOffer(projectContext, chats, { ...name, since: unlessGreeted ? knownSince(own) : undefined });
  if (!offer) return undefined;
  const take = () =>
    inState(projectContext.store, (state) => {
      if (own) updateLiveChat(state, own, { greeting: true, wasPrompted: true });
      return claim(state, offer.parts, name);
    });
  return { handoff: offer.handoff, caution: offer.caution, take };
}

/** The caller's own chat is the newest of all, and must not be handed to it. */
function ownChatOf({ store }: ProjectContext, chats: LocalChats, { agent, isAgent }: Asker): LocalChat | undefined {
  if (!isAgent) return undefined;
  const agents = agent === undefined ? nameless : [agent];
  const chat = chats.find(
    ({ agent, span }) => agents.includes(agent) && Date.now() - Date.parse(span.ended) < activeMs,
  );
  if (!chat || chats.hasBlankSince(chat.agent, chat.span.ended)) return undefined;
  const { hasEnded, greeting } = inState(store, (state) => readLiveChat(state, chat));
  return hasEnded || (agent === undefined && !greeting) ? undefined : chat;
}
