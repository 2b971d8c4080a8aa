import { importChats } from "../importing/chats/import.ts";
import type { Caller, Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { measureOverhead } from "../search/budget/overhead.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { HandoffList } from "../store/records/handoff-lists.ts";
import { buildHandoffContent, type Handoff, pathOfHandoff, readHandoffs } from "../store/records/handoffs.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { type ProjectContext, projectContextOf, withStoreState } from "../transactions/project-context.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { openProjectContext, queueCommit } from "../transactions/write-context.ts";
import { automaticTaskLabels, countUsage } from "../usage/metering.ts";
import { Branches } from "./branches.ts";
import { buildChatHandoff, buildManualHandoff, recentChatMs, saveHandoffs } from "./build.ts";
import { prepareHandoff } from "./delivery.ts";
import { LocalChats } from "./local-chats.ts";
import { appliesToCheckout, findOffer } from "./offer.ts";
import type { HandoffInput, ListedHandoff } from "./operations.ts";
import { toHandoffOutput } from "./schemas.ts";
import { claimHandoffs, findClaim } from "./state/claims.ts";
import { readLiveChat, updateLiveChat } from "./state/live-chats.ts";

/** All of the project's, the newest chat's among them even if it has not yet gone quiet. */
async function survey(projectContext: ProjectContext): Promise<(ListedHandoff & { stored: Handoff })[]> {
  const { parts = [] } =
    (await findOffer(projectContext, await new LocalChats(projectContext).readNewTurns(), {})) ?? {};
  const isOpen = ({ id }: Handoff) => parts.some((part) => part.id === id);
  const others = readHandoffs(projectContext.store, projectContext.project.keys).filter((one) => !isOpen(one));
  const { current } = new Branches(projectContext.checkout);
  const all = [...parts.toReversed(), ...others].map((stored) => ({
    stored,
    fits: appliesToCheckout(projectContext, current, stored),
  }));
  return withStoreState(projectContext.store, (state) =>
    all.map(({ stored, fits }) => {
      const claimed = findClaim(state, stored);
      const status = claimed ? "claimed" : isOpen(stored) ? "open" : fits && !stored.to ? "superseded" : "elsewhere";
      return {
        ...toHandoffOutput(stored),
        path: pathOfHandoff(stored),
        status,
        session_id: stored.session_id,
        claimed,
        stored,
      };
    }),
  );
}

const listed = ({ stored: _stored, ...shape }: ListedHandoff & { stored: Handoff }): ListedHandoff => shape;

async function named(projectContext: ProjectContext, id: string | undefined) {
  const found = (await survey(projectContext)).find((one) => id === undefined || one.id === id);
  if (found) return found;
  throw handoffNotFoundError(id);
}

export function handoffNotFoundError(id: string | undefined): AmsError {
  const problem =
    id === undefined ? "This project has no hand-off yet." : `There is no hand-off ${JSON.stringify(id)} here.`;
  return new AmsError("NOT_FOUND", problem, "See `ams handoff list`.");
}

export async function list({ limit }: HandoffInput, context: Context) {
  const projectContext = projectContextOf(context.scope, context.settings);
  return { handoffs: projectContext ? (await survey(projectContext)).slice(0, limit).map(listed) : [] };
}

export async function show({ id }: HandoffInput, context: Context) {
  return { handoff: listed(await named(await openProjectContext(context), id)) };
}

/** As it may be stored. */
export function screenHandoffInput(store: MemoryStore, input: HandoffInput, { caller }: Context) {
  const { goal = "", agent, ...lists } = store.sanitize({ ...input, agent: input.agent ?? caller.agent });
  const given: Partial<Record<HandoffList, string[]>> = lists;
  const content = buildHandoffContent(toOneLine(goal), (list) => given[list]?.map(toOneLine).filter(Boolean));
  if (!content.goal) throw new AmsError("INVALID_INPUT", "goal: is all private", "State one that may be stored.");
  return { ...content, agent };
}

export async function create(input: HandoffInput, context: Context) {
  const projectContext = await openProjectContext(context);
  const { agent, ...screened } = screenHandoffInput(projectContext.store, input, context);
  const handoff = buildManualHandoff(projectContext, screened, { agent });
  const isRepeat = readHandoffs(projectContext.store, projectContext.project.keys).some(({ id }) => id === handoff.id);
  await saveHandoffs(projectContext, isRepeat ? [] : [handoff]);
  queueCommit(context, projectContext.store, "Leave a hand-off");
  return { handoff: listed(await named(projectContext, handoff.id)) };
}

/** By its id, one of any branch or checkout. */
export async function accept({ id, agent }: HandoffInput, context: Context) {
  const projectContext = await openProjectContext(context);
  const caller = { ...context.caller, agent: projectContext.store.sanitize(agent ?? context.caller.agent) };
  const handoff =
    id === undefined ? await takeWaiting(context, caller) : await takeNamed(projectContext, id, caller.agent);
  const overhead = measureOverhead({ handoff }, context.settings.tokenizer);
  if (handoff) countUsage(context, { operation: "handoff", task: automaticTaskLabels.handoff }, overhead);
  return { handoff: handoff ?? null, memory_prompt_overhead: overhead };
}

async function takeWaiting(context: Context, caller: Caller) {
  const waiting = await withReadContext(context, (readContext) => prepareHandoff(readContext, caller));
  return waiting?.take() ? waiting.handoff : undefined;
}

async function takeNamed(projectContext: ProjectContext, id: string, agent: string | undefined) {
  const { stored } = await named(projectContext, id);
  const earlier = withStoreState(projectContext.store, (state) =>
    claimHandoffs(state, [stored], { agent }) ? undefined : findClaim(state, stored),
  );
  if (!earlier) return toHandoffOutput(stored);
  const problem = `${id} was claimed${earlier.agent ? ` by ${earlier.agent}` : ""} at ${earlier.at}.`;
  throw new AmsError("INVALID_INPUT", problem, `Read it with \`ams handoff show ${id}\`.`);
}

export async function finalize(wanted: { agent?: string; session_id?: string; all?: boolean }, context: Context) {
  const projectContext = await openProjectContext(context);
  await importChats(context, { projects: [projectContext.checkout] });
  const matching = new LocalChats(projectContext).filter(
    ({ agent, session_id }) => agent === (wanted.agent ?? agent) && session_id === (wanted.session_id ?? session_id),
  );
  if (matching.length === 0 && !wanted.all)
    throw new AmsError("NOT_FOUND", "No such chat was found in this checkout.", "See `ams history status`.");
  const chats = withStoreState(projectContext.store, (state) => {
    const isOpen = (chat: (typeof matching)[number]) =>
      Date.now() - Date.parse(chat.span.ended) < recentChatMs && !readLiveChat(state, chat).hasEnded;
    const chosen = wanted.all ? matching.filter(isOpen) : matching.slice(0, 1);
    for (const chat of chosen) updateLiveChat(state, chat, { isAtRest: true, hasEnded: true });
    return chosen;
  });
  const stored = readHandoffs(projectContext.store, projectContext.project.keys);
  const written = chats.flatMap((chat) => buildChatHandoff(projectContext, chat, stored) ?? []);
  await saveHandoffs(projectContext, written);
  queueCommit(context, projectContext.store, "Leave a hand-off");
  return {
    handoffs: (await survey(projectContext)).filter(({ id }) => written.some((one) => one.id === id)).map(listed),
  };
}
