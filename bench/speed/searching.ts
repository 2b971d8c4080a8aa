import { join } from "node:path";
import { begin } from "../../src/context-packs/operations.ts";
import { Encoder } from "../../src/embedding/encoder.ts";
import { mean } from "../../src/platform/collections.ts";
import { type Database, selectValue } from "../../src/platform/sqlite.ts";
import { search } from "../../src/search/search.ts";
import { type Findings, prefixed } from "../findings.ts";
import { type Corpus, dayOfNote, daysOfNotes } from "./corpus.ts";
import { PlainIndex } from "./plain-index.ts";
import { fillMemory, fillWithGeneratedVectors, type Setting, sampleTexts, withDatabase } from "./prepare.ts";
import { amsBinary, runTrial, timeNode } from "./processes.ts";
import { Random } from "./random.ts";
import { medianOfRounds, spreadOf, timeCalls } from "./timing.ts";

const warmUpQueries = 20;
/** The plain way has only pages to bring into the cache, and each query reads them all. */
const plainWarmUpQueries = 3;
const types = ["decision", "pitfall", "pattern", "runbook", "note"];

export const searchNotes = [
  "Search latency is measured over generated vectors; `--suite` checks the shortlist on real ones.",
  "A filtered search has a type and a date of its own, which together leave from a twentieth to a fifth of the notes.",
];

export async function measureWarmSearch(setting: Setting): Promise<Findings> {
  const { workspace, sizes } = setting;
  const corpus = await fillMemory(setting, sizes.notes);
  const plainFile = join(workspace.home, "plain.sqlite");
  await runTrial(setting, "bareInsert", { indexFile: await withDatabase(setting, (db) => db.name), plainFile });
  const figures = await raceSearches(setting, corpus, plainFile);
  // Another connection, which has not read the postings that the searches did.
  let packed = 0;
  const begun = await withDatabase(setting, (db) => {
    const [memory, texts] = [memoryOf(setting, db), sampleTexts(db)];
    const tasks = Array.from({ length: warmUpQueries + sizes.queries }, () => corpus.query(texts));
    return latency(setting, tasks, async (task) => {
      packed += (await begin(memory, { task, max_tokens: 2000 })).context_pack.sections.length;
    });
  });
  return {
    figures: {
      ...figures,
      ...prefixed("begin", begun),
      begin_times_search_p50: begun.p50_ms / (figures["ams.p50_ms"] ?? 0),
      begin_times_search_p95: begun.p95_ms / (figures["ams.p95_ms"] ?? 0),
      begin_sections: packed / (warmUpQueries + sizes.queries),
    },
    notes: searchNotes,
  };
}

const memoryOf = ({ workspace: { scope, settings } }: Setting, db: Database) => ({ db, scope, settings, notices: [] });

/** Of the last `sizes.queries`; those before warm it up. */
async function latency<Asked>({ sizes, signal }: Setting, queries: readonly Asked[], ask: (query: Asked) => unknown) {
  const times = await timeCalls(queries.length, (index) => {
    signal?.throwIfAborted();
    return ask(queries[index] as Asked);
  });
  return spreadOf(times.slice(-sizes.queries));
}

/**
 * AMS against the plain way, whose texts are in `plainFile` already. Neither is asked a query twice, and both embed it
 * with the real model.
 */
export async function raceSearches(
  setting: Setting,
  corpus: Corpus,
  plainFile: string,
): Promise<Record<string, number>> {
  const { sizes, model } = setting;
  const [encoder, plain, random] = [await Encoder.load(model), new PlainIndex(plainFile), new Random(4)];
  return withDatabase(setting, async (db) => {
    const [memory, texts] = [memoryOf(setting, db), sampleTexts(db)];
    const parts = mean(texts.map((text) => encoder.inputsOf({ lead: "", text }).length));
    fillWithGeneratedVectors(db, model, parts);
    plain.insertVectors(db, model.manifest.dimensions);
    const figures: Record<string, number> = { chunks: selectValue(db, "SELECT count(*) FROM chunks") ?? 0 };
    const drawFilter = () => ({ type: random.pick(types), since: dayOfNote(random.below(0.75 * daysOfNotes)) });

    for (const kind of ["", "_filtered"]) {
      const queries = Array.from({ length: warmUpQueries + sizes.queries }, () => ({
        query: corpus.query(texts),
        filter: kind ? drawFilter() : undefined,
      }));
      const ams = await latency(setting, queries, async ({ query, filter }) => {
        const { notices } = await search(memory, { query, limit: 10, mode: "hybrid", ...filter });
        const notice = notices?.find(({ code }) => code !== "weak_match");
        if (notice) throw new Error(`the search was not hybrid: ${notice.message}`);
      });
      const theirs = await latency(
        setting,
        queries.slice(warmUpQueries - plainWarmUpQueries),
        async ({ query, filter }) => plain.search(query, await encoder.embedQuery(query), filter),
      );
      Object.assign(figures, prefixed(`ams${kind}`, ams), prefixed(`plain${kind}`, theirs), {
        [`times_faster${kind}_p50`]: theirs.p50_ms / ams.p50_ms,
        [`times_faster${kind}_p95`]: theirs.p95_ms / ams.p95_ms,
      });
    }
    return figures;
  }).finally(() => plain.close());
}

export async function measureCommand(setting: Setting): Promise<Findings> {
  const notes = 1000;
  const corpus = await fillMemory(setting, notes);
  const texts = await withDatabase(setting, sampleTexts);
  const figures = await medianOfRounds(21, async () => {
    const command = [amsBinary, "search", corpus.query(texts), "--mode", "keyword"];
    const [bare, json, text] = [
      await timeNode(setting, ["-e", "0"]),
      await timeNode(setting, command),
      await timeNode(setting, [...command, "--text"]),
    ];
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
