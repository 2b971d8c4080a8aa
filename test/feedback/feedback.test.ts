import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { orderByFeedback } from "../../src/search/feedback.ts";
import { Shop } from "../support/shop.ts";

async function shopWithNotes() {
  const shop = new Shop();
  await shop.learn("Staging has two nodes");
  await shop.notes({
    "a.md": "Retry the upload with a backoff of seconds.",
    "b.md": "Retry the upload with a checksum of parts.",
    "far.md": "The canteen will retry its curry, and other dishes that people liked last winter.",
  });
  const order = async (options) => (await shop.search("retry upload", options)).map(({ path }) => path);
  return { shop, order };
}

test("feedback reorders only results of about equal relevance, and can be undone", async () => {
  const { shop, order } = await shopWithNotes();
  expect(await order()).toEqual(["a.md", "b.md", "far.md"]);
  for (const signal of ["helpful", "worked"]) await shop.run("feedback", { target: "far.md", signal });
  await shop.run("feedback", { target: "b.md", signal: "used" });
  expect(await order()).toEqual(["a.md", "b.md", "far.md"]);
  await shop.undoing(["feedback", "a.md", "not-helpful"], async () => {
    expect(await order()).toEqual(["b.md", "a.md", "far.md"]);
    expect((await shop.run("contextPack", { task: "retry upload" })).sources.slice(0, 2)).toEqual(["b.md", "a.md"]);
    // Feedback changes the order of the results, and never which items are returned.
    expect(await order({ limit: 1 })).toEqual(["a.md"]);
  });
  expect(await order()).toEqual(["a.md", "b.md", "far.md"]);
});

test("a complaint marks the version that was rated, until a rewrite or a verification", async () => {
  const { shop, order } = await shopWithNotes();
  const flags = async () =>
    Object.fromEntries((await shop.search("upload")).map(({ path, flagged }) => [path, flagged]));
  await shop.ams("feedback", "a.md", "--signal", "wrong");
  await shop.ams("feedback", "--hash", "b.md", "--outcome", "stale");
  expect(await flags()).toEqual({ "a.md": "wrong", "b.md": "stale" });
  await shop.notes({ "a.md": "Retry the upload with a backoff of minutes." });
  await shop.run("verify", { targets: "b.md" });
  expect(await flags()).toEqual({});
  expect((await shop.run("feedback", { target: "b.md", signal: "stale" })).rated).toMatchObject([{ repeated: false }]);
  expect((await shop.run("feedback", { target: "b.md", signal: "stale" })).rated).toMatchObject([
    { repeated: true, reliability: 0.25 },
  ]);

  const folder = join(shop.box.notes, "feedback");
  appendFileSync(join(folder, readdirSync(folder)[0]), '{"id":"torn');
  await shop.run("feedback", { target: "a.md", signal: "wrong" });
  expect(await flags()).toEqual({ "a.md": "wrong", "b.md": "stale" });
  expect(await order()).toHaveLength(3);
});

test("--last rates what was last given, as it was then", async () => {
  const { shop } = await shopWithNotes();
  expect((await shop.ams("feedback", "--last", "helpful")).error.code).toBe("NOT_FOUND");
  const { task_id } = await shop.ams("begin", "checksum of parts");
  await shop.ams("search", "canteen");
  await shop.ams("search", "backoff");
  const rated = async (...args) =>
    (await shop.ams("feedback", ...args, "--dry-run")).rated.map(({ path }) => path).sort();
  expect(await rated("helpful", "--last")).toEqual(["a.md"]);
  expect(await rated("--last", "2", "--outcome", "worked")).toEqual(["a.md", "far.md"]);
  expect(await rated("--last", "used", "--task-id", task_id)).toEqual(["b.md"]);
  expect((await shop.ams("feedback", "--list")).recalls.map(({ operation }) => operation)).toEqual([
    "search",
    "search",
    "begin",
  ]);

  await shop.notes({ "a.md": "Retry the upload with a backoff of minutes." });
  expect((await shop.ams("feedback", "--last", "wrong")).rated).toMatchObject([{ path: "a.md", reliability: 0.5 }]);
  expect((await shop.search("backoff"))[0].flagged).toBeUndefined();
  for (const args of [["a.md"], ["a.md", "great"], ["a.md", "helpful", "--last"], ["--last", "0", "--signal", "used"]])
    expect((await shop.ams("feedback", ...args)).error.code).toBe("INVALID_INPUT");
});

test("whatever the feedback, the same items stay, scores still fall, and none passes a much better match", () => {
  const found = fc.record({
    score: fc.double({ min: 0.01, max: 1, noNaN: true }),
    reliability: fc.constantFrom(0.1, 0.5, 0.9),
  });
  fc.assert(
    fc.property(fc.array(found), (all) => {
      const ranked = all.toSorted((a, b) => b.score - a.score).map((hit, id) => ({ ...hit, id }));
      const reordered = orderByFeedback(ranked);
      expect(reordered.map(({ id }) => id).sort()).toEqual(ranked.map(({ id }) => id).sort());
      expect(reordered.map(({ score }) => score)).toEqual(ranked.map(({ score }) => score));
      for (const { id, score } of reordered) expect(ranked[id].score).toBeGreaterThanOrEqual(0.8 * score);
    }),
  );
});
