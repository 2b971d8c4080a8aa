import { expect, test } from "vitest";
import { Corpus } from "../../bench/generators/corpus.ts";
import { scoreRankings } from "../../bench/ranking/metrics.ts";
import { timeCalls } from "../../bench/speed/timing.ts";
import { percentile } from "../../bench/support/measurement.ts";

test("metrics match a worked example", () => {
  const grades = new Map([
    ["a", 2],
    ["b", 1],
    ["missed", 1],
  ]);
  expect(
    scoreRankings([
      { ranking: ["x", "b", "a"], grades },
      { ranking: [], grades },
    ]),
  ).toEqual({
    ndcg10: expect.closeTo((0.63093 + 1) / (2 + 0.63093 + 0.5) / 2, 4),
    recall10: expect.closeTo(1 / 3),
    hit1: 0,
    hit5: 0.5,
  });
  expect([0.5, 0.95].map((share) => percentile([4, 1, 3, 2], share))).toEqual([2, 4]);
});

test("each timed call runs once and is one sample, and a failure is not swallowed", async () => {
  const calls = [];
  expect(await timeCalls(4, (index) => calls.push(index))).toHaveLength(4);
  expect(calls).toEqual([0, 1, 2, 3]);
  await expect(timeCalls(2, () => Promise.reject(new Error("broken")))).rejects.toThrow("broken");
});

test("the corpus follows its seed", () => {
  const notes = (seed) => [...new Corpus(seed).notes(3)];
  expect(notes(1)).toEqual(notes(1));
  expect(notes(1)).not.toEqual(notes(2));
});
