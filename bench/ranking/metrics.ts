// The standard retrieval metrics: nDCG, recall and hit rate.
import { mean, sum } from "es-toolkit";

/** How relevant each document is to a query. A document that is not listed has grade 0. */
export type Grades = ReadonlyMap<string, number>;

/** Computes nDCG as trec_eval and BEIR do, with the grade itself as the gain. */
function ndcg(ranking: readonly string[], grades: Grades, depth: number): number {
  const discounted = (gains: readonly number[]) =>
    sum(gains.slice(0, depth).map((gain, index) => gain / Math.log2(index + 2)));
  return discounted(ranking.map((id) => grades.get(id) ?? 0)) / discounted([...grades.values()].sort((a, b) => b - a));
}

export function countRelevant(ranking: readonly string[], grades: Grades, depth: number): number {
  return ranking.slice(0, depth).filter((id) => grades.has(id)).length;
}

export function scoreRankings(runs: readonly { ranking: readonly string[]; grades: Grades }[]): Record<string, number> {
  const average = (metric: (ranking: readonly string[], grades: Grades) => number) =>
    mean(runs.map(({ ranking, grades }) => metric(ranking, grades)));
  return {
    ndcg10: average((ranking, grades) => ndcg(ranking, grades, 10)),
    recall10: average((ranking, grades) => countRelevant(ranking, grades, 10) / grades.size),
    hit1: average((ranking, grades) => countRelevant(ranking, grades, 1)),
    hit5: average((ranking, grades) => Math.min(1, countRelevant(ranking, grades, 5))),
  };
}
