import { copyFileSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fp32File } from "../../bench/speed/embedding.ts";
import { builtInModel } from "../../src/embedding/catalogue.ts";
import { compileFolder } from "../../src/embedding/compile/bert.ts";
import { quantizeWeights } from "../../src/embedding/compile/quantize.ts";
import { Safetensors } from "../../src/embedding/compile/safetensors.ts";
import { openOrigin } from "../../src/embedding/download.ts";
import { calibrate, Encoder } from "../../src/embedding/encoder.ts";
import { fetchModel, findModel } from "../../src/embedding/model-store.ts";
import { Reranker } from "../../src/embedding/reranker.ts";
import { loadRuntime } from "../../src/embedding/runtime.ts";
import { cosineSimilarity } from "../../src/embedding/vectors.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { store } from "../support/fetch-model.ts";
import { safetensorsOf } from "../support/tiny-bert.ts";

test("compiled all-MiniLM-L6-v2 is within cosine 0.99 of the hub's fp32 ONNX, on each of 51 texts", async () => {
  const english = builtInModel("english");
  const hub = await fetchModel({ ...english, files: [...english.files, fp32File] }, store, {});
  const reference = await loadRuntime(hub.runtime).pipeline("feature-extraction", hub.folder, { dtype: "fp32" });

  // The model is compiled again, because a cached file would not test the current compiler.
  const weights = packagePath(".cache", "uncompiled");
  if (!existsSync(join(weights, "model.safetensors"))) {
    const files = [{ path: "config.json" }, { path: "model.safetensors" }];
    await openOrigin("sentence-transformers/all-MiniLM-L6-v2", store.hubUrl, {}).fetch(files, "main", weights);
  }
  const folder = mkdtempSync(join(tmpdir(), "compiled-"));
  for (const name of ["config.json", "tokenizer.json", "tokenizer_config.json"])
    copyFileSync(join(hub.folder, name), join(folder, name));
  writeFileSync(join(folder, "compiled.onnx"), compileFolder(weights, "encoder"));
  const compiled = await Encoder.load({ ...hub, folder, graph: "compiled.onnx" });

  const probes = readFileSync(packagePath("models", "probes.tsv"), "utf8")
    .trim()
    .split(/[\t\n]/);
  for (const text of [
    ...probes,
    probes.slice(0, 12).join(" "),
    "postgres",
    "const rows = await db.selectFrom('invoices').execute();",
  ]) {
    const { data } = await reference(text, { pooling: "mean" });
    expect(cosineSimilarity(await compiled.embedQuery(text), data), text).toBeGreaterThan(0.99);
  }
});

test.each(["english", "multilingual"])("the %s manifest's calibration is what the probes give", async (name) => {
  const { calibration } = builtInModel(name);
  expect(await calibrate(await Encoder.load(await findModel(builtInModel(name), store)))).toMatchObject({
    related: expect.closeTo(calibration.related, 1.7),
    unrelated: expect.closeTo(calibration.unrelated, 1.7),
  });
});

test("the reranker tells an answer from a passage on the same subject", async () => {
  const reranker = await Reranker.load(await findModel(builtInModel("reranker"), store));
  const passages = ["Backups are kept for 35 days.", "Backups are encrypted with the platform key."];
  const [answer, neighbour] = await reranker.score("How long are backups kept?", passages);
  expect(answer).toBeGreaterThan(5);
  expect(neighbour).toBeLessThan(0);
});

test("int8 weights restore the originals, and no pair of them can overflow 16 bits", () => {
  const matrix = fc.float32Array({ minLength: 24, maxLength: 24, min: -8, max: 8, noNaN: true });
  fc.assert(
    fc.property(matrix, (weights) => {
      const { values, scales } = quantizeWeights(weights, 8);
      weights.forEach((weight, at) => {
        const output = Math.floor(at / 8);
        const input = at % 8;
        const valueAt = (row) => values[row * 3 + output];
        expect(Math.abs(valueAt(input) * scales[output] - weight)).toBeLessThanOrEqual(scales[output] * 0.501);
        expect(Math.abs(valueAt(input) + valueAt(input ^ 1)) * 255).toBeLessThan(2 ** 15);
      });
    }),
  );
});

test("half-precision tensors are read", () => {
  const path = join(mkdtempSync(join(tmpdir(), "weights-")), "model.safetensors");
  const half = { dtype: "F16", shape: [3], data: Uint16Array.of(0x3c00, 0xc100, 0x0001) };
  const brain = { dtype: "BF16", shape: [2, 1], data: Uint16Array.of(0x3f80, 0xc020) };
  writeFileSync(path, safetensorsOf({ half, brain }));
  const file = new Safetensors(path);
  expect([...file.read("half"), ...file.read("brain", 1)]).toEqual([1, -2.5, 2 ** -24, -2.5]);
  file.close();
});

test.each([
  [{ shape: [2 ** 40, 2 ** 10] }, "does not fit its bytes"],
  [{ shape: [2 ** 40, 0] }, "as a vector or a matrix"],
  [{ shape: null }, "as a vector or a matrix"],
  [{ dtype: "constructor" }, "only F32"],
])("a tensor described as %j is refused before any memory is allocated for it", (description, cause) => {
  const path = join(mkdtempSync(join(tmpdir(), "weights-")), "model.safetensors");
  writeFileSync(path, safetensorsOf({ odd: { shape: [1], data: Float32Array.of(1), ...description } }));
  const file = new Safetensors(path);
  expect(() => file.shapeOf("odd")).toThrow(cause);
  file.close();
});
