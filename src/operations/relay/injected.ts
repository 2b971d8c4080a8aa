import { logRecall } from "../../retrieval/recall-log.ts";
import { countUsage, unaskedTasks } from "../metering.ts";
import type { Context } from "../operation.ts";
import type { Injected } from "../relay.ts";

/** Counts what a hook has delivered, where the memory is. */
export function countInjected(context: Context, { moment, has_handoff, ids, ...cost }: Injected): void {
  const call = { operation: `hook ${moment}`, task: has_handoff ? unaskedTasks.handoff : unaskedTasks.recall };
  countUsage(context, call, cost);
  if (ids.length === 0) return;
  logRecall(
    context,
    { operation: call.operation, agent: context.caller.agent },
    ids.map((id) => ({ id })),
  );
}
