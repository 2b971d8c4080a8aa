import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../bench/generators/random.ts";
import { builtInModel } from "../../src/embedding/catalogue.ts";
import { cosineSimilarity, quantize } from "../../src/embedding/vectors.ts";
import { listPendingChunks } from "../../src/indexing/db/embedding-queue.ts";
import { openIndex } from "../../src/indexing/db/index-file.ts";
import { switchVectorSpace, writeVectors } from "../../src/indexing/vectors/vector-writer.ts";
import { bestRows, excluded } from "../../src/search/best-rows.ts";
import { buildFilterMask } from "../../src/search/filters.ts";
import { withSnapshot } from "../../src/search/reader/snapshot.ts";
import { enableVectors } from "../../src/search/reader/vectors.ts";
import { findNearest } from "../../src/search/retrievers/vector/nearest.ts";
import { Sandbox } from "../support/sandbox.ts";

test("bestRows keeps each tier's best, and all that tie with the last", () => {
  const row = fc.record({ score: fc.oneof(fc.integer({ min: -5, max: 20 }), fc.constant(excluded)), tier: fc.nat(1) });
  fc.assert(
    fc.property(fc.array(row, { maxLength: 80, size: "max" }), fc.integer({ min: 1, max: 12 }), (rows, count) => {
      const isKept = ({ score, tier }) =>
        score !== excluded && rows.filter((other) => other.tier === tier && other.score > score).length < count;
      const kept = bestRows(
        Float64Array.from(rows, ({ score }) => score),
        Int32Array.from(rows, ({ tier }) => tier),
        count,
      );
      expect(kept).toEqual([...rows.keys()].filter((index) => isKept(rows[index])));
    }),
  );
});

test("the shortlist of signs finds the nearest of many more vectors than it holds", async () => {
  const random = new Random(3);
  const sections = Array.from({ length: 20 }, (_, index) => `## S${index}\ntext`).join("\n");
  const box = new Sandbox(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`n${index}.md`, sections])));
  await box.run("index");
  const index = openIndex(box.context().scope);
  const noise = () => Array.from({ length: 384 }, () => random.normal());
  const rows = listPendingChunks(index.db, box.context().settings).map((chunk) => ({
    chunk,
    vectors: [quantize(noise())],
  }));
  writeVectors(index.db, switchVectorSpace(index.db, builtInModel("english")), rows);
  await enableVectors(index.db);

  for (let trial = 0; trial < 20; trial++) {
    const { chunk, vectors } = random.pick(rows);
    const vector = quantize(noise().map((value, at) => vectors[0][at] + 70 * value));
    const [nearest] = withSnapshot(index.db, (snapshot) =>
      findNearest(snapshot, { vector, mask: buildFilterMask(snapshot, []), depth: 4 }),
    );
    expect(nearest).toMatchObject({ chunk, score: expect.closeTo(cosineSimilarity(vector, vectors[0]), 4) });
  }
  index.close();
});
