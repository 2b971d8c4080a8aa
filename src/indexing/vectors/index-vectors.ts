import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { builtInModel, findManifest } from "../../embedding/catalogue.ts";
import { findModel, type LocalModel } from "../../embedding/model-store.ts";
import { pullModel } from "../../embedding/pull.ts";
import { type Embedding, VectorCache } from "../../embedding/vector-cache.ts";
import { isModelMissing } from "../../platform/errors.ts";
import { type Monitor, startProgress } from "../../platform/progress.ts";
import { type Database, selectValue } from "../../platform/sqlite/connection.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { runInPool } from "../../platform/worker-pool.ts";
import type { FileProblem } from "../../store/walk.ts";
import { countPending, listPendingChunks } from "../db/embedding-queue.ts";
import { type IndexFile, readMeta, writeMeta } from "../db/index-file.ts";
import type { EmbedTask } from "./embed-passages.ts";
import { chooseIndexModel } from "./model-choice.ts";
import { readPassage, restoreVectors, switchVectorSpace, writeVectors } from "./vector-writer.ts";

export interface VectorReport extends VectorCounts {
  model: string;
  model_reason?: string;
  /** Why the chosen model could not be had. */
  model_problem?: string;
  warnings: FileProblem[];
}

/** Chooses the model, fetches it and runs pass two. A model that cannot be had just now is a warning. */
export async function fillVectors(
  index: IndexFile,
  { embed, ...job }: Pick<PassTwoJob, "settings" | "threads" | "givesWay"> & { embed: boolean },
  monitor: Monitor,
): Promise<VectorReport> {
  const { db } = index;
  const { settings } = job;
  if (settings.language) writeMeta(db, "language", settings.language);
  const choice = chooseIndexModel(db, settings);
  const report: VectorReport = { embedded: 0, reused: 0, model: "off", warnings: [] };
  if (!choice) return report;
  report.model = builtInModel(choice.name)?.id ?? choice.name;
  if (choice.reason) report.model_reason = choice.reason;
  if (!embed || !selectValue(db, "SELECT 1 FROM chunks")) return report;
  if (choice.name === "multilingual" && choice.reason && readMeta(db, "model") !== choice.name)
    monitor.say?.(`Using the multilingual model, because ${choice.reason}.`);

  const embedWith = (model: LocalModel) => runPassTwo(index, { ...job, model, counts: report }, monitor);
  try {
    // Even with nothing pending: a search needs the model too, and leaves it to this pass to fetch.
    await embedWith(await pullModel(choice.name, settings, monitor));
  } catch (error) {
    if (!isModelMissing(error)) throw error;
    const standIn = choice.reason ? await otherInstalledModel(choice.name, settings) : undefined;
    const meanwhile = standIn ? `The ${standIn.manifest.name} model is used` : "Search works by keyword";
    report.model_problem = error.message;
    report.warnings.push({ path: report.model, reason: `${error.message} ${meanwhile} until then. ${error.fix}` });
    if (standIn) {
      Object.assign(report, { model: standIn.manifest.id, model_reason: `the ${choice.name} model is unavailable` });
      await embedWith(standIn);
    } else {
      const manifest = findManifest(choice.name, settings.modelDir);
      if (manifest) report.reused += restoreVectors(db, manifest, settings.home);
    }
  }
  return report;
}

function otherInstalledModel(name: string, settings: Settings): Promise<LocalModel | undefined> {
  const other = name === "english" ? builtInModel("multilingual") : builtInModel("english");
  return findModel(other, settings).catch(() => undefined);
}

/** Counted as the pass goes, so that the figures hold if it is cut short. */
export interface VectorCounts {
  /** Chunks that went through the model. */
  embedded: number;
  /** Chunks whose text had been embedded before. */
  reused: number;
}

export interface PassTwoJob {
  readonly model: LocalModel;
  readonly settings: Settings;
  readonly threads: number;
  readonly counts: VectorCounts;
  /** Nobody is waiting for it, so it neither waits for another pass nor keeps one waiting. */
  readonly givesWay?: boolean;
}

/** About 50 ms of work: Ctrl-C is answered soon, and the threads finish together. */
const passagesPerTask = 4;
/** Loading the model costs a thread about as much as embedding this many chunks. */
const chunksWorthAThread = 32;

/** Gives every pending chunk its vectors. Each few are committed, so it resumes wherever it stopped. */
export async function runPassTwo(index: IndexFile, job: PassTwoJob, monitor: Monitor): Promise<void> {
  const { db } = index;
  const { model, settings, counts, givesWay } = job;
  const knock = join(index.folder, "pass-two-wanted.lock");
  function onWait(): void {
    writeFileSync(knock, "");
    monitor.say?.("Waiting for another process that is embedding this memory.");
  }
  const shouldStop = () => givesWay === true && (existsSync(knock) || !index.isCurrent);
  const waiting = givesWay ? { timeoutMs: 0 } : { signal: monitor.signal, onWait };
  await withLock(join(index.folder, "pass-two.lock"), waiting, async () => {
    rmSync(knock, { force: true });
    const space = switchVectorSpace(db, model.manifest);
    if (countPending(db, settings) === 0) return;
    counts.reused += restoreVectors(db, model.manifest, settings.home);
    const cache = new VectorCache(settings.home, space);
    try {
      if (countPending(db, settings) > 0) await embedPending({ ...job, db, space, cache }, shouldStop, monitor);
    } finally {
      cache.close();
    }
  });
}

async function embedPending(
  {
    db,
    space,
    cache,
    model,
    settings,
    threads,
    counts,
  }: PassTwoJob & { db: Database; space: string; cache: VectorCache },
  shouldStop: () => boolean,
  monitor: Monitor,
): Promise<void> {
  const queue = listPendingChunks(db, settings);
  const advance = startProgress(monitor, { label: "Embedding", unit: "chunks", total: queue.length });
  /** For each passage now with a worker, the chunks that have that text. */
  const awaited = new Map<string, number[]>();

  function* tasks(): Generator<EmbedTask> {
    let passages: EmbedTask["passages"] = [];
    for (const chunk of queue) {
      const passage = readPassage(db, chunk);
      const vectors = passage && cache.get(passage.hash);
      if (!passage || vectors) {
        if (vectors) writeVectors(db, space, [{ chunk, vectors }]);
        if (vectors) counts.reused++;
        advance(1);
      } else if (awaited.has(passage.hash)) {
        awaited.get(passage.hash)?.push(chunk);
      } else {
        awaited.set(passage.hash, [chunk]);
        passages = [...passages, passage];
      }
      if (passages.length === passagesPerTask) {
        yield { model, passages };
        passages = [];
        if (shouldStop()) return;
      }
    }
    if (passages.length > 0) yield { model, passages };
  }

  function store(embeddings: Embedding[]): void {
    cache.put(embeddings); // first: after a crash between the two, the text is not embedded again
    const rows = embeddings.flatMap(({ hash, vectors }) =>
      (awaited.get(hash) ?? []).map((chunk) => ({ chunk, vectors })),
    );
    writeVectors(db, space, rows);
    for (const { hash } of embeddings) awaited.delete(hash);
    counts.embedded += embeddings.length;
    counts.reused += rows.length - embeddings.length;
    advance(rows.length);
  }

  const worthwhile = Math.min(threads, Math.ceil(queue.length / chunksWorthAThread));
  await runInPool({
    worker: "embed",
    threads: worthwhile,
    tasksPerThread: 2,
    tasks: tasks(),
    onResult: store,
    signal: monitor.signal,
  });
}
