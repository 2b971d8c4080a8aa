import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { modelFolder } from "../../src/embedding/catalogue.ts";
import { toAmsError } from "../../src/platform/errors.ts";
import { modelDir, store } from "../support/fetch-model.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serve, unreachableHub } from "../support/server.ts";
import { tinyBert } from "../support/tiny-bert.ts";

const notes = { "billing.md": "We chose Postgres for billing.", "pets.md": "The office dog is walked at noon." };
const emptyStore = () => ({ AMS_MODEL_DIR: mkdtempSync(join(tmpdir(), "models-")) });

/** A machine whose model is whatever its configuration says, with `files` in a folder. */
function sandboxWithModel(files, env = emptyStore()) {
  const box = new Sandbox(notes, { AMS_MODEL: undefined, ...env });
  const folder = join(box.home, "model");
  box.write(files, folder);
  return { box, folder };
}

test("a store that cannot be written is not blamed on the model", async () => {
  const env = emptyStore();
  const { box, folder } = sandboxWithModel(tinyBert(), env);
  box.write({ "ams-int8.onnx/in-the-way": "" }, modelFolder(folder, env.AMS_MODEL_DIR));
  expect(await box.run("modelsPull", { model: folder }).catch(toAmsError)).toMatchObject({ code: "STORAGE_FAILED" });
});

test("a change of model is noticed whatever its width, and keywords work meanwhile", async () => {
  const { box, folder } = sandboxWithModel(tinyBert({ width: 768 }), { HF_ENDPOINT: store.hubUrl });
  await box.run("index");
  expect(await box.run("modelsPull", { model: "intfloat/e5-small-v2" })).toMatchObject({
    dimensions: 384,
    pooling: "mean",
    prefixes: { query: "query: ", passage: "passage: " },
  });
  for (const model of ["intfloat/e5-small-v2", folder]) {
    await box.run("modelsUse", { model });
    expect(await box.run("search", { query: "postgres" })).toMatchObject({
      results: [{ path: "billing.md" }],
      notices: [{ code: "vectors_pending" }],
    });
    expect(await box.run("index")).toMatchObject({ model, embedded: 2, pending_vectors: 0 });
    expect((await box.paths("dogs walked at noon", { mode: "vector" }))[0]).toBe("pets.md");
    if (model !== folder)
      expect(await box.paths("quantum entanglement", { phase: "P1" }), "its own relevance threshold").toEqual([]);
  }
  await box.run("modelsUse", { model: "auto" });
  expect(await box.run("index")).toMatchObject({ embedded: 0, reused: 2 });
});

describe("a model in a folder", () => {
  test("is used as its own files say, is never written to, and is read again when it changes", async () => {
    const files = {
      ...tinyBert(),
      "1_Pooling/config.json": '\uFEFF{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}',
      "config_sentence_transformers.json": '{"prompts": {"query": "Find: ", "document": ""}}',
      "sentence_bert_config.json": '{"max_seq_length": 100}',
    };
    const { box, folder } = sandboxWithModel(files);
    const before = readdirSync(folder, { recursive: true });
    expect(await box.run("modelsPull", { model: folder })).toMatchObject({
      installed: true,
      pooling: "cls",
      max_tokens: 100,
      prefixes: { query: "Find: ", passage: "" },
    });
    await box.run("modelsUse", { model: folder });
    expect((await box.run("index")).embedded).toBe(2);
    expect(readdirSync(folder, { recursive: true })).toEqual(before);
    expect((await box.run("modelsList")).models.map(({ name }) => name)).toContain(folder);

    box.write(tinyBert({ seed: 2 }), folder);
    expect((await box.run("index")).embedded).toBe(2);

    rmSync(folder, { recursive: true });
    expect(await box.run("search", { query: "postgres" })).toMatchObject({
      results: [{ path: "billing.md" }],
      notices: [{ code: "model_unavailable" }],
    });
  });

  test("may be ONNX", async () => {
    const source = join(modelDir, "Xenova/all-MiniLM-L6-v2");
    const read = (name) => readFileSync(join(source, name));
    const files = { "config.json": read("config.json"), "tokenizer.json": read("tokenizer.json") };
    const { box, folder } = sandboxWithModel({ ...files, "model.onnx": read("onnx/model_quantized.onnx") });
    await box.run("modelsUse", { model: folder });
    await box.run("index");
    expect(await box.paths("taking a puppy outside", { phase: "P1" })).toEqual(["pets.md"]);
  });

  test.each([
    ["its architecture is gpt2", tinyBert({ config: { model_type: "gpt2" } })],
    ["it is a classifier", tinyBert({ config: { architectures: ["BertForSequenceClassification"] } })],
    ["a Dense module", { ...tinyBert(), "modules.json": '[{"type": "sentence_transformers.models.Dense"}]' }],
    ["it pools by pooling_mode_max", { ...tinyBert(), "1_Pooling/config.json": '{"pooling_mode_max_tokens": true}' }],
    ["config.json is unreadable", { ...tinyBert(), "config.json": "{oops" }],
    ["no tensor named encoder.layer.1", tinyBert({ config: { num_hidden_layers: 2 } })],
    ["Git LFS", { ...tinyBert(), "model.safetensors": "version https://git-lfs.github.com/spec/v1" }],
    ["cut short", { ...tinyBert(), "model.safetensors": tinyBert()["model.safetensors"].subarray(0, 9000) }],
    ["ONNX file is damaged", { ...tinyBert(), "model_quantized.onnx": "version https://git-lfs.github.com/spec/v1" }],
    ["it has no tokenizer.json", { "config.json": tinyBert()["config.json"] }],
  ])("is refused, and not made the setting, if %s", async (cause, files) => {
    const { box, folder } = sandboxWithModel(files);
    const refusal = { code: "MODEL_UNAVAILABLE", message: expect.stringContaining(cause) };
    await expect(box.run("modelsUse", { model: folder })).rejects.toMatchObject(refusal);
    expect(existsSync(join(box.home, "config.json"))).toBe(false);
  });
});

