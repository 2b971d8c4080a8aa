import { type PhaseId, resolvePhase } from "../config/phases.ts";
import { fingerprint } from "../platform/hash.ts";
import type { Monitor } from "../platform/progress.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { foldText } from "../text/analysis/terms.ts";
import type { Notice, ReadContext } from "../transactions/read-context.ts";
import { appraise } from "./appraise.ts";
import { charsOf, fitToChars, minCharsPerResult } from "./budget.ts";
import { type Diagnostics, diagnose } from "./diagnostics.ts";
import { distinct } from "./duplicates.ts";
import { type Finding, type FindRequest, find } from "./find.ts";
import { type Overhead, overheadOf } from "./overhead.ts";
import type { Correction } from "./query-terms.ts";
import { byReputation } from "./reputation.ts";
import { type Result, snippetLength, toResult } from "./results.ts";
import { type Allowance, allowanceOf, spendAllowance, type TaskSearch } from "./task-budget.ts";
import type { WhyEmpty } from "./why-empty.ts";

export interface SearchRequest extends Omit<FindRequest, "phase" | "limit"> {
  readonly limit?: number;
  readonly phase?: PhaseId;
  readonly task_id?: string;
  readonly allow_repeat?: boolean;
  readonly explain?: boolean;
}

export interface Answer {
  results: Result[];
  why_empty?: WhyEmpty;
  notices?: Notice[];
}

export interface Budget {
  phase?: PhaseId;
  items: number;
  chars: number;
  used_chars: number;
  /** Relevant items that were left out, `duplicates` among them. */
  omitted: number;
  duplicates: number;
  task_chars_left?: number;
}

export interface SearchAnswer extends Answer {
  budget?: Budget;
  memory_prompt_overhead?: Overhead;
  corrections?: Correction[];
  diagnostics?: Diagnostics;
}

const defaultLimit = 10;
/** Even where a budget has room: an agent that wants more can read the file. */
const longestSnippetInPhase = 600;

export async function search(
  readContext: ReadContext,
  request: SearchRequest,
  monitor?: Monitor,
): Promise<SearchAnswer> {
  const { settings } = readContext;
  const phase = request.phase && resolvePhase(request.phase, settings.config.phases);
  const limit = Math.min(request.limit ?? phase?.items ?? defaultLimit, phase?.items ?? Number.POSITIVE_INFINITY);
  const asked = { ...request, phase, limit };
  const task = taskSearchOf(readContext, request);

  // A search that will be refused is not run. One that is run may still lose to another meanwhile.
  const before = task && allowanceOf(settings, task);
  const finding = before?.refusal ? undefined : await find(readContext, asked, { monitor });
  const chosen = finding && choose(readContext, finding, asked);
  const { answer } =
    task && finding
      ? spendAllowance(settings, task, (allowance) => present(chosen, asked, allowance))
      : present(chosen, asked, before);
  if (answer.budget) answer.memory_prompt_overhead = overheadOf({ results: answer.results }, settings.tokenizer);
  return answer;
}

/** The matches to show, before any budget. */
function choose(readContext: ReadContext, finding: Finding, { phase, limit }: FindRequest) {
  const { matches, weights } = finding;
  const { kept, duplicates } = phase
    ? distinct(matches, limit, weights)
    : { kept: matches.slice(0, limit), duplicates: 0 };
  return { ...finding, kept: appraise(readContext, kept), duplicates };
}

function present(
  finding: ReturnType<typeof choose> | undefined,
  { phase, limit, explain }: FindRequest & Pick<SearchRequest, "explain">,
  allowance: Allowance | undefined,
): { answer: SearchAnswer; used: number } {
  const { kept = [], duplicates = 0, weights = new Map(), total = 0 } = (!allowance?.refusal && finding) || {};
  const chars = Math.min(phase?.chars ?? Number.POSITIVE_INFINITY, allowance?.left ?? Number.POSITIVE_INFINITY);
  const shown = byReputation(kept.slice(0, chars / minCharsPerResult));
  const results = Number.isFinite(chars)
    ? fitToChars(shown, weights, { chars, longestSnippet: phase ? longestSnippetInPhase : snippetLength })
    : shown.map((match) => toResult(match, weights));
  const used = charsOf(results);

  const answer: SearchAnswer = { results };
  if (phase || allowance) {
    const omitted = (phase ? total : kept.length) - results.length;
    answer.budget = {
      ...(phase && { phase: phase.phase }),
      items: limit,
      chars,
      used_chars: used,
      omitted,
      duplicates,
    };
    if (allowance) answer.budget.task_chars_left = allowance.left - used;
  }
  if (results.length === 0) answer.why_empty = allowance?.refusal ?? finding?.why_empty;
  if (finding?.corrections.length) answer.corrections = [...finding.corrections];
  if (finding?.notices.length) answer.notices = [...finding.notices];
  if (finding && explain) answer.diagnostics = diagnose(finding, shown);
  return { answer, used };
}

function taskSearchOf({ scope }: ReadContext, request: SearchRequest): TaskSearch | undefined {
  const {
    task_id,
    allow_repeat = false,
    query,
    alt_queries = [],
    phase,
    type,
    tag,
    since,
    until,
    all_projects,
  } = request;
  if (task_id === undefined) return undefined;
  const wordings = [query, ...alt_queries].map((text) => toOneLine(foldText(text)));
  const asked = [
    scope.repository.name,
    scope.user,
    scope.project?.name,
    phase,
    wordings,
    type,
    tag ?? [],
    since,
    until,
    all_projects === true,
    request.include_expired === true,
    request.include_procedure === true,
  ];
  return { task: fingerprint(task_id), question: fingerprint(JSON.stringify(asked)), allowRepeat: allow_repeat };
}
