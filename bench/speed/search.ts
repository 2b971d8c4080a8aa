import { join } from "node:path";
import { mean } from "es-toolkit";
import { startTask } from "../../src/context-packs/start-task.ts";
import { Encoder } from "../../src/embedding/encoder.ts";
import { type Database, selectValue } from "../../src/platform/sqlite/connection.ts";
import { searchMemory } from "../../src/search/pipeline.ts";
import { type Corpus, noteDate, noteDateRangeDays } from "../generators/corpus.ts";
import { Random } from "../generators/random.ts";
import { latencyPercentiles, type Measurement, medianOfRounds, prefixFigures } from "../support/measurement.ts";
import { PlainIndex } from "../support/plain-index.ts";
import { fillMemory, fillWithGeneratedVectors, type SpeedContext, sampleTexts, withDatabase } from "./setup.ts";
import { amsBinary, runTrial, timeCalls, timeNode } from "./timing.ts";

const warmUpQueries = 20;
/** The baseline needs little warming up: it caches only database pages, and each query reads them all. */
const plainWarmUpQueries = 3;
const types = ["decision", "pitfall", "pattern", "runbook", "note"];

export const searchMethodNotes = [
  "Search latency is measured over generated vectors; `--suite` checks the vector prefilter on real ones.",
  "A filtered search has a type and a date of its own, which together leave from a twentieth to a fifth of the notes.",
];

export async function measureWarmSearch(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes } = context;
  const corpus = await fillMemory(context, sizes.notes);
  const plainFile = join(workspace.home, "plain.sqlite");
  await runTrial(context, "bareInsert", { indexFile: await withDatabase(context, (db) => db.name), plainFile });
  const figures = await compareSearches(context, corpus, plainFile);
  // Context packs are timed on a new connection, which has not cached the postings that the searches read.
  let sections = 0;
  const beginLatency = await withDatabase(context, (db) => {
    const readContext = toReadContext(context, db);
    const texts = sampleTexts(db);
    const tasks = Array.from({ length: warmUpQueries + sizes.queries }, () => corpus.query(texts));
    return measureLatency(context, tasks, async (task) => {
      sections += (await startTask(readContext, { task, max_tokens: 2000 })).context_pack.sections.length;
    });
  });
  return {
    figures: {
      ...figures,
      ...prefixFigures("begin", beginLatency),
      begin_times_search_p50: beginLatency.p50_ms / (figures["ams.p50_ms"] ?? 0),
      begin_times_search_p95: beginLatency.p95_ms / (figures["ams.p95_ms"] ?? 0),
      begin_sections: sections / (warmUpQueries + sizes.queries),
    },
    notes: searchMethodNotes,
  };
}

const toReadContext = ({ workspace: { scope, settings } }: SpeedContext, db: Database) => ({
  db,
  scope,
  settings,
  notices: [],
});

/** Returns the latency of the last `sizes.queries` queries. The earlier ones are a warm-up. */
async function measureLatency<Query>(
  { sizes, signal }: SpeedContext,
  queries: readonly Query[],
  run: (query: Query) => unknown,
) {
  const times = await timeCalls(queries.length, (index) => {
    signal?.throwIfAborted();
    return run(queries[index] as Query);
  });
  return latencyPercentiles(times.slice(-sizes.queries));
}

/**
 * Compares AMS with the baseline, whose texts are already in `plainFile`. Neither gets the same query twice, and both
 * embed the query with the real model.
 */
export async function compareSearches(
  context: SpeedContext,
  corpus: Corpus,
  plainFile: string,
): Promise<Record<string, number>> {
  const { sizes, model } = context;
  const encoder = await Encoder.load(model);
  const plain = new PlainIndex(plainFile);
  const random = new Random(4);
  return withDatabase(context, async (db) => {
    const readContext = toReadContext(context, db);
    const texts = sampleTexts(db);
    const vectorsPerChunk = mean(texts.map((text) => encoder.tokenizePassage({ lead: "", text }).length));
    fillWithGeneratedVectors(db, model, vectorsPerChunk);
    plain.insertVectors(db, model.manifest.dimensions);
    const figures: Record<string, number> = { chunks: selectValue(db, "SELECT count(*) FROM chunks") ?? 0 };
    const randomFilter = () => ({ type: random.pick(types), since: noteDate(random.below(0.75 * noteDateRangeDays)) });

    for (const suffix of ["", "_filtered"]) {
      const queries = Array.from({ length: warmUpQueries + sizes.queries }, () => ({
        query: corpus.query(texts),
        filter: suffix ? randomFilter() : undefined,
      }));
      const ams = await measureLatency(context, queries, async ({ query, filter }) => {
        const { notices } = await searchMemory(readContext, { query, limit: 10, mode: "hybrid", ...filter });
        const notice = notices?.find(({ code }) => code !== "weak_match");
        if (notice) throw new Error(`the search was not hybrid: ${notice.message}`);
      });
      const baseline = await measureLatency(
        context,
        queries.slice(warmUpQueries - plainWarmUpQueries),
        async ({ query, filter }) => plain.search(query, await encoder.embedQuery(query), filter),
      );
      Object.assign(figures, prefixFigures(`ams${suffix}`, ams), prefixFigures(`plain${suffix}`, baseline), {
        [`times_faster${suffix}_p50`]: baseline.p50_ms / ams.p50_ms,
        [`times_faster${suffix}_p95`]: baseline.p95_ms / ams.p95_ms,
      });
    }
    return figures;
  }).finally(() => plain.close());
}

/** Compares a whole `ams search` process with a bare start of Node. */
export async function measureCommand(context: SpeedContext): Promise<Measurement> {
  const notes = 1000;
  const corpus = await fillMemory(context, notes);
  const texts = await withDatabase(context, sampleTexts);
  const figures = await medianOfRounds(21, async () => {
    const command = [amsBinary, "search", corpus.query(texts), "--mode", "keyword"];
    const bare = await timeNode(context, ["-e", "0"]);
    const json = await timeNode(context, command);
    const text = await timeNode(context, [...command, "--text"]);
    return {
      notes,
      ms: json.ms,
      bare_node_ms: bare.ms,
      times_bare_node: json.ms / bare.ms,
      times_bare_node_as_text: text.ms / bare.ms,
    };
  });
  return { figures };
}
