import type { Notice } from "../../transactions/read-context.ts";
import { dedupeParams, rerankParams } from "../params.ts";
import { toTermWeights } from "../query/terms.ts";
import { readExchanges, wantsReranking } from "../ranking/rerank.ts";
import type { Passage, PipelineRequest, RankedList, SearchOutcome } from "../types.ts";
import { explainOmittedProcedures } from "./omitted-procedures.ts";
import { readPassage } from "./passages.ts";
import { explainEmptySearch, explainWeakMatch, type RankedSearch } from "./why-empty.ts";

/**
 * Reads everything that the later stages need from the snapshot before it closes: the passages of the best hits, and
 * the reasons for an empty or weak response.
 */
export function readOutcome(
  search: RankedSearch,
  lists: readonly RankedList[],
  request: PipelineRequest,
): SearchOutcome {
  const { readContext, snapshot, query, ranking } = search;
  // If several variants have the same term, the term keeps its first position and takes its last weight.
  const termsByText = new Map(query.variants.flatMap(({ terms }) => terms).map((term) => [term.term, term]));
  const terms = [...termsByText.values()];
  const termWeights = toTermWeights(terms);

  const willRerank = wantsReranking(request, readContext.settings);
  const spares = request.phase ? dedupeParams.spares : 0;
  const passageCount = Math.max(request.limit + spares, willRerank ? rerankParams.depth : 0);
  const passages = ranking.selected.slice(0, passageCount).map((hit): Passage => {
    const passage = readPassage(snapshot, hit, termWeights);
    return {
      ...passage,
      whole: request.readWhole?.(snapshot, hit.item) ?? passage.whole,
      exchanges: willRerank ? readExchanges(snapshot, hit) : undefined,
      found_by: hit.foundBy,
      votes: hit.votes,
      boosts: hit.boosts,
    };
  });

  const notices = [...readContext.notices, ...(query.notice ? [query.notice] : [])];
  const isEmpty = ranking.selected.length === 0;
  return {
    passages,
    total: ranking.selected.length,
    duplicates: 0,
    whyEmpty: isEmpty ? explainEmptySearch(search, notices) : undefined,
    notices: isEmpty ? notices : [...notices, ...explainGaps(search)],
    corrections: query.mode === "vector" ? [] : query.variants.flatMap(({ corrections }) => corrections),
    terms,
    termWeights,
    lists,
  };
}

/** Says what a response that has results still lacks. */
function explainGaps(search: RankedSearch): Notice[] {
  return search.ranking.relevant.length > 0 ? explainOmittedProcedures(search) : [explainWeakMatch(search)];
}
