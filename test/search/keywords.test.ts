import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

const generateNotes = (count, noteAt) => Object.fromEntries(Array.from({ length: count }, (_, index) => noteAt(index)));

describe("with no model", () => {
  const box = new Sandbox({
    "agents.md": "This is a multi-agent system.",
    "release.md": "We shipped v2.1.0 today.",
    "older.md": "We shipped v2.0.1 today.",
    "naming.md": "Call it snake_case_name.",
    "zh.md": "校验用户身份后重跑gen-itgc后登录鉴权接口",
    "ja.md": "データベースの移行は金曜日に行いません。",
    "ko.md": "배포는 금요일에 하지 않습니다.",
    "billing.md": "We chose Postgres for billing.",
    "code.md": "`fetchInvoiceTotals` in src/api/auth.ts is ported from C++.",
    "c.md": "The driver is plain C.",
    "error.md": "Seen in CI, and only there: TypeError: rows.map is not a function",
    "decoy.md": "Function rows, not map.",
    "how.md": "# How to\n\nSteps.",
    "deploy.md": "Kubernetes rolls the pods.",
  });

  test.each([
    ["multi-agent", "agents.md"],
    ["multiagent", "agents.md"],
    ["v2.1.0", "release.md"],
    ["2.1.0", "release.md"],
    ["snake_case_name", "naming.md"],
    ["snakeCaseName", "naming.md"],
    ["用户身份", "zh.md"],
    ["鉴权", "zh.md"],
    ["itgc", "zh.md"],
    ["移行", "ja.md"],
    ["금요일 배포", "ko.md"],
    ["which database did we pick for billing last sprint", "billing.md"],
    ["invoice totals", "code.md"],
    ["src/api/auth.ts", "code.md"],
    ["C++", "code.md"],
    ["rows.map is not a function", "error.md"],
    ["how to", "how.md"],
    ["postgers", "billing.md"],
    ["kuberntes", "deploy.md"],
    ["kube", "deploy.md"],
  ])("%s finds %s first", async (query, path) => expect((await box.paths(query))[0]).toBe(path));

  test("a corrected typo is reported, and a known word is never corrected", async () => {
    expect((await box.run("search", { query: "drievr" })).corrections).toEqual([{ from: "drievr", to: "driver" }]);
    expect((await box.run("search", { query: "rolls" })).corrections).toBeUndefined();
  });

  test.each([
    ["deplo", "deploy"],
    ["kubern", "kubernetes"],
    ["migrati", "migration"],
    ["authen", "authentication"],
    ["timeuots", "timeouts"],
    ["cats", undefined],
  ])("%s is corrected to a real word: %s", async (query, to) => {
    const words = new Sandbox({
      "a.md": "It acts on deploy: a Kubernetes migration, auth, authentication, a timeout.",
    });
    expect((await words.run("search", { query })).corrections?.[0].to).toBe(to);
  });

  test("no query is parsed as syntax: each gets results or a reason", async () => {
    const expectResultsOrReason = async (query) => {
      const { results, why_empty } = await box.run("search", { query });
      expect(results.length === 0).toBe(why_empty !== undefined);
    };
    for (const query of [
      "what's the budget?",
      '"',
      "C++",
      "a:b",
      "NOT",
      "api OR",
      "(a",
      "*",
      "a\0b",
      "'; DROP TABLE items; --",
      "\\",
      "$&",
    ])
      await expectResultsOrReason(query);
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(fc.string(), fc.string({ unit: "binary" })).filter((query) => /[^\s\p{C}]/u.test(query)),
        expectResultsOrReason,
      ),
    );
  });
});

