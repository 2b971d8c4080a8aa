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
import {
  type HashedPassage,
  readHashedPassage,
  restoreVectors,
  switchVectorSpace,
  writeVectors,
} from "./vector-writer.ts";

interface EmbeddingOptions {
  readonly settings: Settings;
  readonly threads: number;
  /** If false, the model is chosen and reported, but nothing is embedded. */
  readonly embed: boolean;
  /** Set for a background job, which neither waits for another process's embedding nor keeps that one waiting. */
  readonly givesWay?: boolean;
}

/** The counts rise as the work goes, so that they are right even if it is cut short. */
interface VectorCounts {
  /** The chunks that went through the model. */
  embedded: number;
  /** The chunks whose text had been embedded before. */
  reused: number;
}

interface VectorReport extends VectorCounts {
  model: string;
  model_reason?: string;
  /** Why the chosen model is unavailable. */
  model_problem?: string;
  warnings: FileProblem[];
}

interface EmbeddingJob extends EmbeddingOptions {
  readonly model: LocalModel;
  readonly counts: VectorCounts;
}

/** A task is about 50 ms of work, so Ctrl-C is answered soon and the threads finish together. */
const passagesPerTask = 4;
/** Loading the model costs a thread about as much as embedding this many chunks. */
const minChunksPerThread = 32;

/**
 * Chooses the model, fetches it and embeds the queued chunks. A model that is unavailable just now is only a warning.
 */
export async function indexVectors(
  index: IndexFile,
  options: EmbeddingOptions,
  monitor: Monitor,
): Promise<VectorReport> {
  const { db } = index;
  const { settings } = options;
  if (settings.language) writeMeta(db, "language", settings.language);
  const choice = chooseIndexModel(db, settings);
  const report: VectorReport = { embedded: 0, reused: 0, model: "off", warnings: [] };
  if (!choice) return report;
  report.model = builtInModel(choice.name)?.id ?? choice.name;
  if (choice.reason) report.model_reason = choice.reason;
  if (!options.embed || !selectValue(db, "SELECT 1 FROM chunks")) return report;
  if (choice.name === "multilingual" && choice.reason && readMeta(db, "model") !== choice.name)
    monitor.say?.(`Using the multilingual model, because ${choice.reason}.`);

  const embedWith = (model: LocalModel) => embedQueue(index, { ...options, model, counts: report }, monitor);
  try {
    // The model is fetched even if nothing is queued, because a search needs it too and never fetches it.
    await embedWith(await pullModel(choice.name, settings, monitor));
  } catch (error) {
    if (!isModelMissing(error)) throw error;
    // Only a model that `auto` chose has a reason, and only such a model may be replaced.
    const fallback = choice.reason ? await findFallbackModel(choice.name, settings) : undefined;
    const meanwhile = fallback ? `The ${fallback.manifest.name} model is used` : "Search works by keyword";
    report.model_problem = error.message;
    report.warnings.push({ path: report.model, reason: `${error.message} ${meanwhile} until then. ${error.fix}` });
    if (fallback) {
      report.model = fallback.manifest.id;
      report.model_reason = `the ${choice.name} model is unavailable`;
      await embedWith(fallback);
    } else {
      const manifest = findManifest(choice.name, settings.modelDir);
      if (manifest) report.reused += restoreVectors(db, manifest, settings.home);
    }
  }
  return report;
}

/** Returns the other built-in model, if it is installed. */
function findFallbackModel(name: string, settings: Settings): Promise<LocalModel | undefined> {
  const other = name === "english" ? builtInModel("multilingual") : builtInModel("english");
  return findModel(other, settings).catch(() => undefined);
}

/**
 * Gives every queued chunk its vectors. Each task's vectors are committed, so a later run resumes where this one stops.
 */
async function embedQueue(index: IndexFile, job: EmbeddingJob, monitor: Monitor): Promise<void> {
  const { db } = index;
  const { model, settings, counts, givesWay } = job;
  // A process that waits for the lock creates this file, which asks a background job to stop.
  const stopRequest = join(index.folder, "pass-two-wanted.lock");
  function onWait(): void {
    writeFileSync(stopRequest, "");
    monitor.say?.("Waiting for another process that is embedding this memory.");
  }
  const shouldStop = () => givesWay === true && (existsSync(stopRequest) || !index.isCurrent);
  const lockOptions = givesWay ? { timeoutMs: 0 } : { signal: monitor.signal, onWait };

  await withLock(join(index.folder, "pass-two.lock"), lockOptions, async () => {
    rmSync(stopRequest, { force: true });
    const space = switchVectorSpace(db, model.manifest);
    if (countPending(db, settings) === 0) return;
    counts.reused += restoreVectors(db, model.manifest, settings.home);
    const cache = new VectorCache(settings.home, space);
    try {
      if (countPending(db, settings) > 0) await embedInPool({ db, space, cache }, job, shouldStop, monitor);
    } finally {
      cache.close();
    }
  });
}

async function embedInPool(
  { db, space, cache }: { db: Database; space: string; cache: VectorCache },
  { model, settings, threads, counts }: EmbeddingJob,
  shouldStop: () => boolean,
  monitor: Monitor,
): Promise<void> {
  const queue = listPendingChunks(db, settings);
  const advance = startProgress(monitor, { label: "Embedding", unit: "chunks", total: queue.length });
  /** For the hash of each passage that a worker is embedding, the chunks that have that text. */
  const inFlight = new Map<string, number[]>();

  /** Returns the chunk's passage, unless the chunk is gone or its text is cached or already with a worker. */
  function claimPassage(chunk: number): HashedPassage | undefined {
    const passage = readHashedPassage(db, chunk);
    const cachedVectors = passage && cache.get(passage.hash);
    if (cachedVectors) {
      writeVectors(db, space, [{ chunk, vectors: cachedVectors }]);
      counts.reused++;
    }
    if (!passage || cachedVectors) {
      advance(1);
      return undefined;
    }
    const sameText = inFlight.get(passage.hash);
    if (sameText) {
      sameText.push(chunk);
      return undefined;
    }
    inFlight.set(passage.hash, [chunk]);
    return passage;
  }

  function* createTasks(): Generator<EmbedTask> {
    const passages: HashedPassage[] = [];
    for (const chunk of queue) {
      const passage = claimPassage(chunk);
      if (passage) passages.push(passage);
      if (passages.length === passagesPerTask) {
        yield { model, passages: passages.splice(0) };
        if (shouldStop()) return;
      }
    }
    if (passages.length > 0) yield { model, passages };
  }

  function saveEmbeddings(embeddings: Embedding[]): void {
    // The cache is written first, so that after a crash between the two writes the text is not embedded again.
    cache.put(embeddings);
    const rows = embeddings.flatMap(({ hash, vectors }) =>
      (inFlight.get(hash) ?? []).map((chunk) => ({ chunk, vectors })),
    );
    writeVectors(db, space, rows);
    for (const { hash } of embeddings) inFlight.delete(hash);
    counts.embedded += embeddings.length;
    counts.reused += rows.length - embeddings.length;
    advance(rows.length);
  }

  await runInPool({
    worker: "embed",
    threads: Math.min(threads, Math.ceil(queue.length / minChunksPerThread)),
    tasksPerThread: 2,
    tasks: createTasks(),
    onResult: saveEmbeddings,
    signal: monitor.signal,
  });
}
