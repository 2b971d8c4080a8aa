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
import type { ChangeCounts } from "./db/writer.ts";
import { rebuildIndex } from "./rebuild.ts";
import { indexText } from "./text/index-text.ts";
import { fillVectors, type VectorReport } from "./vectors/index-vectors.ts";

export interface UpdateOptions {
  readonly workers?: number;
  readonly rebuild?: boolean;
  readonly embed?: boolean;
  /** No more threads than this are started, since more would only take turns and memory. */
  readonly cores?: number;
  /** Pass two stops if a person starts their own. */
  readonly givesWay?: boolean;
}

export interface IndexReport extends ChangeCounts, VectorReport {
  documents: number;
  chunks: number;
  tokens: number;
  unchanged: number;
  pending_vectors: number;
  workers: number;
  threads: number;
  elapsed_ms: number;
  skipped: FileProblem[];
}

/** Past this, the one thread that writes cannot keep up, and each worker still costs 100 MB. */
const maxDefaultWorkers = 8;

/** Brings the index up to date with every file, through both passes. */
export async function updateIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  { rebuild, givesWay, embed = true, cores = availableParallelism(), workers: asked }: UpdateOptions,
  monitor: Monitor,
): Promise<IndexReport> {
  const started = performance.now();
  const workers = asked ?? Math.min(cores, maxDefaultWorkers);
  const threads = Math.min(workers, cores);
  const rebuilt = rebuild ? await rebuildIndex(index, { scope, settings }, threads, monitor) : undefined;

  return index.withRecovery(async () => {
    const warnings: FileProblem[] = [];
    if (index.replacedBecause)
      warnings.push({ path: index.folder, reason: `the index was ${index.replacedBecause}, so it was rebuilt` });
    const { skipped: unreached, ...changes } = await indexText(
      index,
      scope,
      { tiers, threads, mayInline: !asked },
      monitor,
    );
    changes.added += rebuilt?.added ?? 0;
    countMissingTokens(index.db);
    const { warnings: modelWarnings, ...vectors } = await fillVectors(
      index,
      { settings, threads, embed, givesWay },
      monitor,
    );
    const { documents, chunks, tokens } = measure(index.db);
    const problems = readRecordedProblems(index.db);
    const shown = (list: FileProblem[]) =>
      list
        .map(({ path, reason }) => ({ path: locateFile(path, scope.user)?.path ?? path, reason }))
        .sort((a, b) => compareText(a.path, b.path));
    return {
      documents,
      chunks,
      tokens,
      ...changes,
      unchanged: Math.max(0, documents - changes.added - changes.updated),
      ...vectors,
      reused: vectors.reused + (rebuilt?.reused ?? 0),
      pending_vectors: countPending(index.db, settings),
      workers,
      threads,
      elapsed_ms: Math.round(performance.now() - started),
      skipped: shown([...unreached, ...problems.skipped]),
      warnings: [...warnings, ...modelWarnings, ...shown(problems.warnings)],
    };
  });
}

/** A few at a time: after a large import they are all of History. */
function countMissingTokens(db: Database): void {
  const uncounted = statement<[number, string]>(
    db,
    "SELECT id, text FROM chunks WHERE tokens IS NULL LIMIT 2000",
  ).raw();
  for (let chunks = uncounted.all(); chunks.length > 0; chunks = uncounted.all()) {
    const counts = chunks.map(([id, text]) => [loadTokenCounter()(text), id]);
    db.transaction(() => {
      for (const row of counts) statement(db, "UPDATE chunks SET tokens = ? WHERE id = ?").run(row);
    }).immediate();
  }
}

type Size = Pick<IndexReport, "documents" | "chunks" | "tokens">;

function measure(db: Database): Size {
  const sql = `
    SELECT (SELECT count(*) FROM files WHERE skipped IS NULL) AS documents, count(*) AS chunks, total(tokens) AS tokens
    FROM chunks`;
  return statement<Size>(db, sql).get() as Size;
}

/** Kept in the index, so that a run which reads no file still reports them. */
export function readRecordedProblems(db: Database): { skipped: FileProblem[]; warnings: FileProblem[] } {
  const select = (sql: string) => statement<FileProblem>(db, sql).all();
  return {
    skipped: select("SELECT path, skipped AS reason FROM files WHERE skipped IS NOT NULL"),
    warnings: select("SELECT files.path, value AS reason FROM files, json_each(warnings) WHERE warnings IS NOT NULL"),
  };
}
