import { truncateMiddle } from "../agents/transcripts/cleaning.ts";
import { TurnList } from "../agents/transcripts/turn-list.ts";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { type Brief, fitBrief, maxBriefTokens, renderBrief, wrapInjection } from "../handoffs/brief.ts";
import { buildChatHandoff } from "../handoffs/build.ts";
import { isSameChat, LocalChats } from "../handoffs/local-chats.ts";
import { findOffer, type HandoffOffer, knownUntil } from "../handoffs/offer.ts";
import { claimHandoffs } from "../handoffs/state/claims.ts";
import { addInjection, type InjectedItem, injectedItemIds, retractUndelivered } from "../handoffs/state/injections.ts";
import { type LiveChat, readLiveChat, updateLiveChat } from "../handoffs/state/live-chats.ts";
import { summarizeTurns } from "../handoffs/summarize.ts";
import { ignorePatternsOf } from "../importing/chats/destinations.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import { screenText, screenTurns } from "../importing/chats/screen-turns.ts";
import { randomId } from "../platform/hash.ts";
import { parseHandoff, pathOfHandoff, readHandoffs, serializeHandoff } from "../store/records/handoffs.ts";
import type { TokenEncoding } from "../text/analysis/token-counter.ts";
import { type ChatRef, turnKinds } from "../text/chat/turn.ts";
import { type ProjectContext, withStoreState } from "../transactions/project-context.ts";
import type { HookRequest, HookResponse } from "./process/ask-daemon.ts";
import type { HookLookup, HookLookupResult, HookRecallItem } from "./schemas.ts";

/** The memory that a hook reads, on this machine or on a team server. */
export interface HookMemory {
  lookUp(lookup: HookLookup): Promise<HookLookupResult>;
  /** Copies the hand-offs of the user's other machines to this machine. */
  fetchHandoffs?(): Promise<void>;
}

/** History keeps more of a prompt than recall needs, or has time to screen. */
const maxPromptBytes = 16_000;

/**
 * Decides what a hook injects: a brief if the chat has not had its brief yet, and the items that are clearly relevant
 * to a prompt or a failure. The stages are: read the chat's state, find a hand-off, look up items, and reserve the
 * injection.
 */
export async function answerHook(
  projectContext: ProjectContext,
  memory: HookMemory,
  request: HookRequest,
): Promise<HookResponse> {
  const { store, settings } = projectContext;
  const { moment } = request;
  const chat = { agent: request.agent, session_id: request.session };
  const { liveChat, injectedIds } = withStoreState(store, (state) => {
    retractUndelivered(state, { ...chat, moment });
    return { liveChat: readLiveChat(state, chat), injectedIds: injectedItemIds(state, chat) };
  });
  if (liveChat.origin === "subagent") return {};

  // A team server that is slow or unreachable costs only what it would have added: the local hand-off still arrives.
  let missed: HookResponse["missed"];
  const onMemoryError = (error: unknown) => {
    if (!store.scope.repository.server) throw error;
    missed = "server";
  };

  const needsBrief = liveChat.greeting === undefined && moment !== "failure";
  const fetchHandoffs = async () => memory.fetchHandoffs?.().catch(onMemoryError);
  const offer = needsBrief ? await findOfferForChat(projectContext, fetchHandoffs, chat, liveChat) : undefined;

  const trigger = screenTrigger(projectContext, request);
  const mayRecall = (moment === "prompt" || moment === "failure") && settings.config.recall?.auto !== false;
  const knownSessions = [chat.session_id, ...(offer?.parts ?? []).flatMap((part) => part.session_id ?? [])];
  const lookup = {
    wantsPinned: needsBrief,
    wasCompacted: liveChat.origin === "compact",
    occasion: trigger && mayRecall ? { moment, text: trigger, knownSessions } : undefined,
    given: [...injectedIds],
  };
  if (!needsBrief && !lookup.occasion) return {};
  // Waiting a second time for a server that has just failed would put the hand-off at risk.
  const result = missed && offer ? undefined : await memory.lookUp(lookup).catch(onMemoryError);
  const { pinned = [], recalled = [] } = result ?? {};
  if (!needsBrief && recalled.length === 0) return { missed };

  const draft = { chat, needsBrief, offer, pinned, recalled, trigger, missed, injectedCount: injectedIds.size };
  return reserveInjection(projectContext, request, draft);
}

/** What was found for a hook, before anything is claimed. */
interface InjectionDraft extends HookLookupResult, Pick<HookResponse, "missed"> {
  readonly chat: ChatRef;
  readonly needsBrief: boolean;
  readonly offer: HandoffOffer | undefined;
  readonly trigger: string | undefined;
  /** How many items the chat had received when the draft was begun. */
  readonly injectedCount: number;
}

