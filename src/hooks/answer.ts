import { cutMiddle } from "../agents/transcripts/cleaning.ts";
import { TurnList } from "../agents/transcripts/turn-list.ts";
import { readGlobalConfig } from "../config/global-config.ts";
import { type Brief, fitted, maxBriefTokens, renderBrief } from "../handoffs/brief.ts";
import { claim } from "../handoffs/claims.ts";
import { addInjection, type Given, givenTo, retractUndelivered } from "../handoffs/injections.ts";
import { handoffFrom } from "../handoffs/leave.ts";
import { type LiveChat, readLiveChat, updateLiveChat } from "../handoffs/live-chats.ts";
import { isSameChat, LocalChats } from "../handoffs/local-chats.ts";
import { marked } from "../handoffs/marked-text.ts";
import { findOffer, knownSince, type Offer } from "../handoffs/offer.ts";
import { ignoredPathsOf } from "../importing/chats/destinations.ts";
import { shortened } from "../importing/chats/gists.ts";
import { capture } from "../importing/chats/policy.ts";
import { randomId } from "../platform/hash.ts";
import { pathOfHandoff, readHandoffs } from "../store/handoffs.ts";
import type { Source } from "../text/turn.ts";
import { inState, type ProjectContext } from "../transactions/project-context.ts";
import type { Answer, Question } from "./process/daemon.ts";
import type { Recalled } from "./recall.ts";
import type { Recollection, Wanted } from "./recollect.ts";

/** The memory behind a hook, on this machine or on a server. */
export interface HookSources {
  recollect(wanted: Wanted): Promise<Recollection>;
  /** Brings those of the user's other machines. */
  fetchHandoffs?(): Promise<void>;
}

/** History keeps more of a prompt than recall needs, or has time to screen. */
const maxPromptBytes = 16_000;

/** What a hook injects: a brief if its chat has had none, and whatever is clearly relevant to a prompt or a failure. */
export async function answerHook(
  projectContext: ProjectContext,
  sources: HookSources,
  question: Question,
): Promise<Answer> {
  const { agent, session: session_id, moment, expires } = question;
  const { store, settings } = projectContext;
  const chat = { agent, session_id };
  const { live, given } = inState(store, (state) => {
    retractUndelivered(state, { ...chat, moment });
    return { live: readLiveChat(state, chat), given: givenTo(state, chat) };
  });
  if (live.origin === "subagent") return {};

  const greets = live.greeting === undefined && moment !== "failure";
  // A server that is slow or away costs only what it would have added: this laptop's hand-off still arrives.
  let missed: Answer["missed"];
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
  const recollection = missed && offer ? undefined : await sources.recollect(wanted).catch(withoutServer);
  const { pinned = [], recalled = [] } = recollection ?? {};
  if (!greets && recalled.length === 0) return { missed };

  const id = randomId();
  return inState(store, (state): Answer => {
    // Meanwhile the hook may have given up, or a second copy of it may have been answered.
    const [had, isGreeted] = [givenTo(state, chat), readLiveChat(state, chat).greeting !== undefined];
    if (Date.now() > expires) return { missed: "timeout" };
    if ((greets && isGreeted) || had.size > given.size) return {};
    const isOurs = offer && claim(state, offer.parts, { ...chat, injection: id });
    const { text, tokens, items } = compose(projectContext, chat, { ...(isOurs && offer), pinned }, recalled);
    // A chat that got nothing for want of its server is greeted at its next prompt.
    if (greets && (items.length > 0 || !missed))
      updateLiveChat(state, chat, { greeting: items.length > 0 ? id : true });
    if (items.length === 0) return { missed };
    const about = { id, ...chat, at: new Date().toISOString(), moment, project: projectContext.project.id };
    const cost = { tokens, tokenizer: settings.tokenizer };
    addInjection(state, { ...about, trigger: trigger && shortened(trigger, 120), text, ...cost, items }, expires);
    return { id, context: text, missed };
  });
}

async function offerFor(
  projectContext: ProjectContext,
  fetchHandoffs: () => Promise<void>,
  chat: Source,
  { origin }: LiveChat,
): Promise<Offer | undefined> {
  // A fork has its parent's turns, and whoever clears a chat wants none.
  if (projectContext.settings.config.handoff?.auto === false || origin === "fork" || origin === "clear")
    return undefined;
  const [chats] = await Promise.all([new LocalChats(projectContext).catchUp(), fetchHandoffs()]);
  const own = chats.find((one) => isSameChat(one, chat));
  if (origin !== "compact") return findOffer(projectContext, chats, { ...chat, since: knownSince(own, origin) });
  const handoff =
    own && handoffFrom(projectContext, own, readHandoffs(projectContext.store, projectContext.project.keys));
  return handoff && { handoff, parts: [] };
}

/** The prompt or the failure as an import would keep it: within its bounds, the capture policy and the secret scan. */
function triggerOf({ store, settings, checkout }: ProjectContext, { moment, text = "", call, folder }: Question) {
  const [list, { allowedSecrets }] = [new TurnList(), store.scope];
  if (moment === "prompt") list.prompt(cutMiddle(text, maxPromptBytes, allowedSecrets));
  else if (call) {
    list.call(0, call.name, call.input);
    list.result(0, text);
  }
  const policy = { allowedSecrets, root: checkout.folder, mainRoot: checkout.mainFolder, folder };
  const ignorePaths = ignoredPathsOf(readGlobalConfig(settings.home), checkout);
  return capture(list.turns, { ...policy, ignorePaths }).find(({ kind }) => kind === moment)?.text;
}

function compose(
  { settings }: ProjectContext,
  chat: Source,
  wanted: Brief & Pick<Offer, "caution">,
  recalled: readonly Recalled[],
) {
  const related = recalled.length > 0 ? ["## From memory", ...recalled.map(({ line }) => line)].join("\n") : "";
  const isOwn = isSameChat(wanted.handoff ?? {}, chat);
  const textOf = (brief: Brief) =>
    marked(
      [renderBrief(brief, { isOwn }), brief.handoff && wanted.caution, related].filter(Boolean).join("\n\n"),
      settings.tokenizer,
    );
  const brief = fitted(wanted, (one) => textOf(one).tokens <= maxBriefTokens) ?? { pinned: [] };
  const { handoff, pinned } = brief;
  const items: Given[] = [
    ...(handoff ? [handoff] : []).map((one) => ({
      id: one.id,
      path: pathOfHandoff(one),
      title: shortened(one.goal, 80),
      why: isOwn ? "this chat was compacted" : "the latest hand-off of this checkout and branch",
    })),
    ...pinned.map(({ id, path, title }) => ({ id, path, title, why: "it is pinned" })),
    ...recalled.map(({ line: _line, ...item }) => item),
  ];
  return { ...textOf(brief), items };
}
