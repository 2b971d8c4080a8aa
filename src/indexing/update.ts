import { availableParallelism } from "node:os";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { compareText } from "../platform/collections.ts";
import type { Monitor } from "../platform/progress.ts";
import { type Database, statement } from "../platform/sqlite/connection.ts";
import { locateFile, tiers } from "../store/layout.ts";
import type { FileProblem } from "../store/walk.ts";
import { loadTokenCounter } from "../text/analysis/token-counter.ts";
import { countPending } from "./db/embedding-queue.ts";
import type { IndexFile } from "./db/index-file.ts";
import { rebuildIndex } from "./rebuild.ts";
import { indexText } from "./text/index-text.ts";
import { indexVectors } from "./vectors/index-vectors.ts";

export interface UpdateOptions {
  readonly workers?: number;
  readonly rebuild?: boolean;
  readonly embed?: boolean;
  /** The limit on threads. More threads than cores would only take turns and use memory. */
  readonly cores?: number;
  /** Set for a background job, which stops embedding as soon as a person starts their own. */
  readonly givesWay?: boolean;
}

export type IndexReport = Awaited<ReturnType<typeof updateIndex>>;

/** With more workers, the single writer thread cannot keep up, and each worker still costs 100 MB. */
export const maxDefaultWorkers = 8;

/** Brings the index up to date with every file. This is `ams index`; before a read, `refreshIndex` does less. */
export async function updateIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  options: UpdateOptions,
  monitor: Monitor,
) {
  const { rebuild, givesWay, embed = true, cores = availableParallelism() } = options;
  const startedMs = performance.now();
  const workers = options.workers ?? Math.min(cores, maxDefaultWorkers);
  const threads = Math.min(workers, cores);
  const rebuilt = rebuild ? await rebuildIndex(index, { scope, settings }, threads, monitor) : { added: 0, reused: 0 };

  return index.withRecovery(async () => {
    const recoveryWarnings = describeRecovery(index);

    // 1. Index the text: find the changed files, parse and chunk them, and write their rows. Keyword search now works.
    const text = await indexText(index, scope, { tiers, threads, mayInline: !options.workers }, monitor);
    // 2. Count the tokens that small writes and imports left uncounted.
    countMissingTokens(index.db);
    // 3. Embed: choose and fetch the model, and give every queued chunk its vectors.
    const { warnings, ...vectors } = await indexVectors(index, { settings, threads, embed, givesWay }, monitor);

    const size = measureIndex(index.db);
    const problems = readRecordedProblems(index.db);
    const added = text.added + rebuilt.added;
    return {
      ...size,
      added,
      updated: text.updated,
      removed: text.removed,
      unchanged: Math.max(0, size.documents - added - text.updated),
      ...vectors,
      reused: vectors.reused + rebuilt.reused,
      pending_vectors: countPending(index.db, settings),
      workers,
      threads,
      elapsed_ms: Math.round(performance.now() - startedMs),
      skipped: withDisplayPaths([...text.skipped, ...problems.skipped], scope),
      warnings: [...recoveryWarnings, ...warnings, ...withDisplayPaths(problems.warnings, scope)],
    };
  });
}

function describeRecovery({ folder, replacedBecause }: IndexFile): FileProblem[] {
  return replacedBecause ? [{ path: folder, reason: `the index was ${replacedBecause}, so it was rebuilt` }] : [];
}

/** Works in batches, because after a large import all of History is uncounted. */
function countMissingTokens(db: Database): void {
  const sql = "SELECT id, text FROM chunks WHERE tokens IS NULL LIMIT 2000";
  const uncounted = statement<[number, string]>(db, sql).raw();
  for (let chunks = uncounted.all(); chunks.length > 0; chunks = uncounted.all()) {
    const counts = chunks.map(([id, text]) => [loadTokenCounter()(text), id]);
    db.transaction(() => {
      for (const row of counts) statement(db, "UPDATE chunks SET tokens = ? WHERE id = ?").run(row);
    }).immediate();
  }
}

interface IndexSize {
  documents: number;
  chunks: number;
  tokens: number;
}

function measureIndex(db: Database): IndexSize {
  const sql = `
    SELECT (SELECT count(*) FROM files WHERE skipped IS NULL) AS documents, count(*) AS chunks, total(tokens) AS tokens
    FROM chunks`;
  return statement<IndexSize>(db, sql).get() as IndexSize;
}

/** The index keeps each file's problems, so that a run which reads no file still reports them. */
export function readRecordedProblems(db: Database): { skipped: FileProblem[]; warnings: FileProblem[] } {
  const select = (sql: string) => statement<FileProblem>(db, sql).all();
  return {
    skipped: select("SELECT path, skipped AS reason FROM files WHERE skipped IS NOT NULL"),
    warnings: select("SELECT files.path, value AS reason FROM files, json_each(warnings) WHERE warnings IS NOT NULL"),
  };
}

/** Replaces repository paths with the paths that users see, and sorts by them. */
function withDisplayPaths(problems: readonly FileProblem[], { user }: Scope): FileProblem[] {
  return problems
    .map(({ path, reason }) => ({ path: locateFile(path, user)?.path ?? path, reason }))
    .sort((a, b) => compareText(a.path, b.path));
}
