import type { Monitor } from "../platform/progress.ts";
import type { TermWeights } from "../text/analysis/snippet.ts";
import type { Notice, ReadContext } from "../transactions/read-context.ts";
import { withCurrentHistory } from "./current-history.ts";
import { explainMiss, explainWeakMatch } from "./explain-miss.ts";
import { conditionsOf, type Filters } from "./filters.ts";
import type { Stream } from "./fusion.ts";
import { omittedProcedures } from "./omitted-procedures.ts";
import type { Correction, QueryTerm } from "./query-terms.ts";
import { type Asked, embedQuestion, readQuestion } from "./question.ts";
import { notRatedWrong } from "./rated-wrong.ts";
import { exchangesOf, rerank, rerankDepth } from "./rerank.ts";
import { type Match, readMatch } from "./results.ts";
import { select } from "./select.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Ranked } from "./standing.ts";
import type { WhyEmpty } from "./why-empty.ts";

export interface FindRequest extends Asked, Filters {
  readonly rerank?: boolean;
  /** For what an agent is handed as context. A search shows such an item, with its mark. */
  readonly omitsWrong?: boolean;
}

export type RankedMatch = Match & {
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
    ...conditionsOf(request, readContext.scope),
    ...(request.omitsWrong ? notRatedWrong(readContext) : []),
  ];
  const meaning = await embedQuestion(readContext, request);
  const notices = [...readContext.notices, ...(meaning.notice ? [meaning.notice] : [])];
  const wantsReranking = request.rerank ?? readContext.settings.config.rerank ?? false;

  const read = (snapshot: Snapshot) => {
    const question = readQuestion(snapshot, request, meaning);
    const selection = select(snapshot, question, filters);
    const { selected, streams, relevant } = selection;
    const depth = Math.max(request.limit + (request.phase ? spares : 0), wantsReranking ? rerankDepth : 0);
    const terms = [
      ...new Map(question.wordings.flatMap(({ terms }) => terms.map((term) => [term.term, term] as const))).values(),
    ];
    const weights = new Map(terms.map(({ term, importance }) => [term, importance]));
    const miss = { memory: readContext, snapshot, question, filters, selection, notices };
    const lacks = () =>
      relevant.length > 0
        ? omittedProcedures(snapshot, question, filters, selection.weighed)
        : [explainWeakMatch(miss)];
    return {
      matches: selected.slice(0, depth).map(({ ranked, step }) => ({
        ...readMatch(snapshot, ranked, weights),
        ...(enrich?.(snapshot, ranked.item) as Partial<Extra>),
        found_by: step,
        ranked,
        exchanges: wantsReranking ? exchangesOf(snapshot, ranked) : undefined,
      })),
      total: selected.length,
      why_empty: selected.length > 0 ? undefined : explainMiss(miss),
      notices: selected.length > 0 ? [...notices, ...lacks()] : notices,
      corrections: request.mode === "vector" ? [] : question.wordings.flatMap(({ corrections }) => corrections),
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
