import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { checkGates, readGates } from "../../bench/gates.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import { Sandbox } from "../support/sandbox.ts";

const lines = (...records) => records.map((record) => JSON.stringify(record)).join("\r\n");
const box = new Sandbox({ "a.md": "walrus", "b.md": "narwhal" });
box.write(
  {
    "tiny/corpus.jsonl": lines(
      { _id: "d/1", title: "Walrus", text: "Tusks.", metadata: { sea: "north" } },
      { _id: 2, text: "Walrus walrus walrus", metadata: { sea: "south" } },
    ),
    "tiny/queries.jsonl": lines(
      { _id: "q1", text: "walrus", metadata: { sea: "south" } },
      { _id: "q2", text: "zebra", metadata: { sea: "north" } },
    ),
    "tiny/qrels/dev.tsv": "query-id\tcorpus-id\tscore\nq1\t2\t1\nq2\td/1\t1\n",
    "tasks.jsonl": lines({ query: "walrus", expected: "a.md" }, { query: "walrus", expected: ["b.md", "typo.md"] }),
    "bad.jsonl": lines({ query: "a", expected: "a.md" }, { query: "b" }),
  },
  box.home,
);

async function benchWithGates(gates, ...args) {
  box.write({ "gates.json": JSON.stringify(gates) }, box.home);
  return box.ams("bench", "--gate", "gates.json", ...args);
}

test("a BEIR folder is measured in each mode, within a metadata key if asked", async () => {
  const { status, json } = await benchWithGates(
    { "tiny.keyword.hit1": { min: 0.5, max: 0.5 } },
    "--suite",
    "tiny",
    "--within",
    "sea",
  );
  expect(status).toBe(0);
  expect(json.figures).toMatchObject({ "tiny.queries": 2, "tiny.plain_fts5.ndcg10": 0.5, "tiny.hybrid.recall10": 0.5 });
  expect((await box.ams("bench", "--suite", "tiny")).json.figures["tiny.keyword.hit1"]).toBe(0);
});

test("a BEIR folder of turns is imported as chats, and scored by session inside each conversation", async () => {
  const turn = (_id, conversation, session, text) => ({
    _id,
    text,
    metadata: { conversation, session, speaker: "Ana", timestamp: `2023-0${session}-08T13:56:00` },
  });
  const files = {
    "corpus.jsonl": lines(
      turn("a", "north", 1, "I saw a walrus on the ice."),
      turn("b", "north", 5, "I saw a walrus on the beach."),
      turn("c", "south", 5, "Walrus, walrus, I saw a walrus."),
    ),
    "queries.jsonl": lines({ _id: "q", text: "Which walrus in May 2023?", metadata: { conversation: "north" } }),
    "qrels/dev.tsv": "q\tb\t1\n",
  };
  box.write(files, `${box.home}/talk`);
  const { figures } = (await box.ams("bench", "--chats", "talk")).json;
  expect(figures).toMatchObject({ "talk_chats.sessions": 3, "talk_chats.hybrid.hit1": 1 });
  expect((await box.ams("bench", "--chats", "talk", "--among", "5")).json.figures).toMatchObject({
    "talk_chats.chats_searched": 2 + 5,
    "talk_chats.keyword.hit1": 1,
  });
  expect((await box.ams("bench", "--chats", "tiny")).json.error.code).toBe("INVALID_INPUT");
});

test("a task file is measured on the user's own memory, and names what it cannot find there", async () => {
  const { json } = await box.ams("bench", "--tasks", "tasks.jsonl");
  expect(json).toMatchObject({ figures: { "tasks.hybrid.hit1": 0.5 }, notes: [expect.stringContaining("typo.md")] });
  expect((await box.ams("bench", "--tasks", "bad.jsonl")).json.error.message).toMatch(/bad.jsonl, line 2: expected/);
});

test("tasks are also measured by phase, with the memory off, and in their other wordings", async () => {
  const tasks = lines(
    { query: "walrus", phase: "P2", expected: "a.md", alt: ["tusked seal"] },
    { query: "narwhal", phase: "P3", expected: "a.md" },
    { query: "sourdough", expected: [] },
  );
  box.write({ "phased.jsonl": tasks }, box.home);
  const { token_count } = (await box.run("search", { query: "walrus", phase: "P2" })).memory_prompt_overhead;
  expect((await box.ams("bench", "--tasks", "phased.jsonl")).json.figures).toMatchObject({
    "tasks_phases.P2.hit_rate": 1,
    "tasks_phases.P2.p3": 1 / 3,
    "tasks_phases.P2.chars_max": "a".length + "walrus".length,
    "tasks_phases.P2.tokens_p95": token_count,
    "tasks_phases.P3.hit_rate": 0,
    "tasks_memory.on.hit_rate": 0.5,
    "tasks_memory.off.hit_rate": 0,
    "tasks_wordings.alt.hit_rate": 0,
    "tasks_wordings.together.hit_rate": 1,
    "tasks.explained_empty": 1,
  });
});

test.each([
  ["a minimum", "tasks.hybrid.ndcg10", { min: 0.9 }, ["--tasks", "tasks.jsonl"]],
  ["a ceiling", "tasks.hybrid_over_keyword", { max: -0.1 }, ["--tasks", "tasks.jsonl"]],
  ["a figure that was not measured", "tasks.hybird.ndcg10", { min: 0 }, ["--tasks", "tasks.jsonl"]],
  ["a ratio of times", "command.times_bare_node", { max: 0.01 }, ["--only", "command"]],
])("%s can fail the command, which names it", async (_, figure, gate, args) => {
  const { status, json, stderr } = await benchWithGates({ [figure]: gate }, ...args);
  expect(status).toBe(1);
  expect(json).toMatchObject({ passed: false, gates: [{ figure, passed: false }] });
  expect(stderr).toContain(`Gate failed: ${figure}`);
});

test.each(readdirSync(packagePath("bench", "gates")))(
  "every gate in %s passes at its limit and fails just past it",
  (file) => {
    for (const [figure, gate] of Object.entries(readGates(packagePath("bench", "gates", file)))) {
      const passes = (value) => checkGates({ [figure]: gate }, { [figure]: value })[0].passed;
      const past = gate.min === undefined ? gate.max + 1e-6 : gate.min - 1e-6;
      expect([gate.min ?? gate.max, past, Number.NaN].map(passes)).toEqual([true, false, false]);
    }
  },
);

test.each([{}, { "a.b": {} }, { "a.b": { minimum: 1 } }])(
  "the gate file %j, which could never fail, is refused",
  async (gates) => {
    expect((await benchWithGates(gates, "--tasks", "tasks.jsonl")).json.error.code).toBe("INVALID_INPUT");
  },
);
