import { importChats } from "../importing/chats/import.ts";
import type { Caller, Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { measureOverhead } from "../search/budget/overhead.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { HandoffList } from "../store/records/handoff-lists.ts";
import { buildHandoffContent, type Handoff, pathOfHandoff, readHandoffs } from "../store/records/handoffs.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import {
  type ProjectContext,
  projectContextOf,
  type StateTransaction,
  withStoreState,
} from "../transactions/project-context.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { openProjectContext, queueCommit } from "../transactions/write-context.ts";
import { automaticTaskLabels, countUsage } from "../usage/metering.ts";
import { Branches } from "./branches.ts";
import { buildChatHandoff, buildManualHandoff, recentChatMs, saveHandoffs } from "./build.ts";
import { prepareHandoff } from "./delivery.ts";
import { idleMsOf, type LocalChat, LocalChats } from "./local-chats.ts";
import { appliesToCheckout, findOffer } from "./offer.ts";
import { type HandoffInput, type ListedHandoff, toHandoffOutput } from "./schemas.ts";
import { claimHandoffs, findClaim } from "./state/claims.ts";
import { readLiveChat, updateLiveChat } from "./state/live-chats.ts";

// The actions of `ams handoff` and `ams finalize-session` in a checkout. See server-actions.ts for a call without a
// checkout.

interface HandoffEntry {
  readonly handoff: Handoff;
  readonly listing: ListedHandoff;
}

export const checkoutActions = { list, show, create, accept };

async function list({ limit }: HandoffInput, context: Context) {
  const projectContext = projectContextOf(context.scope, context.settings);
  const entries = projectContext ? await listEntries(projectContext) : [];
  return { handoffs: entries.slice(0, limit).map(({ listing }) => listing) };
}

async function show({ id }: HandoffInput, context: Context) {
  const { listing } = await getEntry(await openProjectContext(context), id);
  return { handoff: listing };
}

async function create(input: HandoffInput, context: Context) {
  const projectContext = await openProjectContext(context);
  const { store, project } = projectContext;
  const { agent, ...content } = screenHandoffInput(store, input, context);
  const handoff = buildManualHandoff(projectContext, content, { agent });
  const isRepeat = readHandoffs(store, project.keys).some(({ id }) => id === handoff.id);
  if (!isRepeat) await saveHandoffs(projectContext, [handoff]);
  queueCommit(context, store, "Leave a hand-off");
  return { handoff: (await getEntry(projectContext, handoff.id)).listing };
}

/** With an id, a hand-off of any branch or checkout can be accepted. */
async function accept({ id, agent }: HandoffInput, context: Context) {
  const projectContext = await openProjectContext(context);
  const caller = { ...context.caller, agent: projectContext.store.sanitize(agent ?? context.caller.agent) };
  const handoff =
    id === undefined ? await claimOffered(context, caller) : await claimById(projectContext, id, caller.agent);
  return countAcceptance(context, handoff);
}

export async function finalizeChats(filter: { agent?: string; session_id?: string; all?: boolean }, context: Context) {
  const projectContext = await openProjectContext(context);
  const { store, project, checkout } = projectContext;
  await importChats(context, { projects: [checkout] });
  const matching = new LocalChats(projectContext).filter(
    ({ agent, session_id }) => agent === (filter.agent ?? agent) && session_id === (filter.session_id ?? session_id),
  );
  if (matching.length === 0 && !filter.all)
    throw new AmsError("NOT_FOUND", "No such chat was found in this checkout.", "See `ams history status`.");

  const endedChats = withStoreState(store, (state) => {
    const isOpen = (chat: LocalChat) => idleMsOf(chat) < recentChatMs && !readLiveChat(state, chat).hasEnded;
    const chats = filter.all ? matching.filter(isOpen) : matching.slice(0, 1);
    for (const chat of chats) updateLiveChat(state, chat, { isAtRest: true, hasEnded: true });
    return chats;
  });
  const stored = readHandoffs(store, project.keys);
  const handoffs = endedChats.flatMap((chat) => buildChatHandoff(projectContext, chat, stored) ?? []);
  await saveHandoffs(projectContext, handoffs);
  queueCommit(context, store, "Leave a hand-off");
  const listings = (await listEntries(projectContext)).map(({ listing }) => listing);
  return { handoffs: listings.filter(({ id }) => handoffs.some((handoff) => handoff.id === id)) };
}

