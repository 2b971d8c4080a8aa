import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { builtInModel } from "../../src/embedding/catalogue.ts";
import { Encoder, splitIntoWindows } from "../../src/embedding/encoder.ts";
import { canRead } from "../../src/embedding/manifest.ts";
import { findModel } from "../../src/embedding/model-store.ts";
import { loadRuntime } from "../../src/embedding/runtime.ts";
import { cosineSimilarity } from "../../src/embedding/vectors.ts";
import { modelDir } from "../support/fetch-model.ts";

const model = await findModel(builtInModel("english"), { modelDir });
let encoder: Encoder;
beforeAll(async () => {
  encoder = await Encoder.load(model);
});

test("a vector agrees with Transformers.js's own pipeline", async () => {
  const text = "Invoices are stored in Postgres, one row for each line item.";
  const extract = await loadRuntime(model.runtime).pipeline("feature-extraction", model.folder, { dtype: "q8" });
  expect(
    cosineSimilarity(await encoder.embedQuery(text), (await extract(text, { pooling: "mean" })).data),
  ).toBeGreaterThan(0.999);
});

test("the end of an overlong passage is visible to the model", async () => {
  const text = `${"The build caches its dependencies between runs. ".repeat(36)}${"Elephants and giraffes roam the savanna. ".repeat(8)}`;
  const query = await encoder.embedQuery("wild animals in Africa");
  const [first, ...others] = (await encoder.embedPassage({ lead: "Notes", text })).map((part) =>
    cosineSimilarity(part, query),
  );
  expect(others.at(-1)).toBeGreaterThan(first + 0.15);
});

test("windows fit, and hold every token in order", () => {
  fc.assert(
    fc.property(fc.nat(3000), fc.integer({ min: 64, max: 510 }), (length, maxLength) => {
      const tokens = Array.from({ length }, (_, index) => index);
      const windows = splitIntoWindows(tokens, maxLength);
      expect(windows.every((part) => part.length <= maxLength)).toBe(true);
      expect([...new Set(windows.flat())]).toEqual(tokens);
      expect(windows.length > 1).toBe(length > maxLength);
    }),
  );
});

test.each([
  ["how do we log in?", true],
  ["café crème", true],
  ["what does the 鉴权 middleware check before login", true],
  ["登录接口怎么鉴权", false],
  ["鉴权 API", false],
  ["как войти", false],
])("the English model can read %s: %s", (query, expected) => expect(canRead(model.manifest, query)).toBe(expected));
