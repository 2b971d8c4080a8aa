// Builds the generated memories that the speed benchmarks run on.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chunk as toBatches } from "es-toolkit";
import type { LocalModel } from "../../src/embedding/model-store.ts";
import type { EmbeddingInput, Vector } from "../../src/embedding/vectors.ts";
import { listPendingChunks } from "../../src/indexing/db/embedding-queue.ts";
import { openIndex } from "../../src/indexing/db/index-file.ts";
import { switchVectorSpace, writeVectors } from "../../src/indexing/vectors/vector-writer.ts";
import { Git } from "../../src/platform/git.ts";
import { type Database, selectColumn, selectValue, statement } from "../../src/platform/sqlite/connection.ts";
import { Corpus } from "../generators/corpus.ts";
import { Random } from "../generators/random.ts";
import { amsBinary, type ProcessContext, timeNode } from "./timing.ts";

export interface Sizes {
  /** The number of notes for text indexing and for search. */
  readonly notes: number;
  readonly embeddedNotes: number;
  readonly queries: number;
  /** The number of sessions that are added and approved before writes are timed. */
  readonly earlierSessions: number;
  /** The number of chats to import, each of about 100 KB. */
  readonly chats: number;
  readonly lintedItems: number;
  /** How long the daemon is put under load, and how long it is watched while idle. */
  readonly daemonSeconds: number;
  /** How often to repeat a measurement that takes seconds. */
  readonly rounds: number;
  /** The fp32 baseline needs a further 90 MB download. */
  readonly againstTransformers: boolean;
}

export interface SpeedContext extends ProcessContext {
  readonly sizes: Sizes;
  readonly model: LocalModel;
}

/** Writes `count` generated notes and indexes them by keyword. */
export async function fillMemory(context: ProcessContext, count: number): Promise<Corpus> {
  const corpus = new Corpus(1);
  context.workspace.write(corpus.notes(count));
  await timeNode(context, [amsBinary, "index", "--no-embed"]);
  return corpus;
}

/** Fills a memory with notes and generated vectors. `nextQuery` generates a query for it. */
export async function fillSearchableMemory(
  context: SpeedContext,
): Promise<{ chunks: number; nextQuery: () => string }> {
  const corpus = await fillMemory(context, context.sizes.notes);
  const texts = await withDatabase(context, (db) => {
    fillWithGeneratedVectors(db, context.model);
    return readPassages(db).map(passageText);
  });
  return { chunks: texts.length, nextQuery: () => corpus.query(texts) };
}

export async function withDatabase<T>(
  { workspace }: ProcessContext,
  work: (db: Database) => T | Promise<T>,
): Promise<T> {
  const index = openIndex(workspace.scope);
  try {
    return await work(index.db);
  } finally {
    index.close();
  }
}

/**
 * Counts how many of the terms are in the index. It reads the index directly, because a search would first catch up
 * with the files and so hide a write that had not been indexed.
 */
export function countIndexedTerms(context: ProcessContext, terms: readonly string[]): Promise<number> {
  const sql = "SELECT 1 FROM terms WHERE terms MATCH ?";
  return withDatabase(context, (db) => terms.filter((term) => selectValue(db, sql, term)).length);
}

export function readPassages(db: Database): EmbeddingInput[] {
  return statement<EmbeddingInput>(
    db,
    "SELECT lead, text FROM chunks JOIN items ON items.id = item ORDER BY path, first_line",
  ).all();
}

/** Returns the text of about a thousand chunks from all over the memory. */
export function sampleTexts(db: Database): string[] {
  const sql = `
    SELECT lead || char(10) || text FROM chunks JOIN items ON items.id = item
    WHERE item IN (
      SELECT id FROM (SELECT id, row_number() OVER (ORDER BY path) AS place, count(*) OVER () AS total FROM items)
      WHERE place % (total / 200 + 1) = 0)
    ORDER BY path, first_line`;
  return selectColumn(db, sql);
}

export function passageText({ lead, text }: EmbeddingInput): string {
  return `${lead}\n${text}`;
}

/** Saves data for a trial to read, and returns the file's path. */
export function saveJson({ workspace }: ProcessContext, name: string, data: unknown): string {
  const path = join(workspace.home, `${name}.json`);
  writeFileSync(path, JSON.stringify(data));
  return path;
}

/**
 * Replaces embedding where only the cost of a search matters, since every vector is scanned whatever its values.
 * `vectorsPerChunk` is a mean, and may be fractional.
 */
export function fillWithGeneratedVectors(db: Database, { manifest }: LocalModel, vectorsPerChunk = 1): void {
  const random = new Random(2);
  const space = switchVectorSpace(db, manifest);
  function generate(): Vector {
    const vector = new Int8Array(manifest.dimensions);
    for (let at = 0; at < vector.length; at++) vector[at] = random.below(255) - 127;
    return vector;
  }
  const withVectors = (chunk: number) => ({
    chunk,
    vectors: Array.from({ length: vectorsPerChunk + random.next() }, generate),
  });
  for (const chunks of toBatches(listPendingChunks(db, { config: {} }), 5000))
    writeVectors(db, space, chunks.map(withVectors));
}

const gitIdentityVariables = ["AUTHOR", "COMMITTER"].flatMap((role) => [`GIT_${role}_NAME`, `GIT_${role}_EMAIL`]);

/** Commits every file in the folder, and makes it a git repository first if it is not one. */
export async function commitEverything(folder: string): Promise<void> {
  const git = new Git(folder);
  if (!git.exists) await git.init();
  await git.run(["add", "--all"]);
  await git.run(["commit", "--message=Change"], {
    env: Object.fromEntries(gitIdentityVariables.map((name) => [name, "bench"])),
  });
}
