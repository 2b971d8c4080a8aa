import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { readHandoffs, writeHandoff } from "../store/records/handoffs.ts";
import { withStoreState } from "../transactions/project-context.ts";
import { withWriteContext } from "../transactions/write-context.ts";
import { countAcceptance, handoffNotFoundError, screenHandoffInput, toListing } from "./actions.ts";
import { serverMachine } from "./offer.ts";
import type { HandoffInput, ListedHandoff } from "./schemas.ts";
import { claimHandoffs } from "./state/claims.ts";

// The actions of `memory_handoff` for an agent that calls a team server, which has no checkout and so knows no branch.

export const serverActions = { list, show, create, accept };

async function list({ limit }: HandoffInput, context: Context) {
  return { handoffs: listHandoffs(context).slice(0, limit) };
}

async function show({ id }: HandoffInput, context: Context) {
  return { handoff: getHandoff(listHandoffs(context), id) };
}

function create(input: HandoffInput, context: Context) {
  const content = screenHandoffInput(storeOf(context), input, context);
  return withWriteContext(context, { inProject: true }, async ({ store, readContext: { scope } }) => {
    const date = new Date().toISOString();
    const { id: project = "", keys = [] } = scope.project ?? {};
    // The same words on the same day are the same hand-off.
    const id = `h-${fingerprint(JSON.stringify([content, date.slice(0, 10)])).slice(0, 12)}`;
    const isRepeat = readHandoffs(store, keys).some((stored) => stored.id === id);
    if (!isRepeat) await writeHandoff(store, { id, date, project, machine: serverMachine, follows: [], ...content });
    return { result: { handoff: getHandoff(listHandoffs(context, keys), id) }, message: "Leave a hand-off" };
  });
}

async function accept({ id, agent }: HandoffInput, context: Context) {
  const store = storeOf(context);
  const handoffs = listHandoffs(context);
  const handoff = id === undefined ? handoffs[0] : getHandoff(handoffs, id);
  const claimant = { agent: store.sanitize(agent ?? context.caller.agent) };
  const isClaimed = handoff && withStoreState(store, (state) => claimHandoffs(state, [handoff], claimant));
  if (!isClaimed && id !== undefined)
    throw new AmsError("INVALID_INPUT", `${id} was claimed already.`, `Read it with \`ams handoff show ${id}\`.`);
  return countAcceptance(context, isClaimed ? getHandoff(listHandoffs(context), handoff.id) : undefined);
}

/** Only the newest hand-off is open. */
function listHandoffs(context: Context, projectKeys = context.scope.project?.keys ?? []): ListedHandoff[] {
  const store = storeOf(context);
  return withStoreState(store, (state) =>
    readHandoffs(store, projectKeys).map((handoff, index) =>
      toListing(state, handoff, index === 0 ? "open" : "superseded"),
    ),
  );
}

function getHandoff(handoffs: readonly ListedHandoff[], id: string | undefined): ListedHandoff {
  const handoff = handoffs.find((candidate) => id === undefined || candidate.id === id);
  if (handoff) return handoff;
  throw handoffNotFoundError(id);
}
