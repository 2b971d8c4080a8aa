import { type PhaseId, resolvePhase } from "../config/phases.ts";
import { fingerprint } from "../platform/hash.ts";
import type { Monitor } from "../platform/progress.ts";
import { type TermWeights, toOneLine } from "../text/analysis/snippet.ts";
import { foldText } from "../text/analysis/terms.ts";
import type { Notice, ReadContext } from "../transactions/read-context.ts";
import { charsOf, fitToChars, minCharsPerResult } from "./budget/characters.ts";
import { measureOverhead, type Overhead } from "./budget/overhead.ts";
import { type Allowance, allowanceOf, spendAllowance, type TaskSearch } from "./budget/task.ts";
import { explainMiss, explainWeakMatch } from "./explain-miss.ts";
import { notRatedWrong, orderByFeedback } from "./feedback.ts";
import { buildFilters, type FilterOptions } from "./filters.ts";
import { embedQuery, parseQuery, type QueryInput } from "./query/parse.ts";
import type { Correction, QueryTerm } from "./query/terms.ts";
import type { Ranked } from "./ranking/boosts.ts";
import { dropDuplicates } from "./ranking/dedupe.ts";
import type { Stream } from "./ranking/fusion.ts";
import { exchangesOf, rerank, rerankDepth } from "./ranking/rerank.ts";
import { withCurrentHistory } from "./reader/current-history.ts";
import type { Snapshot } from "./reader/snapshot.ts";
import { annotate } from "./results/annotate.ts";
import { type Diagnostics, diagnose } from "./results/diagnostics.ts";
import { omittedProcedures } from "./results/omitted-procedures.ts";
import { type Passage, readPassage, type SearchResult, snippetLength, toResult } from "./results/passages.ts";
import type { WhyEmpty } from "./results/why-empty.ts";
import { select } from "./select.ts";

export interface SearchRequest extends Omit<FindRequest, "phase" | "limit"> {
  readonly limit?: number;
  readonly phase?: PhaseId;
  readonly task_id?: string;
  readonly allow_repeat?: boolean;
  readonly explain?: boolean;
}

export interface ResultList {
  results: SearchResult[];
  why_empty?: WhyEmpty;
  notices?: Notice[];
}

export interface BudgetReport {
  phase?: PhaseId;
  items: number;
  chars: number;
  used_chars: number;
  /** Relevant items that were left out, `duplicates` among them. */
  omitted: number;
  duplicates: number;
  task_chars_left?: number;
}

export interface SearchResponse extends ResultList {
  budget?: BudgetReport;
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
): Promise<SearchResponse> {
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
  if (answer.budget) answer.memory_prompt_overhead = measureOverhead({ results: answer.results }, settings.tokenizer);
  return answer;
}

/** The matches to show, before any budget. */
function choose(readContext: ReadContext, finding: Finding, { phase, limit }: FindRequest) {
  const { matches, weights } = finding;
  const { kept, duplicates } = phase
    ? dropDuplicates(matches, limit, weights)
    : { kept: matches.slice(0, limit), duplicates: 0 };
  return { ...finding, kept: annotate(readContext, kept), duplicates };
}

function present(
  finding: ReturnType<typeof choose> | undefined,
  { phase, limit, explain }: FindRequest & Pick<SearchRequest, "explain">,
  allowance: Allowance | undefined,
): { answer: SearchResponse; used: number } {
  const { kept = [], duplicates = 0, weights = new Map(), total = 0 } = (!allowance?.refusal && finding) || {};
  const chars = Math.min(phase?.chars ?? Number.POSITIVE_INFINITY, allowance?.left ?? Number.POSITIVE_INFINITY);
  const shown = orderByFeedback(kept.slice(0, chars / minCharsPerResult));
  const results = Number.isFinite(chars)
    ? fitToChars(shown, weights, { chars, longestSnippet: phase ? longestSnippetInPhase : snippetLength })
    : shown.map((match) => toResult(match, weights));
  const used = charsOf(results);

  const answer: SearchResponse = { results };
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

export interface FindRequest extends QueryInput, FilterOptions {
  readonly rerank?: boolean;
  /** For what an agent is handed as context. A search shows such an item, with its mark. */
  readonly omitsWrong?: boolean;
}

export type RankedMatch = Passage & {
  readonly ranked: Ranked;
  /** Of a chat that is to be reranked: the exchanges that the streams found. */
  readonly exchanges?: readonly string[];
};

/** What a search found, before it is cut to any budget. */
export interface Finding<Found extends RankedMatch = RankedMatch> {
  /** Best first, and a few more than were asked for, to stand in for duplicates. */
  readonly matches: readonly Found[];
  /** How many items were selected in all. */
  readonly total: number;
  readonly why_empty: WhyEmpty | undefined;
  readonly notices: readonly Notice[];
  readonly corrections: readonly Correction[];
  readonly terms: readonly QueryTerm[];
  readonly weights: TermWeights;
  readonly streams: readonly Stream[];
}

const spares = 10;

/** `enrich` reads whatever else the caller needs of a match, from the same snapshot. */
export async function find<Extra extends object>(
  readContext: ReadContext,
  request: FindRequest,
  { monitor = {}, enrich }: { monitor?: Monitor; enrich?: (snapshot: Snapshot, item: number) => Extra } = {},
): Promise<Finding<RankedMatch & Partial<Extra>>> {
  const filters = [
    ...buildFilters(request, readContext.scope),
    ...(request.omitsWrong ? notRatedWrong(readContext) : []),
  ];
  const meaning = await embedQuery(readContext, request);
  const notices = [...readContext.notices, ...(meaning.notice ? [meaning.notice] : [])];
  const wantsReranking = request.rerank ?? readContext.settings.config.rerank ?? false;

  const read = (snapshot: Snapshot) => {
    const question = parseQuery(snapshot, request, meaning);
    const selection = select(snapshot, question, filters);
    const { selected, streams, relevant } = selection;
    const depth = Math.max(request.limit + (request.phase ? spares : 0), wantsReranking ? rerankDepth : 0);
    const terms = [
      ...new Map(question.variants.flatMap(({ terms }) => terms.map((term) => [term.term, term] as const))).values(),
    ];
    const weights = new Map(terms.map(({ term, importance }) => [term, importance]));
    const miss = { memory: readContext, snapshot, question, filters, selection, notices };
    const lacks = () =>
      relevant.length > 0
        ? omittedProcedures(snapshot, question, filters, selection.weighed)
        : [explainWeakMatch(miss)];
    return {
      matches: selected.slice(0, depth).map(({ ranked, step }) => ({
        ...readPassage(snapshot, ranked, weights),
        ...(enrich?.(snapshot, ranked.item) as Partial<Extra>),
        found_by: step,
        ranked,
        exchanges: wantsReranking ? exchangesOf(snapshot, ranked) : undefined,
      })),
      total: selected.length,
      why_empty: selected.length > 0 ? undefined : explainMiss(miss),
      notices: selected.length > 0 ? [...notices, ...lacks()] : notices,
      corrections: request.mode === "vector" ? [] : question.variants.flatMap(({ corrections }) => corrections),
      terms,
      weights,
      streams,
    };
  };
  const finding = await withCurrentHistory(readContext, read, ({ matches }) => matches);
  if (!wantsReranking || finding.matches.length < 2) return finding;
  const { matches, notice } = await rerank(finding, request, readContext.settings, monitor);
  return { ...finding, matches, notices: notice ? [...finding.notices, notice] : finding.notices };
}
