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
import { catchUpWithProjects } from "../db/project-names.ts";
import type { ParsedBatch, ParseTask } from "../db/rows.ts";
import { type ChangeCounts, IndexWriter } from "../db/writer.ts";
import { buildParseTask, findChanges, followAllowList, isUpToDate } from "./changes.ts";

export interface TextIndexingOptions {
  readonly tiers: readonly Tier[];
  /** With none, a change that is too large for this thread fails with BUSY. */
  readonly threads: number;
  /** How long to wait for another process's pass before failing with BUSY. */
  readonly timeoutMs?: number;
  /** Lets a small change be read on this thread, which is ten times quicker than starting a worker. */
  readonly mayInline?: boolean;
  /** If not, a later update counts them, and no worker loads the tokenizer. */
  readonly countsTokens?: boolean;
  /** The only files and folders that may have changed. */
  readonly within?: readonly string[];
}

const bytesPerTask = 256 * 1024;
const filesPerTask = 100;
/** FTS5 writes a segment at each commit and merges them later, so fewer commits are much less work. */
const tasksPerCommit = 16;
/** About as long as it takes to start a process and its pool. */
const tasksWithoutPool = 8;

/** Parses, chunks and counts what changed, and makes it searchable by keyword. It needs no model. */
export async function indexText(
  index: IndexFile,
  scope: Scope,
  { tiers, threads, timeoutMs, mayInline, within, countsTokens = true }: TextIndexingOptions,
  monitor: Monitor,
): Promise<ChangeCounts & { skipped: readonly FileProblem[] }> {
  const { db } = index;
  const writer = new IndexWriter(db, scope);
  followAllowList(db, scope.allowedSecrets);
  catchUpWithProjects(db, scope);
  const revision = readMeta(db, "revision");
  let plan = findChanges(db, scope, tiers, within);
  if (threads === 0 && groupFiles(plan.changed).length + plan.removed.length / filesPerTask > tasksWithoutPool)
    throw new AmsError("BUSY", "Too many files have changed to read them at once.", "Run `ams index`.");
  if (!isUpToDate(plan)) {
    const onWait = () => monitor.say?.("Waiting for another process that is indexing this memory.");
    await withLock(join(index.folder, "pass-one.lock"), { timeoutMs, signal: monitor.signal, onWait }, async () => {
      if (readMeta(db, "revision") !== revision) plan = findChanges(db, scope, tiers, within);
      for (const paths of toBatches(plan.removed, 500)) writer.remove(paths);
      const groups = groupFiles(plan.changed);
      if (threads === 0 || (mayInline && groups.length === 1))
        for (const paths of groups) await indexOnThisThread(db, scope, paths, writer);
      else if (groups.length > 0) await indexInPool(groups, { db, scope, writer, threads, countsTokens }, monitor);
    });
  }
  if (tiers.length === allTiers.length && !within && !readMeta(db, "complete")) writeMeta(db, "complete", 1);
  return { ...writer.changes, skipped: plan.skipped };
}

async function indexInPool(
  groups: readonly string[][],
  {
    db,
    scope,
    writer,
    threads,
    countsTokens,
  }: { db: Database; scope: Scope; writer: IndexWriter; threads: number; countsTokens: boolean },
  monitor: Monitor,
): Promise<void> {
  const advance = startProgress(monitor, { label: "Reading", unit: "files", total: groups.flat().length });
  function* tasks(): Generator<ParseTask> {
    for (const paths of groups) yield { ...buildParseTask(db, scope, paths), countsTokens };
  }
  const waiting: ParsedBatch[] = [];
  const flush = () => {
    const batches = waiting.splice(0);
    if (batches.length === 0) return;
    writer.write(batches);
    advance(sum(batches.map(({ files }) => files.length)));
  };
  await runInPool<ParseTask, ParsedBatch>({
    worker: "parse",
    threads: Math.min(threads, groups.length),
    tasksPerThread: Math.max(2, Math.ceil((1.5 * tasksPerCommit) / threads)),
    tasks: tasks(),
    onResult: (batch) => waiting.push(batch) >= tasksPerCommit && flush(),
    signal: monitor.signal,
  }).finally(flush);
}

function groupFiles(files: readonly FoundFile[]): string[][] {
  const groups: string[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const file of files) {
    if (bytes >= bytesPerTask || groups.at(-1)?.length === filesPerTask) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)?.push(file.path);
    bytes += file.bytes;
  }
  return groups;
}

/**
 * Pass one for a few files, with no worker and no tokenizer. They are read inside the transaction, so the
 * items that the index is known to have are still there when the rest are written.
 */
export async function indexOnThisThread(
  db: Database,
  scope: Scope,
  paths: readonly string[],
  writer: IndexWriter,
): Promise<void> {
  const { parseOnThisThread } = await import("./parse-files.ts");
  const digestsOf = (path: string) =>
    selectColumn<string>(db, "SELECT digest FROM items WHERE file = ? AND digest IS NOT NULL", path);
  db.transaction(() => {
    const task = buildParseTask(db, scope, paths);
    const files = task.files.map((file) => ({ ...file, knownItems: new Set(digestsOf(file.path)) }));
    writer.write([parseOnThisThread({ ...task, files })]);
  }).immediate();
}
