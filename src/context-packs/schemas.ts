import * as z from "zod";
import { DeliveredHandoff } from "../handoffs/schemas.ts";
import { count, inclusions, query, queryOptions } from "../operations/schemas.ts";
import { Overhead, ResultList, SearchResult } from "../search/schemas.ts";
import { UsageNotice } from "../usage/metering.ts";

export const ContextInput = z.strictObject({
  task: query.describe("what you are about to do"),
  max_tokens: count(200_000).default(2000).describe("the most tokens of memory to return"),
  ...queryOptions,
  ...inclusions,
});
export type ContextInput = z.output<typeof ContextInput>;

const PackSection = SearchResult.omit({ score: true, snippet: true }).extend({
  /** This is left out for the user's own items, to save tokens. */
  scope: z.literal("shared").optional(),
  text: z.string(),
});
export type PackSection = z.infer<typeof PackSection>;

const RecentSession = SearchResult.pick({ path: true, title: true, date: true }).extend({ summary: z.string() });
export type RecentSession = z.infer<typeof RecentSession>;

export const ContextResponse = ResultList.omit({ results: true }).extend({
  context_pack: z.object({ notice: z.string(), sections: z.array(PackSection), omitted: z.int() }),
  recent_sessions: z.array(RecentSession),
  sources: z.array(z.string()),
  memory_prompt_overhead: Overhead,
});
export type ContextResponse = z.infer<typeof ContextResponse>;

const TaskHealth = z.object({
  /** The status is `degraded` if sync is stuck, or if the response had to do without something that `notices` names. */
  status: z.enum(["ok", "degraded"]),
  repository: z.string(),
  user: z.string(),
  items: z.int(),
  pending_vectors: z.int(),
  project: z.string().optional(),
  /** This counts the candidates of every project. */
  pending_candidates: z.int().optional(),
  /** Set only if the last sync did not succeed. */
  sync: z.enum(["conflict", "failed"]).optional(),
});
export type TaskHealth = z.infer<typeof TaskHealth>;

export const BeginResponse = ContextResponse.extend({
  task_id: z.string(),
  health: TaskHealth,
  handoff: DeliveredHandoff.nullable(),
  usage_report_notice: UsageNotice.optional(),
  /** One line for the agent to pass on to the user. It is repeated until `ams skills notify --ack`. */
  skills_notice: z.string().optional(),
});
export type BeginResponse = z.infer<typeof BeginResponse>;
