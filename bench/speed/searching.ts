import { join } from "node:path";
import { load as loadSqliteVec } from "sqlite-vec";
import { Encoder } from "../../src/embedding/encoder.ts";
import { fromBlob } from "../../src/embedding/vectors.ts";
import { begin } from "../../src/operations/context-packs.ts";
import { connect, type Database, selectColumn, statement } from "../../src/platform/sqlite.ts";
import { search } from "../../src/retrieval/search.ts";
import { type Findings, prefixed } from "../findings.ts";
import { insertPlain, searchPlain } from "../plain-search.ts";
import { fillMemory, fillWithGeneratedVectors, passagesOf, type Setting, wholeText, withDatabase } from "./prepare.ts";
import { amsBinary, timeNode } from "./processes.ts";
import { medianOfRounds, spreadOf, timeCalls } from "./timing.ts";

const warmUpQueries = 20;
const plainDepth = 50;

/** No query is asked twice, and both ways embed it with the real model. */
export async function measureWarmSearch(setting: Setting): Promise<Findings> {
  const { workspace, sizes, model, signal } = setting;
  const corpus = await fillMemory(setting, sizes.notes);
  const encoder = await Encoder.load(model);
  return withDatabase(setting, async (db) => {
    fillWithGeneratedVectors(db, model);
    const texts = passagesOf(db).map(wholeText);
    const plainDb = buildPlainIndex(join(workspace.home, "plain.sqlite"), texts, db, model.manifest.dimensions);
    const memory = { db, scope: workspace.scope, settings: workspace.settings, notices: [] };
    const draw = () => Array.from({ length: warmUpQueries + sizes.queries }, () => corpus.query(texts));
    const [searches, tasks] = [draw(), draw()];

    async function latency(
      queries: readonly string[],
      ask: (query: string) => Promise<unknown>,
    ): Promise<{ p50_ms: number; p95_ms: number }> {
      const times = await timeCalls(queries.length, (index) => {
        signal?.throwIfAborted();
        return ask(queries[index] ?? "");
      });
      return spreadOf(times.slice(warmUpQueries));
    }
    const ams = await latency(searches, async (query) => {
      const { notices } = await search(memory, { query, limit: 10, mode: "hybrid" });
      const notice = notices?.find(({ code }) => code !== "weak_match");
      if (notice) throw new Error(`the search was not hybrid: ${notice.message}`);
    });
    // Another connection, which has not read the postings that the searches did.
    let packed = 0;
    const begun = await withDatabase(setting, (cold) =>
      latency(tasks, async (task) => {
        const { context_pack } = await begin({ ...memory, db: cold }, { task, max_tokens: 2000 });
        packed += context_pack.sections.length;
      }),
    );
    const plain = await latency(searches, async (query) => {
      const vector = Float32Array.from(await encoder.embedQuery(query));
      searchPlain(plainDb, query, plainDepth);
      selectColumn(plainDb, "SELECT rowid FROM nearest WHERE vector MATCH ? AND k = ?", vector, plainDepth);
    });
    plainDb.close();
    const ratios = {
      times_faster_p50: plain.p50_ms / ams.p50_ms,
      times_faster_p95: plain.p95_ms / ams.p95_ms,
      begin_times_search_p50: begun.p50_ms / ams.p50_ms,
      begin_times_search_p95: begun.p95_ms / ams.p95_ms,
      begin_sections: packed / tasks.length,
    };
    return {
      figures: {
        ...prefixed("ams", ams),
        ...prefixed("begin", begun),
        ...prefixed("plain", plain),
        chunks: texts.length,
        ...ratios,
      },
      notes: [
        "Search latency is measured over generated vectors, one a chunk; `--suite` checks the shortlist on real ones.",
      ],
    };
  });
}

/** The same texts and vectors in plain FTS5 and a sqlite-vec float table, with SQLite's default settings. */
function buildPlainIndex(path: string, texts: readonly string[], source: Database, dimensions: number): Database {
  const db = connect(path);
  loadSqliteVec(db);
  insertPlain(db, texts);
  db.exec(`CREATE VIRTUAL TABLE nearest USING vec0 (vector float[${dimensions}])`);
  db.transaction(() => {
    for (const blob of selectColumn<Buffer>(source, "SELECT vector FROM vectors")) {
      statement(db, "INSERT INTO nearest (vector) VALUES (?)").run(Float32Array.from(fromBlob(blob)));
    }
  })();
  return db;
}

export async function measureCommand(setting: Setting): Promise<Findings> {
  const notes = 1000;
  const corpus = await fillMemory(setting, notes);
  const texts = (await withDatabase(setting, passagesOf)).map(wholeText);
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
