import { mean, unique } from "../../src/platform/collections.ts";
import { AmsError } from "../../src/platform/errors.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import { connect, selectValue, statement } from "../../src/platform/sqlite.ts";
import { modes } from "../../src/search/question.ts";
import type { Result } from "../../src/search/results.ts";
import type { SearchRequest } from "../../src/search/search.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { type Findings, prefixed } from "../findings.ts";
import { insertPlain, searchPlain } from "../plain-search.ts";
import { ask, type Found, rankingOf, runTasks, sampleOf } from "./asking.ts";
import { scoreRankings } from "./metrics.ts";
import { measureHitsLost } from "./phases.ts";
import type { Task } from "./tasks.ts";

type Searcher = (task: Task) => Found[] | Promise<Found[]>;

/** Under this many vectors the shortlist is most of them, and agreeing with an exact scan proves nothing. */
const vectorsWorthChecking = 2000;

/** Scores each mode of the real search on `tasks`, beside plain FTS5 over the same items. */
export async function measureRanking(
  name: string,
  readContext: ReadContext,
  allTasks: readonly Task[],
  { rerank }: { rerank?: boolean },
  monitor: Monitor,
): Promise<Findings> {
  const tasks = allTasks.filter(({ grades }) => grades.size > 0);
  const plainDb = connect(":memory:");
  const searchers: Record<string, Searcher> = { plain_fts5: plainSearcher(readContext, plainDb) };
  for (const mode of modes.toReversed())
    if (mode !== "vector" || readContext.settings.model !== "off") searchers[mode] = searcher(readContext, { mode });
  if (rerank) searchers.reranked = searcher(readContext, { rerank });

  const figures: Record<string, number> = {};
  for (const [row, find] of Object.entries(searchers)) {
    const found = await runTasks(`${name}, ${row}`, tasks, find, monitor);
    const runs = tasks.map((task, index) => ({ grades: task.grades, ranking: rankingOf(task, found[index] ?? []) }));
    Object.assign(figures, prefixed(row, scoreRankings(runs)));
  }
  plainDb.close();
  figures.queries = tasks.length;
  figures.hybrid_over_keyword = (figures["hybrid.ndcg10"] ?? 0) - (figures["keyword.ndcg10"] ?? 0);
  if (rerank) figures.rerank_gain = (figures["reranked.ndcg10"] ?? 0) - (figures["hybrid.ndcg10"] ?? 0);
  figures.hits_lost_to_phase = await measureHitsLost(readContext, tasks, monitor);
  return {
    figures: prefixed(name, figures),
    notes: unknownNames(readContext, tasks).map(
      (unknown) => `${name}: nothing in the memory is ${unknown}, which a task expects.`,
    ),
  };
}

/** How much of an exhaustive hybrid search's top ten the real one returns. */
export async function measureShortlist(
  readContext: ReadContext,
  allTasks: readonly Task[],
  monitor: Monitor,
): Promise<Findings> {
  const vectors = selectValue<number>(readContext.db, "SELECT count(*) FROM vectors") ?? 0;
  if (vectors < vectorsWorthChecking) return { figures: {} };
  const tasks: Task[] = [];
  for (const sampled of sampleOf(allTasks, 500)) {
    const task = { ...sampled, tag: undefined };
    // A query that the model cannot read would agree for free.
    if ((await ask(readContext, task, { limit: 1, mode: "vector" })).results.length > 0) tasks.push(task);
  }
  if (tasks.length === 0) return { figures: {} };
  const figures: Record<string, number> = {};
  for (const mode of ["vector", "hybrid"] as const) {
    const real = await runTasks(`shortlisted ${mode}`, tasks, searcher(readContext, { mode }), monitor);
    const exact = await runTasks(`exact ${mode}`, tasks, searcher(readContext, { mode, exact: true }), monitor);
    const kept = exact.map(
      (best, index) => best.filter(({ id }) => real[index]?.some((found) => found.id === id)).length / best.length,
    );
    figures[`${mode}.top_ten_kept`] = mean(kept);
  }
  return { figures: prefixed("shortlist", { ...figures, real_vectors: vectors, queries: tasks.length }) };
}

export function searcher(readContext: ReadContext, options: Partial<SearchRequest>): (task: Task) => Promise<Result[]> {
  return async (task) => {
    const { results, notices } = await ask(readContext, task, options);
    // A query in another language is rightly left as it is; a reranker that is missing would only flatter the cost.
    const missing = notices?.find(({ code, message }) => code === "not_reranked" && !message.includes("English-only"));
    if (missing) throw new AmsError("MODEL_UNAVAILABLE", missing.message, missing.fix);
    return results;
  };
}

function plainSearcher({ db }: ReadContext, plainDb: ReadContext["db"]): Searcher {
  const sql = `
    SELECT key AS id, path, (SELECT json_group_array(tag) FROM tags WHERE item = items.id) AS tags,
      title || ' ' || (SELECT group_concat(trail || ' ' || text, ' ') FROM chunks WHERE item = items.id) AS text
    FROM items ORDER BY path, line`;
  const items = statement<Found & { tags: string; text: string }>(db, sql).all();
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

function unknownNames({ db }: ReadContext, tasks: readonly Task[]): string[] {
  const known = new Set(statement<string[]>(db, "SELECT key, path FROM items").raw().all().flat());
  return unique(tasks.flatMap(({ grades }) => [...grades.keys()]))
    .filter((name) => !known.has(name))
    .slice(0, 10);
}