/**
 * Lists the project's hand-offs, the open ones first. The newest chat is included even if it has not gone quiet yet.
 */
async function listEntries(projectContext: ProjectContext): Promise<HandoffEntry[]> {
  const { store, project, checkout } = projectContext;
  const chats = await new LocalChats(projectContext).readNewTurns();
  const offered = (await findOffer(projectContext, chats, {}))?.parts ?? [];
  const isOffered = ({ id }: Handoff) => offered.some((part) => part.id === id);
  const others = readHandoffs(store, project.keys).filter((handoff) => !isOffered(handoff));
  const branch = new Branches(checkout).current;
  const statusOf = (handoff: Handoff): ListedHandoff["status"] => {
    if (isOffered(handoff)) return "open";
    return appliesToCheckout(projectContext, branch, handoff) && !handoff.to ? "superseded" : "elsewhere";
  };
  const rows = [...offered.toReversed(), ...others].map((handoff) => ({ handoff, status: statusOf(handoff) }));
  return withStoreState(store, (state) =>
    rows.map(({ handoff, status }) => ({ handoff, listing: toListing(state, handoff, status) })),
  );
}

/** With no id, returns the first of the list. */
async function getEntry(projectContext: ProjectContext, id: string | undefined): Promise<HandoffEntry> {
  const entry = (await listEntries(projectContext)).find(({ handoff }) => id === undefined || handoff.id === id);
  if (entry) return entry;
  throw handoffNotFoundError(id);
}

async function claimOffered(context: Context, caller: Caller) {
  const prepared = await withReadContext(context, (readContext) => prepareHandoff(readContext, caller));
  return prepared?.take() ? prepared.handoff : undefined;
}

async function claimById(projectContext: ProjectContext, id: string, agent: string | undefined) {
  const { handoff } = await getEntry(projectContext, id);
  const earlierClaim = withStoreState(projectContext.store, (state) =>
    claimHandoffs(state, [handoff], { agent }) ? undefined : findClaim(state, handoff),
  );
  if (!earlierClaim) return toHandoffOutput(handoff);
  const problem = `${id} was claimed${earlierClaim.agent ? ` by ${earlierClaim.agent}` : ""} at ${earlierClaim.at}.`;
  throw new AmsError("INVALID_INPUT", problem, `Read it with \`ams handoff show ${id}\`.`);
}

export function toListing(
  state: StateTransaction,
  handoff: Handoff,
  statusIfUnclaimed: ListedHandoff["status"],
): ListedHandoff {
  const claimed = findClaim(state, handoff);
  const status = claimed ? "claimed" : statusIfUnclaimed;
  return { ...toHandoffOutput(handoff), path: pathOfHandoff(handoff), status, session_id: handoff.session_id, claimed };
}

/** Counts an accepted hand-off's tokens as usage, and returns the output of `accept`. */
export function countAcceptance<T extends object>(context: Context, handoff: T | undefined) {
  const overhead = measureOverhead({ handoff }, context.settings.tokenizer);
  if (handoff) countUsage(context, { operation: "handoff", task: automaticTaskLabels.handoff }, overhead);
  return { handoff: handoff ?? null, memory_prompt_overhead: overhead };
}

/** Removes private text from a hand-written hand-off, and refuses a hand-off that holds a secret. */
export function screenHandoffInput(store: MemoryStore, input: HandoffInput, { caller }: Context) {
  const { goal = "", agent, ...fields } = store.sanitize({ ...input, agent: input.agent ?? caller.agent });
  const lists: Partial<Record<HandoffList, string[]>> = fields;
  const content = buildHandoffContent(toOneLine(goal), (list) => lists[list]?.map(toOneLine).filter(Boolean));
  if (!content.goal) throw new AmsError("INVALID_INPUT", "goal: is all private", "State one that may be stored.");
  return { ...content, agent };
}

export function handoffNotFoundError(id: string | undefined): AmsError {
  const problem =
    id === undefined ? "This project has no hand-off yet." : `There is no hand-off ${JSON.stringify(id)} here.`;
  return new AmsError("NOT_FOUND", problem, "See `ams handoff list`.");
}
