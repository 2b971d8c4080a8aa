import { mean, uniq } from "es-toolkit";
import { AmsError } from "../../src/platform/errors.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import { connect, selectValue, statement } from "../../src/platform/sqlite/connection.ts";
import type { SearchRequest } from "../../src/search/pipeline.ts";
import { searchModes } from "../../src/search/query/parse.ts";
import type { SearchResult } from "../../src/search/schemas.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { type Measurement, prefixFigures } from "../support/measurement.ts";
import { insertPlain, searchPlain } from "../support/plain-index.ts";
import { measureHitsLost } from "./agent-results.ts";
import { scoreRankings } from "./metrics.ts";
import { type RankingTask, type ResultRef, runTasks, sampleEvenly, searchForTask, toRanking } from "./tasks.ts";

type Searcher = (task: RankingTask) => ResultRef[] | Promise<ResultRef[]>;

/** With fewer vectors the prefilter keeps most of them, and agreeing with an exact scan proves nothing. */
const minVectorsToCheck = 2000;

/** Scores each search mode on the tasks, and plain FTS5 over the same items as a baseline. */
export async function measureRanking(
  name: string,
  readContext: ReadContext,
  allTasks: readonly RankingTask[],
  { rerank }: { rerank?: boolean },
  monitor: Monitor,
): Promise<Measurement> {
  const tasks = allTasks.filter(({ grades }) => grades.size > 0);
  const plainDb = connect(":memory:");
  const searchers: Record<string, Searcher> = { plain_fts5: createPlainSearcher(readContext, plainDb) };
  for (const mode of searchModes.toReversed())
    if (mode !== "vector" || readContext.settings.model !== "off")
      searchers[mode] = createSearcher(readContext, { mode });
  if (rerank) searchers.reranked = createSearcher(readContext, { rerank });

  const figures: Record<string, number> = {};
  for (const [row, find] of Object.entries(searchers)) {
    const results = await runTasks(`${name}, ${row}`, tasks, find, monitor);
    const runs = tasks.map((task, index) => ({ grades: task.grades, ranking: toRanking(task, results[index] ?? []) }));
    Object.assign(figures, prefixFigures(row, scoreRankings(runs)));
  }
  plainDb.close();
  figures.queries = tasks.length;
  figures.hybrid_over_keyword = (figures["hybrid.ndcg10"] ?? 0) - (figures["keyword.ndcg10"] ?? 0);
  if (rerank) figures.rerank_gain = (figures["reranked.ndcg10"] ?? 0) - (figures["hybrid.ndcg10"] ?? 0);
  figures.hits_lost_to_phase = await measureHitsLost(readContext, tasks, monitor);
  return {
    figures: prefixFigures(name, figures),
    notes: findUnknownNames(readContext, tasks).map(
      (unknown) => `${name}: nothing in the memory is ${unknown}, which a task expects.`,
    ),
  };
}

/** Measures how much of an exact vector scan's top ten a search still returns with the binary prefilter. */
export async function measurePrefilter(
  readContext: ReadContext,
  allTasks: readonly RankingTask[],
  monitor: Monitor,
): Promise<Measurement> {
  const vectors = selectValue<number>(readContext.db, "SELECT count(*) FROM vectors") ?? 0;
  if (vectors < minVectorsToCheck) return { figures: {} };
  const tasks: RankingTask[] = [];
  for (const sampled of sampleEvenly(allTasks, 500)) {
    const task = { ...sampled, tag: undefined };
    // A query that the model cannot read has no results, and would agree trivially.
    if ((await searchForTask(readContext, task, { limit: 1, mode: "vector" })).results.length > 0) tasks.push(task);
  }
  if (tasks.length === 0) return { figures: {} };
  const figures: Record<string, number> = {};
  for (const mode of ["vector", "hybrid"] as const) {
    const prefiltered = await runTasks(`prefiltered ${mode}`, tasks, createSearcher(readContext, { mode }), monitor);
    const exact = await runTasks(`exact ${mode}`, tasks, createSearcher(readContext, { mode, exact: true }), monitor);
    const kept = exact.map((expected, index) => {
      const ids = new Set(prefiltered[index]?.map(({ id }) => id));
      return expected.filter(({ id }) => ids.has(id)).length / expected.length;
    });
    figures[`${mode}.top_ten_kept`] = mean(kept);
  }
  return { figures: prefixFigures("shortlist", { ...figures, real_vectors: vectors, queries: tasks.length }) };
}

export function createSearcher(
  readContext: ReadContext,
  options: Partial<SearchRequest>,
): (task: RankingTask) => Promise<SearchResult[]> {
  return async (task) => {
    const { results, notices } = await searchForTask(readContext, task, options);
    // An English-only reranker rightly skips other languages. A missing reranker would make the figures misleading.
    const missing = notices?.find(({ code, message }) => code === "not_reranked" && !message.includes("English-only"));
    if (missing) throw new AmsError("MODEL_UNAVAILABLE", missing.message, missing.fix);
    return results;
  };
}

function createPlainSearcher({ db }: ReadContext, plainDb: ReadContext["db"]): Searcher {
  const sql = `
    SELECT key AS id, path, (SELECT json_group_array(tag) FROM tags WHERE item = items.id) AS tags,
      title || ' ' || (SELECT group_concat(trail || ' ' || text, ' ') FROM chunks WHERE item = items.id) AS text
    FROM items ORDER BY path, line`;
  const items = statement<ResultRef & { tags: string; text: string }>(db, sql).all();
  insertPlain(
    plainDb,
    items.map(({ text }) => text),
  );
  return ({ query, tag }) =>
    searchPlain(plainDb, query, tag ? items.length : 10)
      .flatMap((row) => items[row] ?? [])
      .filter(({ tags }) => !tag || tags.includes(JSON.stringify(tag)))
      .slice(0, 10);
}

function findUnknownNames({ db }: ReadContext, tasks: readonly RankingTask[]): string[] {
  const known = new Set(statement<string[]>(db, "SELECT key, path FROM items").raw().all().flat());
  return uniq(tasks.flatMap(({ grades }) => [...grades.keys()]))
    .filter((name) => !known.has(name))
    .slice(0, 10);
}
