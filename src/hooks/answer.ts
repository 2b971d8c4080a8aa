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
import type { HookLookup, HookLookupResult, RecalledItem } from "./recall.ts";

/** The memory behind a hook, on this machine or on a server. */
export interface HookMemory {
  lookUp(wanted: HookLookup): Promise<HookLookupResult>;
  /** Brings those of the user's other machines. */
  fetchHandoffs?(): Promise<void>;
}

/** History keeps more of a prompt than recall needs, or has time to screen. */
const maxPromptBytes = 16_000;

/** What a hook injects: a brief if its chat has had none, and whatever is clearly relevant to a prompt or a failure. */
export async function answerHook(
  projectContext: ProjectContext,
  sources: HookMemory,
  question: HookRequest,
): Promise<HookResponse> {
  const { agent, session: session_id, moment, expires } = question;
  const { store, settings } = projectContext;
  const chat = { agent, session_id };
  const { live, given } = withStoreState(store, (state) => {
    retractUndelivered(state, { ...chat, moment });
    return { live: readLiveChat(state, chat), given: injectedItemIds(state, chat) };
  });
  if (live.origin === "subagent") return {};

  const greets = live.greeting === undefined && moment !== "failure";
  // A server that is slow or away costs only what it would have added: this laptop's hand-off still arrives.
  let missed: HookResponse["missed"];
  const withoutServer = (error: unknown) => {
    if (!store.scope.repository.server) throw error;
    missed = "server";
  };
  const fetchHandoffs = async () => sources.fetchHandoffs?.().catch(withoutServer);
  const offer = greets ? await offerFor(projectContext, fetchHandoffs, chat, live) : undefined;
  const trigger = triggerOf(projectContext, question);
  const knownSessions = [session_id, ...(offer?.parts ?? []).flatMap((part) => part.session_id ?? [])];
  const occasion =
    trigger && (moment === "prompt" || moment === "failure") && settings.config.recall?.auto !== false
      ? { moment, text: trigger, knownSessions }
      : undefined;
  if (!greets && !occasion) return {};
  const wanted = { wantsPinned: greets, wasCompacted: live.origin === "compact", occasion, given: [...given] };
  // A second wait for it would put that hand-off at risk.
  const recollection = missed && offer ? undefined : await sources.lookUp(wanted).catch(withoutServer);
  const { pinned = [], recalled = [] } = recollection ?? {};
  if (!greets && recalled.length === 0) return { missed };

  const id = randomId();
  return withStoreState(store, (state): HookResponse => {
    // Meanwhile the hook may have given up, or a second copy of it may have been answered.
    const [had, isGreeted] = [injectedItemIds(state, chat), readLiveChat(state, chat).greeting !== undefined];
    if (Date.now() > expires) return { missed: "timeout" };
    if ((greets && isGreeted) || had.size > given.size) return {};
    const isOurs = offer && claimHandoffs(state, offer.parts, { ...chat, injection: id });
    const { text, tokens, items } = compose(projectContext, chat, { ...(isOurs && offer), pinned }, recalled);
    // A chat that got nothing for want of its server is greeted at its next prompt.
    if (greets && (items.length > 0 || !missed))
      updateLiveChat(state, chat, { greeting: items.length > 0 ? id : true });
    if (items.length === 0) return { missed };
    const about = { id, ...chat, at: new Date().toISOString(), moment, project: projectContext.project.id };
    const cost = { tokens, tokenizer: settings.tokenizer };
    addInjection(state, { ...about, trigger: trigger && shorten(trigger, 120), text, ...cost, items }, expires);
    return { id, context: text, missed };
  });
}

async function offerFor(
  projectContext: ProjectContext,
  fetchHandoffs: () => Promise<void>,
  chat: ChatRef,
  { origin }: LiveChat,
): Promise<HandoffOffer | undefined> {
  // A fork has its parent's turns, and whoever clears a chat wants none.
  if (projectContext.settings.config.handoff?.auto === false || origin === "fork" || origin === "clear")
    return undefined;
  const [chats] = await Promise.all([new LocalChats(projectContext).readNewTurns(), fetchHandoffs()]);
  const own = chats.find((one) => isSameChat(one, chat));
  if (origin !== "compact") return findOffer(projectContext, chats, { ...chat, since: knownUntil(own, origin) });
  const handoff =
    own && buildChatHandoff(projectContext, own, readHandoffs(projectContext.store, projectContext.project.keys));
  return handoff && { handoff, parts: [] };
}

/** The prompt or the failure as an import would keep it: within its bounds, the capture policy and the secret scan. */
function triggerOf({ store, settings, checkout }: ProjectContext, { moment, text = "", call, folder }: HookRequest) {
  const [list, { allowedSecrets }] = [new TurnList(), store.scope];
  if (moment === "prompt") list.addPrompt(truncateMiddle(text, maxPromptBytes, allowedSecrets));
  else if (call) {
    list.addToolCall(0, call.name, call.input);
    list.addToolResult(0, text);
  }
  const policy = { allowedSecrets, root: checkout.folder, mainRoot: checkout.mainFolder, folder };
  const ignorePaths = ignorePatternsOf(readGlobalConfig(settings.home), checkout);
  return screenTurns(list.turns, { ...policy, ignorePaths }).find(({ kind }) => kind === moment)?.text;
}

function compose(
  { settings }: ProjectContext,
  chat: ChatRef,
  wanted: Brief & Pick<HandoffOffer, "caution">,
  recalled: readonly RecalledItem[],
) {
  const related = recalled.length > 0 ? ["## From memory", ...recalled.map(({ line }) => line)].join("\n") : "";
  const isOwn = isSameChat(wanted.handoff ?? {}, chat);
  const textOf = (brief: Brief) =>
    wrapInjection(
      [renderBrief(brief, { isOwn }), brief.handoff && wanted.caution, related].filter(Boolean).join("\n\n"),
      settings.tokenizer,
    );
  const brief = fitBrief(wanted, (one) => textOf(one).tokens <= maxBriefTokens) ?? { pinned: [] };
  const { handoff, pinned } = brief;
  const items: InjectedItem[] = [
    ...(handoff ? [handoff] : []).map((one) => ({
      id: one.id,
      path: pathOfHandoff(one),
      title: shorten(one.goal, 80),
      why: isOwn ? "this chat was compacted" : "the latest hand-off of this checkout and branch",
    })),
    ...pinned.map(({ id, path, title }) => ({ id, path, title, why: "it is pinned" })),
    ...recalled.map(({ line: _line, ...item }) => item),
  ];
  return { ...textOf(brief), items };
}

const samples = [
  "Error: the token of a_name_long_enough_to_be_scanned failed. Next steps:\n- retry?",
  "试过了，但是密码不行。",
];

/** Builds a hand-off for nobody. A first one loads the tokenizer and the secret rules, which takes longer than a hook waits. */
export function warmUpHooks(tokenizer: TokenEncoding): void {
  const turns = samples.flatMap((sample) => turnKinds.map((kind) => ({ kind, text: screenText(sample, []).text })));
  const name = { id: "h-0", project: "p-0" };
  const stored = serializeHandoff({ ...name, date: new Date().toISOString(), follows: [], ...summarizeTurns(turns) });
  wrapInjection(renderBrief({ handoff: parseHandoff(stored, name), pinned: [] }), tokenizer);
}
