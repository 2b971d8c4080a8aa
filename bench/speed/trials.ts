// Trials are measurements that run in a process of their own (see `runTrial`). Those named `ams…` run AMS. The others
// are its baselines, which time only their core work.

import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { chunk as toBatches } from "es-toolkit";
import { loadSettings } from "../../src/config/settings.ts";
import type { LocalModel } from "../../src/embedding/model-store.ts";
import { loadRuntime } from "../../src/embedding/runtime.ts";
import { historyImport } from "../../src/importing/operations.ts";
import { index as indexOperation } from "../../src/indexing/operations.ts";
import { createContext } from "../../src/operations/context.ts";
import { perform } from "../../src/operations/perform.ts";
import type { Progress } from "../../src/platform/progress.ts";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { CommitQueue } from "../../src/transactions/commit-queue.ts";
import { PlainIndex } from "../support/plain-index.ts";

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));

async function timeWork(work: () => unknown): Promise<{ ms: number }> {
  const started = performance.now();
  await work();
  return { ms: performance.now() - started };
}

export function bareInsert({ indexFile, plainFile }: { indexFile: string; plainFile: string }): { ms: number } {
  rmSync(plainFile, { force: true });
  const index = connect(indexFile);
  const plain = new PlainIndex(plainFile);
  const ms = plain.insertTexts(index);
  plain.close();
  index.close();
  return { ms };
}

export function bareWalk({ folder }: { folder: string }): Promise<{ ms: number }> {
  function walk(path: string): void {
    for (const entry of readdirSync(path, { withFileTypes: true }))
      (entry.isDirectory() ? walk : statSync)(`${path}/${entry.name}`);
  }
  return timeWork(() => walk(folder));
}

/** Runs ONNX Runtime on one thread with ready-made token ids: no tokenizer, no pooling and no database. */
export async function bareRuntime({
  model,
  inputsFile,
}: {
  model: LocalModel;
  inputsFile: string;
}): Promise<{ ms: number }> {
  const { InferenceSession, Tensor } = createRequire(model.runtime)(
    "onnxruntime-node",
  ) as typeof import("onnxruntime-node");
  const session = await InferenceSession.create(join(model.folder, model.graph), {
    intraOpNumThreads: 1,
    interOpNumThreads: 1,
  });
  const tensor = (values: number[]) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);
  const feeds = readJson<number[][]>(inputsFile).map((ids) => ({
    input_ids: tensor(ids),
    attention_mask: tensor(ids.map(() => 1)),
    token_type_ids: tensor(ids.map(() => 0)),
  }));
  return timeWork(async () => {
    for (const feed of feeds) await session.run(feed);
  });
}

/** Runs the feature-extraction pipeline with its default options (fp32, every core), in batches of 32. */
export async function defaultTransformers({
  model,
  textsFile,
}: {
  model: LocalModel;
  textsFile: string;
}): Promise<{ ms: number }> {
  const extract = await loadRuntime(model.runtime).pipeline("feature-extraction", model.folder);
  const texts = readJson<string[]>(textsFile);
  return timeWork(async () => {
    for (const batch of toBatches(texts, 32)) await extract(batch, { pooling: "mean", normalize: true });
  });
}

/** Returns the CPU time of every thread, and on Linux also of the child processes that have ended. */
function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  const fields = existsSync("/proc/self/stat")
    ? readFileSync("/proc/self/stat", "utf8").replace(/.*\) /s, "").split(" ")
    : [];
  return (user + system) / 1000 + 10 * (Number(fields[13] ?? 0) + Number(fields[14] ?? 0));
}

async function measureCpu<T>(work: () => T | Promise<T>): Promise<{ value: T; ms: number; cpu_ms: number }> {
  const started = performance.now();
  const used = cpuMs();
  const value = await work();
  return { value, ms: performance.now() - started, cpu_ms: cpuMs() - used };
}

export function bareParse({ folder }: { folder: string }) {
  return measureCpu(() => {
    let rows = 0;
    const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".jsonl"));
    for (const name of names)
      for (const line of readFileSync(join(folder, name), "utf8").split("\n")) if (line && JSON.parse(line)) rows++;
    return rows;
  });
}

/** Measures an import until the chats are searchable, and separately the git commit that a command makes afterwards. */
export async function amsImport(input: { all_projects: boolean }) {
  const commits = new CommitQueue();
  const context = createContext(loadSettings(), { channel: "cli", commits });
  const imported = await measureCpu(() => perform(historyImport, input, context));
  const { cpu_ms: commit_cpu_ms } = await measureCpu(async () => {
    await commits.flush();
  });
  return { ...imported, commit_cpu_ms };
}

/** Runs `ams index`. Its rate is from the first vectors to the last, so like the baselines' it leaves out loading. */
export async function amsIndex(input: { workers: number; embed: boolean }) {
  const steps: { at: number; done: number }[] = [];
  const progress = ({ unit, done }: Progress) =>
    unit === "chunks" && done > 0 && steps.push({ at: performance.now(), done });
  const context = createContext(loadSettings(), { channel: "cli", monitor: { progress } });
  const { chunks, pending_vectors } = await perform(indexOperation, input, context);
  if (input.embed && pending_vectors > 0) throw new Error("embedding did not finish");
  const first = steps[0];
  const last = steps.at(-1);
  return { chunks, per_second: first && last ? (1000 * (last.done - first.done)) / (last.at - first.at) : 0 };
}