test("a hub model is compiled once, and its weights are fetched again only if that is damaged", async () => {
  const files = tinyBert();
  const downloads = [];
  const { url } = await serve(({ url: path, method }, response) => {
    const name = path.replace("/acme/tiny/resolve/main/", "");
    if (method === "GET") downloads.push(name);
    response.writeHead(name in files ? 200 : 404).end(files[name]);
  });
  const box = new Sandbox(notes, { ...emptyStore(), HF_ENDPOINT: url, AMS_MODEL: "acme/tiny" });
  expect((await box.run("index")).embedded).toBe(2);
  await box.run("index", { rebuild: true });
  expect(downloads.splice(0).toSorted()).toEqual(Object.keys(files).toSorted());
  const folder = join(box.env.AMS_MODEL_DIR, "acme", "tiny");
  expect(readdirSync(folder)).not.toContain("model.safetensors");

  truncateSync(join(folder, "ams-int8.onnx"), 100);
  expect((await box.run("index")).warnings).toEqual([]);
  expect(downloads).toEqual(["model.safetensors"]);
  await expect(box.run("modelsPull", { model: "acme/typo" })).rejects.toThrow("no such model");
});

describe("auto", () => {
  const english = Object.fromEntries(
    Array.from({ length: 12 }, (_, index) => [`${index}.md`, `Note ${index}, by José.`]),
  );
  const describeChoice = async (box) => {
    const { model, model_reason } = await box.run("index", { embed: false });
    return `${model.includes("multilingual") ? "multilingual" : "english"}: ${model_reason}`;
  };

  test("takes the multilingual model for a real share of the memory, not for a single note", async () => {
    const box = new Sandbox(english, { AMS_MODEL: "auto" });
    expect(await describeChoice(box)).toBe("english: the memory is in English");
    box.write({ "zh.md": "发布之前先执行 `npm run migrate`。" });
    expect(await describeChoice(box)).toMatch(/^english: under 10%/);
    box.write({ "de.md": "Vor jeder Veröffentlichung müssen die Änderungen geprüft werden." });
    expect(await describeChoice(box)).toBe("multilingual: 14% of the memory is not in English");
  });

  test("follows the locale, and a run without one does not undo that", async () => {
    const box = new Sandbox(english, { AMS_MODEL: "auto", LC_ALL: "zh_CN.UTF-8" });
    expect(await describeChoice(box)).toBe("multilingual: the locale's language is zh");
    box.env.LC_ALL = "C.UTF-8";
    expect(await describeChoice(box)).toMatch(/^multilingual/);
    box.env.LC_ALL = "en_GB.UTF-8";
    expect(await describeChoice(box)).toMatch(/^english/);
  });

  test("keeps to the model it has while the other cannot be fetched", async () => {
    const box = new Sandbox(
      { ...notes, "zh.md": "发布之前先执行迁移脚本。" },
      { ...emptyStore(), AMS_MODEL: "auto", HF_ENDPOINT: await unreachableHub() },
    );
    cpSync(join(modelDir, "Xenova"), join(box.env.AMS_MODEL_DIR, "Xenova"), { recursive: true });
    expect(await box.run("index")).toMatchObject({
      model: "Xenova/all-MiniLM-L6-v2",
      pending_vectors: 0,
      warnings: [{ reason: expect.stringContaining("The english model is used") }],
    });
    expect((await box.paths("puppy"))[0]).toBe("pets.md");
  });
});
