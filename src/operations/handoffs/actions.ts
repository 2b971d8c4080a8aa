import { Branches } from "../../continuity/handoffs/branches.ts";
import { claim, claimOf } from "../../continuity/handoffs/claims.ts";
import { freshMs, handoffFrom, madeHandoff, saveHandoffs } from "../../continuity/handoffs/leave.ts";
import { LocalChats } from "../../continuity/handoffs/local-chats.ts";
import { findOffer, isFor } from "../../continuity/handoffs/offer.ts";
import { readLiveChat, updateLiveChat } from "../../continuity/live-chats.ts";
import { inState, type Site, siteOf } from "../../continuity/site.ts";
import type { HandoffList } from "../../ledger/handoff-lists.ts";
import { contentOf, type Handoff, pathOfHandoff, readHandoffs } from "../../ledger/handoffs.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { AmsError } from "../../platform/errors.ts";
import { overheadOf } from "../../retrieval/overhead.ts";
import { onOneLine } from "../../text/snippet.ts";
import { runImport } from "../chat-import.ts";
import type { HandoffInput, Listed } from "../handoffs.ts";
import { countUsage, unaskedTasks } from "../metering.ts";
import { reportWrite } from "../open-ledger.ts";
import { withMemory } from "../open-memory.ts";
import { openSite } from "../open-site.ts";
import type { Caller, Context } from "../operation.ts";
import { waitingHandoff } from "./delivery.ts";
import { shown } from "./schemas.ts";

/** All of the project's, the newest chat's among them even if it has not yet gone quiet. */
async function survey(site: Site): Promise<(Listed & { stored: Handoff })[]> {
  const { parts = [] } = (await findOffer(site, await new LocalChats(site).catchUp(), {})) ?? {};
  const isOpen = ({ id }: Handoff) => parts.some((part) => part.id === id);
  const others = readHandoffs(site.ledger, site.project.keys).filter((one) => !isOpen(one));
  const { current } = new Branches(site.checkout);
  const all = [...parts.toReversed(), ...others].map((stored) => ({ stored, fits: isFor(site, current, stored) }));
  return inState(site.ledger, (state) =>
    all.map(({ stored, fits }) => {
      const claimed = claimOf(state, stored);
      const status = claimed ? "claimed" : isOpen(stored) ? "open" : fits && !stored.to ? "superseded" : "elsewhere";
      return { ...shown(stored), path: pathOfHandoff(stored), status, session_id: stored.session_id, claimed, stored };
    }),
  );
}

const listed = ({ stored: _stored, ...shape }: Listed & { stored: Handoff }): Listed => shape;

async function named(site: Site, id: string | undefined) {
  const found = (await survey(site)).find((one) => id === undefined || one.id === id);
  if (found) return found;
  throw noSuchHandoff(id);
}

export function noSuchHandoff(id: string | undefined): AmsError {
  const problem =
    id === undefined ? "This project has no hand-off yet." : `There is no hand-off ${JSON.stringify(id)} here.`;
  return new AmsError("NOT_FOUND", problem, "See `ams handoff list`.");
}

export async function list({ limit }: HandoffInput, context: Context) {
  const site = siteOf(context.scope, context.settings);
  return { handoffs: site ? (await survey(site)).slice(0, limit).map(listed) : [] };
}

export async function show({ id }: HandoffInput, context: Context) {
  return { handoff: listed(await named(await openSite(context), id)) };
}

/** As it may be stored. */
export function statedHandoff(ledger: Ledger, input: HandoffInput, { caller }: Context) {
  const { goal = "", agent, ...lists } = ledger.screen({ ...input, agent: input.agent ?? caller.agent });
  const given: Partial<Record<HandoffList, string[]>> = lists;
  const content = contentOf(onOneLine(goal), (list) => given[list]?.map(onOneLine).filter(Boolean));
  if (!content.goal) throw new AmsError("INVALID_INPUT", "goal: is all private", "State one that may be stored.");
  return { ...content, agent };
}

export async function create(input: HandoffInput, context: Context) {
  const site = await openSite(context);
  const { agent, ...screened } = statedHandoff(site.ledger, input, context);
  const handoff = madeHandoff(site, screened, { agent });
  const isRepeat = readHandoffs(site.ledger, site.project.keys).some(({ id }) => id === handoff.id);
  await saveHandoffs(site, isRepeat ? [] : [handoff]);
  reportWrite(context, site.ledger, "Leave a hand-off");
  return { handoff: listed(await named(site, handoff.id)) };
}

/** By its id, one of any branch or checkout. */
export async function accept({ id, agent }: HandoffInput, context: Context) {
  const site = await openSite(context);
  const caller = { ...context.caller, agent: site.ledger.screen(agent ?? context.caller.agent) };
  const handoff = id === undefined ? await takeWaiting(context, caller) : await takeNamed(site, id, caller.agent);
  const overhead = overheadOf({ handoff }, context.settings.tokenizer);
  if (handoff) countUsage(context, { operation: "handoff", task: unaskedTasks.handoff }, overhead);
  return { handoff: handoff ?? null, memory_prompt_overhead: overhead };
}

async function takeWaiting(context: Context, caller: Caller) {
  const waiting = await withMemory(context, (memory) => waitingHandoff(memory, caller));
  return waiting?.take() ? waiting.handoff : undefined;
}

async function takeNamed(site: Site, id: string, agent: string | undefined) {
  const { stored } = await named(site, id);
  const earlier = inState(site.ledger, (state) =>
    claim(state, [stored], { agent }) ? undefined : claimOf(state, stored),
  );
  if (!earlier) return shown(stored);
  const problem = `${id} was claimed${earlier.agent ? ` by ${earlier.agent}` : ""} at ${earlier.at}.`;
  throw new AmsError("INVALID_INPUT", problem, `Read it with \`ams handoff show ${id}\`.`);
}

export async function finalize(wanted: { agent?: string; session_id?: string; all?: boolean }, context: Context) {
  const site = await openSite(context);
  await runImport(context, { projects: [site.checkout] });
  const matching = new LocalChats(site).filter(
    ({ agent, session_id }) => agent === (wanted.agent ?? agent) && session_id === (wanted.session_id ?? session_id),
  );
  if (matching.length === 0 && !wanted.all)
    throw new AmsError("NOT_FOUND", "No such chat was found in this checkout.", "See `ams history status`.");
  const chats = inState(site.ledger, (state) => {
    const isOpen = (chat: (typeof matching)[number]) =>
      Date.now() - Date.parse(chat.span.ended) < freshMs && !readLiveChat(state, chat).hasEnded;
    const chosen = wanted.all ? matching.filter(isOpen) : matching.slice(0, 1);
    for (const chat of chosen) updateLiveChat(state, chat, { isAtRest: true, hasEnded: true });
    return chosen;
  });
  const stored = readHandoffs(site.ledger, site.project.keys);
  const written = chats.flatMap((chat) => handoffFrom(site, chat, stored) ?? []);
  await saveHandoffs(site, written);
  reportWrite(context, site.ledger, "Leave a hand-off");
  return { handoffs: (await survey(site)).filter(({ id }) => written.some((one) => one.id === id)).map(listed) };
}
