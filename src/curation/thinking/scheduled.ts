import { thinkingActions } from "../../config/llm-config.ts";
import { storeOf } from "../../operations/context.ts";
import { failureOf } from "../../operations/failure.ts";
import type { Context } from "../../operations/operation.ts";
import { lastScheduledRun, noteScheduledRun } from "../distilling/schedule.ts";
import { think } from "./think.ts";

/** Both actions, over every project, with the presets of the host `daemon`. Returns how many candidates it added. */
export async function thinkOnSchedule(context: Context, _input: object): Promise<number> {
  const { caller } = context;
  const store = storeOf(context);
  const attempt = { at: new Date().toISOString(), failures: (lastScheduledRun(store)?.failures ?? 0) + 1 };
  // A failure until it ends, so that one that is killed is not repeated at once.
  noteScheduledRun(store, attempt);
  try {
    let added = 0;
    const asDaemon = { ...context, caller: { ...caller, agent: "daemon" } };
    for (const action of thinkingActions)
      added += (await think(action, { llm: true, all_projects: true }, asDaemon)).candidates.length;
    noteScheduledRun(store, { ...attempt, failures: 0 });
    return added;
  } catch (error) {
    const { message, fix } = failureOf(error);
    noteScheduledRun(store, { ...attempt, problem: { message, fix } });
    throw error;
  }
}
