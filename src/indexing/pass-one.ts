import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import { batchesOf, sum } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { withLock } from "../platform/lock.ts";
import { runInPool } from "../platform/pool.ts";
import { type Monitor, startProgress } from "../platform/progress.ts";
import type { Database } from "../platform/sqlite.ts";
import { tiers as allTiers, type Tier } from "../store/layout.ts";
import type { FoundFile, Problem } from "../store/walk.ts";
import { type IndexFile, readMeta, writeMeta } from "./index-file.ts";
import { indexOnThisThread } from "./inline.ts";
import { followAllowList, isUpToDate, planChanges, taskFor } from "./plan.ts";
import { catchUpWithProjects } from "./project-names.ts";
import type { ParsedBatch, ParseTask } from "./rows.ts";
import { type Changes, IndexWriter } from "./writer.ts";

export interface PassOneOptions {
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
export async function runPassOne(
  index: IndexFile,
  scope: Scope,
  { tiers, threads, timeoutMs, mayInline, within, countsTokens = true }: PassOneOptions,
  monitor: Monitor,
): Promise<Changes & { skipped: readonly Problem[] }> {
  const { db } = index;
  const writer = new IndexWriter(db, scope);
  followAllowList(db, scope.allowedSecrets);
  catchUpWithProjects(db, scope);
  const revision = readMeta(db, "revision");
  let plan = planChanges(db, scope, tiers, within);
  if (threads === 0 && groupFiles(plan.changed).length + plan.removed.length / filesPerTask > tasksWithoutPool)
    throw new AmsError("BUSY", "Too many files have changed to read them at once.", "Run `ams index`.");
  if (!isUpToDate(plan)) {
    const onWait = () => monitor.say?.("Waiting for another process that is indexing this memory.");
    await withLock(join(index.folder, "pass-one.lock"), { timeoutMs, signal: monitor.signal, onWait }, async () => {
      if (readMeta(db, "revision") !== revision) plan = planChanges(db, scope, tiers, within);
      for (const paths of batchesOf(plan.removed, 500)) writer.remove(paths);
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
    for (const paths of groups) yield { ...taskFor(db, scope, paths), countsTokens };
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
