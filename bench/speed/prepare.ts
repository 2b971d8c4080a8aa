import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LocalModel } from "../../src/embedding/model-store.ts";
import type { Passage } from "../../src/embedding/passage.ts";
import type { Vector } from "../../src/embedding/vectors.ts";
import { openIndex } from "../../src/indexing/index-file.ts";
import { pendingChunks } from "../../src/indexing/pending.ts";
import { enterSpace, writeVectors } from "../../src/indexing/vector-writer.ts";
import { batchesOf } from "../../src/platform/collections.ts";
import { type Database, selectColumn, statement } from "../../src/platform/sqlite.ts";
import { Corpus } from "./corpus.ts";
import { amsBinary, type Stage, timeNode } from "./processes.ts";
import { Random } from "./random.ts";

export interface Sizes {
  /** For pass one, the check of unchanged files, and search. */
  readonly notes: number;
  readonly embeddedNotes: number;
  readonly queries: number;
  /** Sent and approved before writes are timed. */
  readonly earlierSessions: number;
  /** Of about 100 KB each. */
  readonly chats: number;
  readonly lintedItems: number;
  /** Of load on the daemon, and of watching it idle. */
  readonly daemonSeconds: number;
  /** Of each pass, which takes seconds. */
  readonly rounds: number;
  /** The fp32 baseline needs a further 90 MB download. */
  readonly againstTransformers: boolean;
}

export interface Setting extends Stage {
  readonly sizes: Sizes;
  readonly model: LocalModel;
}

/** Writes `count` generated notes and indexes them by keyword. */
export async function fillMemory(stage: Stage, count: number): Promise<Corpus> {
  const corpus = new Corpus(1);
  stage.workspace.write(corpus.notes(count));
  await timeNode(stage, [amsBinary, "index", "--no-embed"]);
  return corpus;
}

/** A full memory with generated vectors, for a daemon to serve. `draw` makes up a query for it. */
export async function fillSearchableMemory(setting: Setting): Promise<{ chunks: number; draw: () => string }> {
  const corpus = await fillMemory(setting, setting.sizes.notes);
  const texts = await withDatabase(setting, (db) => {
    fillWithGeneratedVectors(db, setting.model);
    return passagesOf(db).map(wholeText);
  });
  return { chunks: texts.length, draw: () => corpus.query(texts) };
}

export async function withDatabase<T>({ workspace }: Stage, work: (db: Database) => T | Promise<T>): Promise<T> {
  const index = openIndex(workspace.scope);
  try {
    return await work(index.db);
  } finally {
    index.close();
  }
}

export function passagesOf(db: Database): Passage[] {
  return statement<Passage>(
    db,
    "SELECT lead, text FROM chunks JOIN items ON items.id = item ORDER BY path, first_line",
  ).all();
}

/** About a thousand chunks, from all over the memory. */
export function sampleTexts(db: Database): string[] {
  const sql = `
    SELECT lead || char(10) || text FROM chunks JOIN items ON items.id = item
    WHERE item IN (
      SELECT id FROM (SELECT id, row_number() OVER (ORDER BY path) AS place, count(*) OVER () AS total FROM items)
      WHERE place % (total / 200 + 1) = 0)
    ORDER BY path, first_line`;
  return selectColumn(db, sql);
}

export function wholeText({ lead, text }: Passage): string {
  return `${lead}\n${text}`;
}

/** Hands data to a trial. */
export function saveJson({ workspace }: Stage, name: string, data: unknown): string {
  const path = join(workspace.home, `${name}.json`);
  writeFileSync(path, JSON.stringify(data));
  return path;
}

/**
 * Stands in for pass two where only the cost of a search matters: every vector is scanned, whatever its values.
 * `parts` is the mean number of vectors to a chunk.
 */
export function fillWithGeneratedVectors(db: Database, { manifest }: LocalModel, parts = 1): void {
  const random = new Random(2);
  const space = enterSpace(db, manifest);
  function generate(): Vector {
    const vector = new Int8Array(manifest.dimensions);
    for (let at = 0; at < vector.length; at++) vector[at] = random.below(255) - 127;
    return vector;
  }
  const vectorsOf = (chunk: number) => ({ chunk, vectors: Array.from({ length: parts + random.next() }, generate) });
  for (const chunks of batchesOf(pendingChunks(db, { config: {} }), 5000))
    writeVectors(db, space, chunks.map(vectorsOf));
}
