import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { measureOverhead } from "../search/budget/overhead.ts";
import { type Handoff, pathOfHandoff, readHandoffs, writeHandoff } from "../store/records/handoffs.ts";
import { withStoreState } from "../transactions/project-context.ts";
import { withWriteContext } from "../transactions/write-context.ts";
import { automaticTaskLabels, countUsage } from "../usage/metering.ts";
import { handoffNotFoundError, screenHandoffInput } from "./actions.ts";
import { serverMachine } from "./offer.ts";
import type { HandoffInput, ListedHandoff } from "./operations.ts";
import { toHandoffOutput } from "./schemas.ts";
import { claimHandoffs, findClaim } from "./state/claims.ts";

// `memory_handoff` for an agent that calls a team server, which has no checkout and so knows no branch.

/** Only the newest is open. */
function survey(context: Context, keys = context.scope.project?.keys ?? []): ListedHandoff[] {
  const store = storeOf(context);
  return withStoreState(store, (state) =>
    readHandoffs(store, keys).map((stored, index) => {
      const claimed = findClaim(state, stored);
      const status = claimed ? "claimed" : index === 0 ? "open" : "superseded";
      return {
        ...toHandoffOutput(stored),
        path: pathOfHandoff(stored),
        status,
        session_id: stored.session_id,
        claimed,
      };
    }),
  );
}

function named(all: readonly ListedHandoff[], id: string | undefined): ListedHandoff {
  const found = all.find((one) => id === undefined || one.id === id);
  if (found) return found;
  throw handoffNotFoundError(id);
}

export const list = async ({ limit }: HandoffInput, context: Context) => ({
  handoffs: survey(context).slice(0, limit),
});

export const show = async ({ id }: HandoffInput, context: Context) => ({ handoff: named(survey(context), id) });

export function create(input: HandoffInput, context: Context) {
  const stated = screenHandoffInput(storeOf(context), input, context);
  return withWriteContext(context, { inProject: true }, async ({ store, readContext: { scope } }) => {
    const [date, { id: project = "", keys = [] } = {}] = [new Date().toISOString(), scope.project];
    // The same words on the same day are the same hand-off.
    const id = `h-${fingerprint(JSON.stringify([stated, date.slice(0, 10)])).slice(0, 12)}`;
    const handoff: Handoff = { id, date, project, machine: serverMachine, follows: [], ...stated };
    if (!readHandoffs(store, keys).some((one) => one.id === id)) await writeHandoff(store, handoff);
    return { result: { handoff: named(survey(context, keys), id) }, message: "Leave a hand-off" };
  });
}

export async function accept({ id, agent }: HandoffInput, context: Context) {
  const [store, all] = [storeOf(context), survey(context)];
  const wanted = id === undefined ? all[0] : named(all, id);
  const by = { agent: store.sanitize(agent ?? context.caller.agent) };
  const isTaken = wanted && withStoreState(store, (state) => claimHandoffs(state, [wanted], by));
  if (!isTaken && id !== undefined)
    throw new AmsError("INVALID_INPUT", `${id} was claimed already.`, `Read it with \`ams handoff show ${id}\`.`);
  const handoff = isTaken ? named(survey(context), wanted.id) : undefined;
  const overhead = measureOverhead({ handoff }, context.settings.tokenizer);
  if (handoff) countUsage(context, { operation: "handoff", task: automaticTaskLabels.handoff }, overhead);
  return { handoff: handoff ?? null, memory_prompt_overhead: overhead };
}
