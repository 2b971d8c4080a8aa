import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { LocalModel } from "../../src/embedding/model-store.ts";
import { loadRuntime } from "../../src/embedding/runtime.ts";
import { batchesOf } from "../../src/platform/collections.ts";
import { connect } from "../../src/platform/sqlite.ts";
import { PlainIndex } from "./plain-index.ts";

// What AMS is measured against. Each times only its core work, with its input already in memory.

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));

async function timed(work: () => unknown): Promise<{ ms: number }> {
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
  return timed(() => walk(folder));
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
  return timed(async () => {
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
  return timed(async () => {
    for (const batch of batchesOf(texts, 32)) await extract(batch, { pooling: "mean", normalize: true });
  });
}