/** Claims the hand-off and records the injection in one transaction. Both stay provisional until the hook's receipt. */
function reserveInjection(
  projectContext: ProjectContext,
  { moment, expires }: HookRequest,
  { chat, needsBrief, offer, pinned, recalled, trigger, missed, injectedCount }: InjectionDraft,
): HookResponse {
  const { store, settings, project } = projectContext;
  const id = randomId();
  return withStoreState(store, (state): HookResponse => {
    if (Date.now() > expires) return { missed: "timeout" };
    // A second copy of the same hook may have been answered meanwhile.
    const hasBrief = readLiveChat(state, chat).greeting !== undefined;
    if ((needsBrief && hasBrief) || injectedItemIds(state, chat).size > injectedCount) return {};

    const isClaimed = offer && claimHandoffs(state, offer.parts, { ...chat, injection: id });
    const { text, tokens, items } = renderInjection(
      settings.tokenizer,
      chat,
      { ...(isClaimed && offer), pinned },
      recalled,
    );
    // A chat that got nothing because its server was unreachable gets its brief at its next prompt.
    if (needsBrief && (items.length > 0 || !missed))
      updateLiveChat(state, chat, { greeting: items.length > 0 ? id : true });
    if (items.length === 0) return { missed };

    const injection = {
      id,
      ...chat,
      at: new Date().toISOString(),
      moment,
      project: project.id,
      trigger: trigger && shorten(trigger, 120),
      text,
      tokens,
      tokenizer: settings.tokenizer,
      items,
    };
    addInjection(state, injection, expires);
    return { id, context: text, missed };
  });
}

async function findOfferForChat(
  projectContext: ProjectContext,
  fetchHandoffs: () => Promise<void>,
  chat: ChatRef,
  { origin }: LiveChat,
): Promise<HandoffOffer | undefined> {
  const { settings, store, project } = projectContext;
  // A fork has its parent's turns, and a user who clears a chat wants no hand-off.
  if (settings.config.handoff?.auto === false || origin === "fork" || origin === "clear") return undefined;
  const [chats] = await Promise.all([new LocalChats(projectContext).readNewTurns(), fetchHandoffs()]);
  const ownChat = chats.find((candidate) => isSameChat(candidate, chat));
  if (origin !== "compact") return findOffer(projectContext, chats, { ...chat, since: knownUntil(ownChat, origin) });
  // After a compaction, a chat gets its own hand-off back, and there is nothing to claim.
  const handoff = ownChat && buildChatHandoff(projectContext, ownChat, readHandoffs(store, project.keys));
  return handoff && { handoff, parts: [] };
}

/**
 * Returns the prompt or the failure as an import would store it: truncated, filtered by the capture policy, and
 * redacted.
 */
function screenTrigger(
  { store, settings, checkout }: ProjectContext,
  { moment, text = "", call, folder }: HookRequest,
): string | undefined {
  const { allowedSecrets } = store.scope;
  const list = new TurnList();
  if (moment === "prompt") list.addPrompt(truncateMiddle(text, maxPromptBytes, allowedSecrets));
  else if (call) {
    list.addToolCall(0, call.name, call.input);
    list.addToolResult(0, text);
  }
  const ignorePaths = ignorePatternsOf(readGlobalConfig(settings.home), checkout);
  const policy = { allowedSecrets, root: checkout.folder, mainRoot: checkout.mainFolder, folder, ignorePaths };
  return screenTurns(list.turns, policy).find(({ kind }) => kind === moment)?.text;
}

/** Renders the brief and the recalled items within the token budget, and lists the items that the text holds. */
function renderInjection(
  tokenizer: TokenEncoding,
  chat: ChatRef,
  fullBrief: Brief & Pick<HandoffOffer, "caution">,
  recalled: readonly HookRecallItem[],
) {
  const recallSection = recalled.length > 0 ? ["## From memory", ...recalled.map(({ line }) => line)].join("\n") : "";
  const isOwn = isSameChat(fullBrief.handoff ?? {}, chat);
  const render = (brief: Brief) => {
    const sections = [renderBrief(brief, { isOwn }), brief.handoff && fullBrief.caution, recallSection];
    return wrapInjection(sections.filter(Boolean).join("\n\n"), tokenizer);
  };
  const brief = fitBrief(fullBrief, (candidate) => render(candidate).tokens <= maxBriefTokens) ?? { pinned: [] };

  const items: InjectedItem[] = [];
  const { handoff, pinned } = brief;
  if (handoff) {
    const why = isOwn ? "this chat was compacted" : "the latest hand-off of this checkout and branch";
    items.push({ id: handoff.id, path: pathOfHandoff(handoff), title: shorten(handoff.goal, 80), why });
  }
  items.push(...pinned.map(({ id, path, title }) => ({ id, path, title, why: "it is pinned" })));
  items.push(...recalled.map(({ line: _line, ...item }) => item));
  return { ...render(brief), items };
}

const warmUpSamples = [
  "Error: the token of a_name_long_enough_to_be_scanned failed. Next steps:\n- retry?",
  "试过了，但是密码不行。",
];

/**
 * Builds a throwaway hand-off. The first hand-off loads the tokenizer and the secret rules, which takes longer than a
 * hook waits.
 */
export function warmUpHooks(tokenizer: TokenEncoding): void {
  const turns = warmUpSamples.flatMap((sample) =>
    turnKinds.map((kind) => ({ kind, text: screenText(sample, []).text })),
  );
  const key = { id: "h-0", project: "p-0" };
  const markdown = serializeHandoff({ ...key, date: new Date().toISOString(), follows: [], ...summarizeTurns(turns) });
  wrapInjection(renderBrief({ handoff: parseHandoff(markdown, key), pinned: [] }), tokenizer);
}
