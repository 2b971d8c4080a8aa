import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { chunk as toBatches } from "es-toolkit";
import { loadSettings } from "../../src/config/settings.ts";
import type { LocalModel } from "../../src/embedding/model-store.ts";
import { loadRuntime } from "../../src/embedding/runtime.ts";
import { historyImport } from "../../src/importing/operations.ts";
import { createContext } from "../../src/operations/context.ts";
import { perform } from "../../src/operations/operation.ts";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { CommitQueue } from "../../src/transactions/commit-queue.ts";
import { PlainIndex } from "../support/plain-index.ts";

// What AMS is measured against. Each times only its core work, with its input already in memory.

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));

async function timeWork(work: () => unknown): Promise<{ ms: number }> {
  const started = performance.now();
  await work();
  return { ms: performance.now() - started };
}

export function bareInsert({ indexFile, plainFile }: { indexFile: string; plainFile: string }): { ms: number } {
  rmSync(plainFile, { force: true });
  const [index, plain] = [connect(indexFile), new PlainIndex(plainFile)];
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

/** ONNX Runtime on one thread, given token ids: no tokenizer, no pooling, no database. */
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

/** The feature-extraction pipeline with no option set (fp32, every core), in batches of 32. */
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

/** Of every thread, and on Linux of the child processes that have ended. */
function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  const fields = existsSync("/proc/self/stat")
    ? readFileSync("/proc/self/stat", "utf8").replace(/.*\) /s, "").split(" ")
    : [];
  return (user + system) / 1000 + 10 * (Number(fields[13] ?? 0) + Number(fields[14] ?? 0));
}

async function measureCpu<T>(work: () => T | Promise<T>): Promise<{ value: T; ms: number; cpu_ms: number }> {
  const [started, used] = [performance.now(), cpuMs()];
  const value = await work();
  return { value, ms: performance.now() - started, cpu_ms: cpuMs() - used };
}

export function bareParse({ folder }: { folder: string }) {
  return measureCpu(() => {
    let rows = 0;
    for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) =>
      file.endsWith(".jsonl"),
    ))
      for (const line of readFileSync(join(folder, name), "utf8").split("\n")) if (line && JSON.parse(line)) rows++;
    return rows;
  });
}

/** Until the chats are searchable, and then the commit, which a command makes after it has answered. */
export async function amsImport(input: { all_projects: boolean }) {
  const commits = new CommitQueue();
  const context = createContext(loadSettings(), { channel: "cli", commits });
  const imported = await measureCpu(() => perform(historyImport, input, context));
  const { cpu_ms: commit_cpu_ms } = await measureCpu(async () => {
    await commits.flush();
  });
  return { ...imported, commit_cpu_ms };
}
