import { join } from "node:path";
import { sum, chunk as toBatches } from "es-toolkit";
import type { Scope } from "../../config/scope.ts";
import { AmsError } from "../../platform/errors.ts";
import { type Monitor, startProgress } from "../../platform/progress.ts";
import { type Database, selectColumn } from "../../platform/sqlite/connection.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { runInPool } from "../../platform/worker-pool.ts";
import { tiers as allTiers, type Tier } from "../../store/layout.ts";
import type { FileProblem, FoundFile } from "../../store/walk.ts";
import { type IndexFile, readMeta, writeMeta } from "../db/index-file.ts";
import { refreshProjectNames } from "../db/project-names.ts";
import type { ParsedBatch, ParseTask } from "../db/rows.ts";
import { type ChangeCounts, IndexWriter } from "../db/writer.ts";
import { buildParseTask, type FileChanges, findChanges, invalidateIfAllowListChanged } from "./changes.ts";

export interface TextIndexingOptions {
  readonly tiers: readonly Tier[];
  /** The number of parse workers. With 0, a change that is too large for this thread fails with BUSY. */
  readonly threads: number;
  /** How long to wait for another process that is indexing, before failing with BUSY. */
  readonly timeoutMs?: number;
  /** Lets a small change be parsed on this thread, which is ten times quicker than starting a worker. */
  readonly mayInline?: boolean;
  /** If false, no worker loads the tokenizer, and a later `updateIndex` counts the tokens. */
  readonly countsTokens?: boolean;
  /** The only files and folders that may have changed. */
  readonly within?: readonly string[];
}

const bytesPerTask = 256 * 1024;
export const filesPerTask = 100;
const removalsPerCommit = 500;
/** FTS5 writes a segment at each commit and merges the segments later, so fewer commits are much less work. */
const tasksPerCommit = 16;
/** This many tasks take about as long as starting a process and its pool. */
const maxTasksWithoutPool = 8;

/**
 * Makes the changed files searchable by keyword: finds them, parses and chunks them, and writes their rows. It needs no
 * model.
 */
export async function indexText(
  index: IndexFile,
  scope: Scope,
  options: TextIndexingOptions,
  monitor: Monitor,
): Promise<ChangeCounts & { skipped: readonly FileProblem[] }> {
  const { tiers, threads, timeoutMs, mayInline, within } = options;
  const { db } = index;
  const writer = new IndexWriter(db, scope);
  invalidateIfAllowListChanged(db, scope.allowedSecrets);
  refreshProjectNames(db, scope);

  const revision = readMeta(db, "revision");
  let changes = findChanges(db, scope, tiers, within);
  if (threads === 0) requireSmallChange(changes);

  if (changes.changed.length > 0 || changes.removed.length > 0) {
    const onWait = () => monitor.say?.("Waiting for another process that is indexing this memory.");
    await withLock(join(index.folder, "pass-one.lock"), { timeoutMs, signal: monitor.signal, onWait }, async () => {
      // The process that held the lock may have done some of the work.
      if (readMeta(db, "revision") !== revision) changes = findChanges(db, scope, tiers, within);
      removeFiles(writer, changes.removed);
      const batches = batchFiles(changes.changed);
      if (threads === 0 || (mayInline && batches.length === 1)) {
        for (const paths of batches) await indexOnThisThread(db, scope, paths, writer);
      } else if (batches.length > 0) {
        await indexInPool(db, scope, batches, writer, options, monitor);
      }
    });
  }

  const coversEveryFile = tiers.length === allTiers.length && !within;
  if (coversEveryFile && !readMeta(db, "complete")) writeMeta(db, "complete", 1);
  return { ...writer.changes, skipped: changes.skipped };
}

function requireSmallChange({ changed, removed }: FileChanges): void {
  const taskCount = batchFiles(changed).length + removed.length / filesPerTask;
  if (taskCount > maxTasksWithoutPool)
    throw new AmsError("BUSY", "Too many files have changed to read them at once.", "Run `ams index`.");
}

export function removeFiles(writer: IndexWriter, paths: readonly string[]): void {
  for (const batch of toBatches(paths, removalsPerCommit)) writer.remove(batch);
}

/** Splits the files into the paths for each parse task. */
function batchFiles(files: readonly FoundFile[]): string[][] {
  const batches: string[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const file of files) {
    if (bytes >= bytesPerTask || batches.at(-1)?.length === filesPerTask) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(file.path);
    bytes += file.bytes;
  }
  return batches;
}

/** Workers parse the files, and this thread writes the results a few megabytes at a time. */
async function indexInPool(
  db: Database,
  scope: Scope,
  batches: readonly string[][],
  writer: IndexWriter,
  { threads, countsTokens = true }: TextIndexingOptions,
  monitor: Monitor,
): Promise<void> {
  const advance = startProgress(monitor, { label: "Reading", unit: "files", total: batches.flat().length });
  const unwritten: ParsedBatch[] = [];

  function* createTasks(): Generator<ParseTask> {
    for (const paths of batches) yield { ...buildParseTask(db, scope, paths), countsTokens };
  }

  function flush(): void {
    const results = unwritten.splice(0);
    if (results.length === 0) return;
    writer.write(results);
    advance(sum(results.map(({ files }) => files.length)));
  }

  await runInPool<ParseTask, ParsedBatch>({
    worker: "parse",
    threads: Math.min(threads, batches.length),
    // The workers have enough tasks queued to stay busy while this thread commits.
    tasksPerThread: Math.max(2, Math.ceil((1.5 * tasksPerCommit) / threads)),
    tasks: createTasks(),
    onResult(result) {
      unwritten.push(result);
      if (unwritten.length >= tasksPerCommit) flush();
    },
    signal: monitor.signal,
  }).finally(flush);
}

/**
 * Indexes a few files with no worker and no tokenizer. Only their changed items are parsed, so the files are read
 * inside the transaction: the unchanged items must still be in the index when the others are written.
 */
export async function indexOnThisThread(
  db: Database,
  scope: Scope,
  paths: readonly string[],
  writer: IndexWriter,
): Promise<void> {
  const { parseOnThisThread } = await import("./parse-files.ts");
  const readItemDigests = (path: string) =>
    selectColumn<string>(db, "SELECT digest FROM items WHERE file = ? AND digest IS NOT NULL", path);
  db.transaction(() => {
    const task = buildParseTask(db, scope, paths);
    const files = task.files.map((file) => ({ ...file, knownItems: new Set(readItemDigests(file.path)) }));
    writer.write([parseOnThisThread({ ...task, files })]);
  }).immediate();
}
