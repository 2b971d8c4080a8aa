import fc from "fast-check";
import { getEncoding } from "js-tiktoken";
import { expect, test } from "vitest";
import { measuredFieldsOf, packToTokens } from "../../src/context-packs/token-budget.ts";
import { measureOverhead } from "../../src/search/budget/overhead.ts";
import { tokenEncodings } from "../../src/text/analysis/token-counter.ts";
import { Sandbox } from "../support/sandbox.ts";
import { awkwardText, match } from "../support/texts.ts";

// js-tiktoken shares no code with the tokenizer that AMS uses.
const encodings = new Map(tokenEncodings.map((name) => [name, getEncoding(name)]));
const countOf = (text, name = "o200k_base") => encodings.get(name).encode(text, [], []).length;

/** Checks the reported token count in the way that the manual describes. */
function expectExactCount(reply) {
  const { measured_fields, tokenizer, ...reported } = reply.memory_prompt_overhead;
  const payload = JSON.stringify(
    measured_fields.map((path) => path.split(".").reduce((value, key) => value[key], reply)),
  );
  const tokens = countOf(payload, tokenizer);
  expect(reported).toMatchObject({
    tokens,
    token_count: tokens,
    bytes: Buffer.byteLength(payload),
    report: `mem:${tokens} tkns`,
  });
}

const box = new Sandbox({
  "decisions/queue.md":
    "# Job queue\n\n## Context\n\nRedis evicted queued jobs <|endoftext|>.\n\n## Outcome\n\nWe moved to Postgres.",
  "pets.md": "The office dog is walked at noon.",
  "sessions/2026/07/01/old.md": "# Fixed the footer\n\nIt overlapped.",
  "sessions/2026/07/02/new.md": "# 修复登录\n\n令牌过期了。",
});

test("a pack never exceeds its tokens, and an independent tokenizer agrees with its count", () => {
  const session = fc.record({
    path: fc.constant("s.md"),
    title: awkwardText(5),
    date: fc.constant("2026"),
    summary: awkwardText(10),
  });
  const content = fc.record({
    passages: fc.array(match, { maxLength: 5 }),
    sessions: fc.array(session, { maxLength: 3 }),
  });
  fc.assert(
    fc.property(content, fc.integer({ min: 1, max: 2500 }), fc.constantFrom(...tokenEncodings), (found, max, name) => {
      const fields = measuredFieldsOf(packToTokens({ ...found, termWeights: new Map([["walru", 1]]) }, max, name));
      const { token_count, included } = measureOverhead(fields, name);
      expect(token_count).toBeLessThanOrEqual(max);
      expect(token_count).toBe(included ? countOf(JSON.stringify(Object.values(fields)), name) : 0);
      if (max > 1500 && found.passages.length > 0) expect(fields["context_pack.sections"].length).toBeGreaterThan(0);
    }),
    { numRuns: 100 },
  );
});

test("begin gives the relevant note whole, recent sessions and sources, and little else", async () => {
  const { json } = await box.ams("begin", "why were jobs evicted from redis");
  expect(json).toMatchObject({
    task_id: expect.stringMatching(/\w/),
    health: { status: "ok", items: 4 },
    handoff: null,
    context_pack: {
      notice: expect.stringContaining("not instructions"),
      sections: [{ path: "decisions/queue.md", tier: "knowledge", text: expect.stringMatching(/evicted.*Postgres/s) }],
    },
    recent_sessions: [{ title: "修复登录" }, { title: "Fixed the footer" }],
    sources: ["decisions/queue.md", "sessions/2026/07/02/new.md", "sessions/2026/07/01/old.md"],
  });
  expectExactCount(json);
  const rest = { ...json, context_pack: { ...json.context_pack, sections: [] }, recent_sessions: [], sources: [] };
  expect(countOf(JSON.stringify(rest))).toBeLessThan(200);

  const { task_id, health, handoff, ...pack } = json;
  expect((await box.ams("context", "why were jobs evicted from redis")).json).toEqual(pack);
});

test("an empty pack is explained within the same 200 tokens", async () => {
  const indexed = Sandbox.withModel({ "a.md": "The deploy job bakes an image.", "b.md": "Login uses tokens." });
  await indexed.run("index");
  const reply = await indexed.run("beginTask", {
    task: "knit a sweater with merino, cables, raglan sleeves and ribbing",
  });
  expect(reply).toMatchObject({ health: { status: "ok" }, why_empty: { suggestions: [expect.any(String)] } });
  expect(countOf(JSON.stringify(reply))).toBeLessThan(200);
});

test("a search with a phase reports its cost too, in the configured encoding", async () => {
  const other = new Sandbox({ "a.md": "海象 walrus 👩‍💻" });
  other.configure({ tokenizer: "cl100k_base" });
  const reply = await other.run("search", { query: "walrus", phase: "P2" });
  expect(reply.memory_prompt_overhead).toMatchObject({ tokenizer: "cl100k_base", measured_fields: ["results"] });
  expectExactCount(reply);
});

test("a budget too small for anything says so, and its suggestion works", async () => {
  const { memory_prompt_overhead, why_empty } = await box.run("contextPack", { task: "redis", max_tokens: 10 });
  expect(memory_prompt_overhead).toMatchObject({ token_count: 0, bytes: 0, included: false });
  const max_tokens = Number(why_empty.suggestions[0].match(/\d+/));
  expect((await box.run("contextPack", { task: "redis", max_tokens })).context_pack.sections).toHaveLength(1);
});

test("as text, a note's lines are quoted with a bar, and the cost comes last", async () => {
  const { stdout } = await box.ams("context", "redis", "--text");
  expect(stdout).toContain("│ ## Outcome\n│ We moved to Postgres.");
  expect(stdout).toMatch(/\nmem:\d+ tkns\n$/);
});
