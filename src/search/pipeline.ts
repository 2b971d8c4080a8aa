// The search pipeline. Every search, context pack and task start goes through `runPipeline`.

import { type PhaseId, resolvePhase } from "../config/phases.ts";
import type { Monitor } from "../platform/progress.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { measureOverhead } from "./budget/overhead.ts";
import { buildResponse } from "./budget/response.ts";
import { checkAllowance, identifyTaskSearch, spendAllowance } from "./budget/task.ts";
import { buildFilterMask, buildFilters } from "./filters.ts";
import { embedQuery, parseQuery } from "./query/parse.ts";
import { boost } from "./ranking/boosts.ts";
import { dedupe } from "./ranking/dedupe.ts";
import { fuse } from "./ranking/fusion.ts";
import { rerank } from "./ranking/rerank.ts";
import { applyThreshold } from "./ranking/threshold.ts";
import { withCurrentHistory } from "./reader/current-history.ts";
import { annotate } from "./results/annotate.ts";
import { readOutcome } from "./results/outcome.ts";
import { retrieve } from "./retrievers/registry.ts";
import type { SearchResponse } from "./schemas.ts";
import type { PipelineRequest, SearchOutcome } from "./types.ts";

/**
 * Runs the ten stages of a search. The caller supplies the last, because a search is budgeted in characters and a
 * context pack in tokens. Stages 1 to 6 are synchronous and read one snapshot of the index, so the model embeds the
 * query before they start.
 */
export async function runPipeline<Response>(
  readContext: ReadContext,
  request: PipelineRequest,
  fitToBudget: (outcome: SearchOutcome) => Response,
  monitor: Monitor = {},
): Promise<Response> {
  const filters = [...buildFilters(request, readContext.scope), ...(request.extraFilters ?? [])];
  const embedding = await embedQuery(readContext, request);

  const found = await withCurrentHistory(
    readContext,
    (snapshot) => {
      const query = parseQuery(snapshot, request, embedding); // 1. Parse
      const mask = buildFilterMask(snapshot, filters); // 2. Filter
      const lists = retrieve(snapshot, query, mask); // 3. Retrieve
      const fused = fuse(snapshot, lists); // 4. Fuse
      const boosted = boost(snapshot, fused, { query, mask, lists }); // 5. Boost
      const ranking = applyThreshold(snapshot, boosted, { query, mask }); // 6. Threshold
      return readOutcome({ readContext, snapshot, query, filters, ranking }, lists, request);
    },
    passagesOf,
  );

  const reranked = await rerank(found, request, readContext.settings, monitor); // 7. Rerank
  const distinct = dedupe(reranked, request); // 8. Dedupe
  const passages = annotate(readContext, distinct.passages); // 9. Annotate
  return fitToBudget({ ...distinct, passages }); // 10. Budget
}

const passagesOf = (outcome: SearchOutcome) => outcome.passages;

export interface SearchRequest extends Omit<PipelineRequest, "phase" | "limit"> {
  readonly limit?: number;
  readonly phase?: PhaseId;
  readonly task_id?: string;
  readonly allow_repeat?: boolean;
  readonly explain?: boolean;
}

const defaultLimit = 10;

/** Answers `ams search`: runs the pipeline within the character budgets of the phase and the task, if there are any. */
export async function searchMemory(
  readContext: ReadContext,
  request: SearchRequest,
  monitor?: Monitor,
): Promise<SearchResponse> {
  const { settings, scope } = readContext;
  const phase = request.phase && resolvePhase(request.phase, settings.config.phases);
  const limit = phase ? Math.min(request.limit ?? phase.items, phase.items) : (request.limit ?? defaultLimit);
  const resolved = { ...request, phase, limit };
  const task = identifyTaskSearch(scope, request);

  function fitToBudget(outcome: SearchOutcome): SearchResponse {
    if (!task) return buildResponse(outcome, resolved);
    // The allowance is read again, because another search of this task may have spent it meanwhile.
    return spendAllowance(settings, task, (allowance) => buildResponse(outcome, resolved, allowance));
  }

  const allowance = task && checkAllowance(settings, task);
  const response = allowance?.refusal
    ? buildResponse(undefined, resolved, allowance)
    : await runPipeline(readContext, resolved, fitToBudget, monitor);
  if (response.budget)
    response.memory_prompt_overhead = measureOverhead({ results: response.results }, settings.tokenizer);
  return response;
}
