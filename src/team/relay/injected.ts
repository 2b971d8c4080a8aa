import type { Context } from "../../operations/operation.ts";
import { logRecall } from "../../search/recall-log.ts";
import { countUsage, unaskedTasks } from "../../usage/metering.ts";
import type { Injected } from "./operations.ts";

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
