import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../bench/generators/random.ts";
import { builtInModel } from "../../src/embedding/catalogue.ts";
import { cosineSimilarity, quantize, toBinaryCode } from "../../src/embedding/vectors.ts";
import { listPendingChunks } from "../../src/indexing/db/embedding-queue.ts";
import { openIndex } from "../../src/indexing/db/index-file.ts";
import { switchVectorSpace, writeVectors } from "../../src/indexing/vectors/vector-writer.ts";
import { buildFilterMask } from "../../src/search/filters.ts";
import { noScore, topRows } from "../../src/search/ranking/top-k.ts";
import { withSnapshot } from "../../src/search/reader/snapshot.ts";
import { enableVectors } from "../../src/search/reader/vectors.ts";
import { findNearest } from "../../src/search/retrievers/vector/nearest.ts";
import { createKernel, createScalarKernel, SignScan } from "../../src/search/retrievers/vector/sign-scan.ts";
import { Sandbox } from "../support/sandbox.ts";

test("topRows keeps each tier's best, and all that tie with the last", () => {
  const row = fc.record({ score: fc.oneof(fc.integer({ min: -5, max: 20 }), fc.constant(noScore)), tier: fc.nat(1) });
  fc.assert(
    fc.property(fc.array(row, { maxLength: 80, size: "max" }), fc.integer({ min: 1, max: 12 }), (rows, count) => {
      const isKept = ({ score, tier }) =>
        score !== noScore && rows.filter((other) => other.tier === tier && other.score > score).length < count;
      const kept = topRows(
        Float64Array.from(rows, ({ score }) => score),
        Int32Array.from(rows, ({ tier }) => tier),
        count,
      );
      expect(kept).toEqual([...rows.keys()].filter((index) => isKept(rows[index])));
    }),
  );
});

test("the sign prefilter finds the nearest vector, although it keeps few of them", async () => {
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

test.each([
  ["with", createKernel],
  ["without", createScalarKernel],
])("the sign scan %s SIMD follows the dot product, at any size and however its rows arrive", (_, kernel) => {
  const vectorsOf = (size) =>
    fc.array(fc.int8Array({ minLength: size, maxLength: size, min: -127 }), {
      minLength: 2,
      maxLength: 40,
      size: "max",
    });
  fc.assert(
    fc.property(fc.constantFrom(32, 100, 384, 4096).chain(vectorsOf), fc.nat(40), ([query, ...rows], split) => {
      const scan = new SignScan(toBinaryCode(query).length, kernel());
      for (const batch of [rows.slice(0, split), rows.slice(split)]) {
        scan.add(Buffer.concat(batch.map(toBinaryCode)));
        scan.score(query);
      }
      const magnitudes = Array.from(query, Math.abs);
      const groups = Array.from({ length: Math.ceil(query.length / 4) }, (_, at) =>
        magnitudes.slice(4 * at, 4 * at + 4),
      );
      const largest = Math.max(1, ...groups.map((group) => group.reduce((a, b) => a + b)));
      const scale = (query.length === 4096 ? 63 : 127) / largest;
      for (const [row, score] of scan.score(query).entries()) {
        const agreeing = magnitudes.reduce(
          (total, size, at) => total + (rows[row][at] > 0 === query[at] > 0 ? size : 0),
          0,
        );
        expect(Math.abs(score - agreeing * scale)).toBeLessThanOrEqual(groups.length / 2);
      }
    }),
    { numRuns: 20 },
  );
});
