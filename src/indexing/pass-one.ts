import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import { tiers as allTiers, type Tier } from "../ledger/layout.ts";
import type { FoundFile, Problem } from "../ledger/walk.ts";
import { batchesOf, sum } from "../platform/collections.ts";
import { withLock } from "../platform/lock.ts";
import { runInPool } from "../platform/pool.ts";
import { type Monitor, startProgress } from "../platform/progress.ts";
import { type Database, selectValue } from "../platform/sqlite.ts";
import { type IndexFile, readMeta, writeMeta } from "./index-file.ts";
import { isUpToDate, type Plan, planChanges } from "./plan.ts";
import type { ParsedBatch, ParseTask } from "./rows.ts";
import { type Changes, IndexWriter } from "./writer.ts";

export interface PassOneOptions {
  readonly tiers: readonly Tier[];
  readonly threads: number;
  /** How long to wait for another process's pass before failing with BUSY. */
  readonly patienceMs?: number;
}

const bytesPerTask = 256 * 1024;
const filesPerTask = 100;
/** FTS5 writes a segment at each commit and merges them later, so fewer commits are much less work. */
const tasksPerCommit = 16;

/** Parses, chunks and counts what changed, and makes it searchable by keyword. It needs no model. */
export async function runPassOne(
  index: IndexFile,
  scope: Scope,
  { tiers, threads, patienceMs }: PassOneOptions,
  monitor: Monitor,
): Promise<Changes & { skipped: readonly Problem[] }> {
  const { db } = index;
  const writer = new IndexWriter(db, scope.repository.root);
  const revision = readMeta(db, "revision");
  let plan = planChanges(db, scope, tiers);
  if (!isUpToDate(plan)) {
    const onWait = () => monitor.say?.("Waiting for another process that is indexing this memory.");
    await withLock(join(index.folder, "pass-one.lock"), { patienceMs, signal: monitor.signal, onWait }, async () => {
      if (readMeta(db, "revision") !== revision) plan = planChanges(db, scope, tiers);
      await applyPlan(plan, { db, scope, writer, threads }, monitor);
    });
  }
  if (tiers.length === allTiers.length && !readMeta(db, "complete")) writeMeta(db, "complete", 1);
  return { ...writer.changes, skipped: plan.skipped };
}

async function applyPlan(
  { changed, removed }: Plan,
  { db, scope, writer, threads }: { db: Database; scope: Scope; writer: IndexWriter; threads: number },
  monitor: Monitor,
): Promise<void> {
  for (const paths of batchesOf(removed, 500)) writer.remove(paths);
  if (changed.length === 0) return;

  const advance = startProgress(monitor, { label: "Reading", unit: "files", total: changed.length });
  const groups = groupFiles(changed);
  const hashOf = (path: string) => selectValue<string>(db, "SELECT hash FROM files WHERE path = ?", path);
  function* tasks(): Generator<ParseTask> {
    for (const paths of groups) {
      yield {
        root: scope.repository.root,
        user: scope.user,
        files: paths.map((path) => ({ path, knownHash: hashOf(path) })),
      };
    }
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
