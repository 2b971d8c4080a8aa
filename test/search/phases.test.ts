import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Corpus } from "../../bench/generators/corpus.ts";
import { fitToChars } from "../../src/search/budget/response.ts";
import { Sandbox } from "../support/sandbox.ts";
import { match } from "../support/texts.ts";

const charsOf = (results) => [...results.map(({ title, snippet }) => title + snippet).join("")].length;
const longNotes = Array.from(new Corpus(5).notes(500), ([path, text]) => [
  path,
  text.replaceAll("\n## ", "\n## Walrus "),
]);
const large = new Sandbox(Object.fromEntries(longNotes));
afterEach(() => vi.useRealTimers());

test("no budget is exceeded, whatever the script, and no character is cut in half", () => {
  fc.assert(
    fc.property(fc.array(match, { maxLength: 7 }), fc.integer({ min: 0, max: 1500 }), (passages, chars) => {
      const results = fitToChars(passages, new Map([["walru", 1]]), { chars, maxSnippetLength: 600 });
      expect(charsOf(results)).toBeLessThanOrEqual(chars);
      expect(results.map(({ path }) => path)).toEqual(
        passages.slice(0, Math.floor(chars / 50)).map(({ path }) => path),
      );
      for (const text of results.flatMap(({ title, snippet }) => [title, snippet])) {
        expect(text.isWellFormed()).toBe(true);
        expect(text).not.toMatch(/(?<=\p{Extended_Pictographic})\u200d…|…\u200d\p{Extended_Pictographic}/u);
      }
    }),
  );
});

test.each([
  ["P0", 6, 1200],
  ["P1", 5, 1500],
  ["P2", 3, 600],
  ["P3", 5, 1000],
  ["P4", 4, 1000],
  ["P5", 5, 1000],
  ["P6", 3, 800],
])("over 500 long notes, %s gives %i items in %i characters, and counts the rest", async (phase, items, chars) => {
  const { results, budget } = await large.run("search", { query: "walrus", phase, limit: 50 });
  expect(results).toHaveLength(items);
  expect(budget).toMatchObject({ phase, items, chars, used_chars: charsOf(results) });
  expect(budget.used_chars).toBeLessThanOrEqual(chars);
  expect(budget.used_chars).toBeGreaterThan(chars / 2);
  expect(budget.omitted).toBeGreaterThan(90);
  expect((await large.run("phases")).phases).toContainEqual(expect.objectContaining({ phase, items, chars }));
});

test("each phase favours its own kind, and the table can be changed", async () => {
  const box = new Sandbox({
    "checklists/a.md": "Redis: check memory.",
    "conventions/a.md": "Redis: prefix keys.",
    "decisions/a.md": "Redis: chosen early.",
    "pitfalls/a.md": "Redis: evicts jobs.",
  });
  const firstIn = async (phase) =>
    (await box.run("search", { query: "redis", phase, limit: 1 })).results.map(({ type }) => type);
  for (const [phase, type] of Object.entries({ P2: "convention", P3: "pitfall", P4: "decision", P5: "checklist" }))
    expect(await firstIn(phase)).toEqual([type]);

  box.configure({ phases: { P2: { favours: ["pitfalls"], items: 4 } } });
  expect(await firstIn("P2")).toEqual(["pitfall"]);
  expect(await box.paths("redis", { phase: "P2" })).toHaveLength(4);
  box.configure({ phases: { P2: { item: 4 } } });
  expect(() => box.context().settings).toThrow(/config.json: phases.P2/);
});

test("a near-duplicate is dropped and counted, but a note that differs in the fact is kept", async () => {
  const rule =
    "Always install dependencies with the frozen lockfile flag, in CI and on every laptop, before you build.";
  const box = new Sandbox({
    "a.md": rule,
    "b.md": `${rule.toUpperCase()} Thanks!`,
    "c.md": "We install dependencies with npm.",
    "d.md": "We install dependencies with pnpm.",
  });
  const { results, budget } = await box.run("search", { query: "install dependencies", phase: "P1" });
  expect(results.map(({ path }) => path).sort()).toEqual(["a.md", "c.md", "d.md"]);
  expect(budget).toMatchObject({ omitted: 1, duplicates: 1 });
});

test.each([
  ["is allowed", "is forbidden"],
  ["may run on staging servers", "may run on production clusters"],
  ["waits 30 seconds", "waits 60 seconds"],
])("near-duplicates that end in `%s` and `%s` are both kept", async (firstEnding, secondEnding) => {
  const start =
    "After the nightly export has finished, and once the on-call engineer has been told in the team channel and has checked that last night's backup can be restored, the schema reset script";
  const box = new Sandbox({ "a.md": `${start} ${firstEnding}.`, "b.md": `${start} ${secondEnding}.` });
  expect(await box.paths("schema reset", { phase: "P2" })).toHaveLength(2);
});

test("searches of one task, in processes side by side, never overdraw its budget", async () => {
  await large.run("index");
  const { task_id } = (await large.ams("begin", "walrus")).json;
  const command = ["search", "walrus", "--phase", "P1", "--task-id", task_id, "--allow-repeat"];
  const answers = await Promise.all(Array.from({ length: 7 }, async () => (await large.ams(...command)).json));
  while (answers.at(-1).results.length > 0 && answers.length < 20) answers.push((await large.ams(...command)).json);
  const used = charsOf(answers.flatMap(({ results }) => results));
  expect(used).toBeLessThanOrEqual(6000);
  expect(used).toBeGreaterThan(5800);
  expect(answers.map(({ why_empty }) => why_empty?.reason)).toContain("task_budget_spent");
  expect(await large.paths("walrus", { phase: "P1", task_id: "another" })).toHaveLength(5);
  expect(await large.paths("walrus", { phase: "P1" })).toHaveLength(5);
});

test("a repeat within a task is skipped for ten minutes", async () => {
  const box = new Sandbox({ "a.md": "The walrus is fed at noon." });
  const options = { phase: "P2", task_id: "t" };
  expect((await box.ams("search", "walrus", "--phase", "P2", "--task-id", "t")).json.results).toHaveLength(1);
  expect(await box.run("search", { query: " Walrus ", ...options })).toMatchObject({
    results: [],
    why_empty: { reason: "cooldown" },
  });
  for (const change of [{ phase: "P3" }, { task_id: "u" }, { task_id: undefined }, { allow_repeat: true }])
    expect(await box.paths("walrus", { ...options, ...change })).toEqual(["a.md"]);

  vi.useFakeTimers({ now: Date.now() + 10 * 60_000 + 1, toFake: ["Date"] });
  expect(await box.paths("walrus", options)).toEqual(["a.md"]);
});