test("filters apply before the best are kept", async () => {
  const box = new Sandbox({
    ...generateNotes(300, (index) => [`n${index}.md`, "---\ndate: 2026-05-01\n---\ncache cache cache"]),
    "decisions/faint.md": `---\ndate: 2026-07-14\ntags: [Infra/Redis, old]\n---\ncache ${"other words ".repeat(50)}`,
  });
  expect(await box.paths("cache", { limit: 100 })).not.toContain("decisions/faint.md");
  for (const filter of [
    { type: "Decisions" },
    { tag: "infra" },
    { tag: ["#infra/redis", "old"] },
    { since: "2026-07-14" },
    { since: "2026-07-14T18:00", until: "2026-07-14" },
  ]) {
    expect(await box.paths("cache", filter)).toEqual(["decisions/faint.md"]);
  }
  for (const filter of [{ tag: "inf" }, { tag: ["old", "new"] }, { since: "2026-07-15" }, { until: "2026-04-30" }]) {
    expect((await box.run("search", { query: "cache", ...filter })).why_empty.reason).toBe("filtered_out");
  }
});

test("ties break by path, and an item comes once, at its best section", async () => {
  const text = "## One\n\nNothing.\n\n## Two\n\nA walrus and a narwhal.\n\n## Three\n\nA walrus.";
  const box = new Sandbox({ "y.md": text, "x.md": text });
  expect((await box.run("search", { query: "walrus narwhal" })).results).toMatchObject([
    { path: "x.md", heading: "Two", lines: [5, 7], snippet: "A walrus and a narwhal." },
    { path: "y.md" },
  ]);
});

test("Knowledge wins a tie with any number of chats, but not against a much better match", async () => {
  const chats = generateNotes(300, (index) => [`history/c${index}.md`, "retry the webhook"]);
  const box = new Sandbox({
    ...chats,
    "z.md": "retry the webhook",
    "history/exact.md": "retry the webhook on ECONNRESET",
  });
  expect((await box.paths("retry webhook"))[0]).toBe("z.md");
  expect((await box.paths("retry webhook ECONNRESET"))[0]).toBe("history/exact.md");
});

test("superseded and deprecated items drop, and are still found", async () => {
  const box = new Sandbox({
    "a.md": "---\nstatus: deprecated\n---\nThe package manager is yarn.",
    "b.md": "The package manager is npm.",
    "c.md": "---\nsupersedes: b.md\n---\nThe package manager is pnpm, for its strict node_modules.",
  });
  const { results } = await box.run("search", { query: "package manager" });
  expect(results.map(({ path, status }) => [path, status]).sort()).toEqual([
    ["a.md", "deprecated"],
    ["b.md", "superseded"],
    ["c.md", undefined],
  ]);
  expect(results[0].path).toBe("c.md");
});

test("a hit's linked neighbours follow it, in hybrid mode and within the filters", async () => {
  const box = new Sandbox({
    "decisions/hit.md": "The walrus rule. See [[why]].",
    "why.md": "Background.",
    "other.md": "Unrelated.",
  });
  const { results, diagnostics } = await box.run("search", { query: "walrus", explain: true });
  expect(results.map(({ path }) => path)).toEqual(["decisions/hit.md", "why.md"]);
  expect(diagnostics.results.map(({ streams }) => streams)).toMatchObject([
    { keyword: { rank: 1 } },
    { links: { rank: 1 } },
  ]);
  expect(await box.paths("walrus", { mode: "keyword" })).toEqual(["decisions/hit.md"]);
  expect(await box.paths("walrus", { type: "decision" })).toEqual(["decisions/hit.md"]);
});

test("an exact title is first, however common its words", async () => {
  const box = new Sandbox({
    ...generateNotes(200, (index) => [`n${index}.md`, "# Cache cache notes\n\ncache"]),
    "z.md": `# Cache\n\n${"Other words. ".repeat(80)}`,
  });
  expect((await box.paths("cache"))[0]).toBe("z.md");
});

test("an empty answer says why", async () => {
  const box = new Sandbox();
  expect((await box.run("search", { query: "walrus" })).why_empty).toMatchObject({
    reason: "empty_memory",
    suggestions: [expect.stringContaining(box.notes), expect.anything()],
  });
  box.write({ "a.md": "Something else." });
  expect((await box.run("search", { query: "walrus" })).why_empty.reason).toBe("no_match");
});
