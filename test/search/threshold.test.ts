import { beforeAll, describe, expect, test } from "vitest";
import { perform } from "../../src/operations/perform.ts";
import { operations } from "../../src/registry/operations.ts";
import { Sandbox } from "../support/sandbox.ts";

const notes = {
  "decisions/store.md": "---\ntags: [billing]\n---\nInvoices and payments live in Postgres.",
  "login.md": "Login uses token authentication.",
  "pitfalls/build.md": "The nightly job runs regenitgcreport, and fails with E4471 when the cache is cold.",
};

describe("on three notes", () => {
  const box = Sandbox.withModel(notes);
  beforeAll(() => box.run("index"));
  const inPhase = (query, options) => box.run("search", { query, phase: "P1", ...options });

  test.each([
    ["which database holds billing data", "decisions/store.md", "meaning"],
    ["how do people sign in", "login.md", "meaning"],
    ["billing", "decisions/store.md", /meaning/],
    ["E4471", "pitfalls/build.md", /meaning|keywords/],
    ["nitgc", "pitfalls/build.md", /meaning|substring/],
  ])("%s finds only %s, by %s", async (query, path, rule) => {
    expect((await inPhase(query)).results).toMatchObject([{ path, found_by: expect.stringMatching(rule) }]);
  });

  test("with no model, the keyword and substring rules still answer", async () => {
    expect((await inPhase("E4471", { mode: "keyword" })).results).toMatchObject([{ found_by: "keywords" }]);
    expect((await inPhase("nitgc", { mode: "keyword" })).results).toMatchObject([{ found_by: "substring" }]);
    expect((await inPhase("ight", { mode: "keyword" })).results, "too short to mean anything").toEqual([]);
  });

  test.each([
    "does a handwritten will need two witnesses",
    "a cold remedy for a toddler with a cough",
    "quantum entanglement",
  ])("%s gets nothing, with the scores that it fell short by", async (query) => {
    const { results, why_empty, memory_prompt_overhead } = await inPhase(query);
    expect(results).toEqual([]);
    expect(why_empty.reason).toBe("below_threshold");
    expect(Math.max(...Object.values(why_empty.best_scores))).toBeLessThan(1);
    expect(memory_prompt_overhead).toMatchObject({ tokens: 0, bytes: 0, included: false, report: "mem:0 tkns" });

    expect(why_empty.suggestions.at(-1)).toContain("without --phase");
    const plain = await box.run("search", { query });
    expect(plain.results.length).toBeGreaterThan(0);
    expect(plain.notices).toMatchObject([{ code: "weak_match" }]);
  });
});

describe("an empty answer", () => {
  const box = new Sandbox(notes);
  const whyEmpty = async (query, options) => (await box.run("search", { query, ...options })).why_empty;

  test("says which filter removed how many, and suggests only what would work", async () => {
    expect(await whyEmpty("postgres", { type: "pitfall", tag: "billing" })).toMatchObject({
      reason: "filtered_out",
      filters: [
        { filter: "tag", removed: 0 },
        { filter: "type", removed: 1 },
      ],
      suggestions: ["Ask again without --type pitfall."],
    });
    const { message, suggestions } = await whyEmpty("postgres", { type: "memo", tag: "web" });
    expect(suggestions).toEqual(["Ask again without --tag web and without --type memo."]);
    expect(message).toContain("decision");
  });

  test("names the unknown words, and a respelling that finds something", async () => {
    const { reason, unknown_words, suggestions } = await whyEmpty("autentikation 怎么配置");
    expect(reason).toBe("no_match");
    expect(unknown_words[0]).toEqual({ word: "autentikation", nearest: ["authentication"] });
    expect(
      unknown_words.slice(1).map(({ word }) => word),
      "words, not characters",
    ).toEqual(["配置"]);
    expect(await box.paths(JSON.parse(suggestions[0].match(/".*"/)))).toEqual(["login.md"]);
  });

  test("says when only other projects have a match", async () => {
    const elsewhere = new Sandbox({
      ...notes,
      "queue.md": "---\nproject: p-0123456789ab\n---\nJobs go through RabbitMQ.",
    });
    const inBlog = (input) => {
      const context = elsewhere.context();
      const project = { name: "blog", keys: ["blog"] };
      return perform(operations.search, input, { ...context, scope: { ...context.scope, project } });
    };
    expect((await inBlog({ query: "rabbitmq" })).why_empty).toMatchObject({
      reason: "other_projects",
      suggestions: ["Ask again with --all-projects."],
    });
    expect((await inBlog({ query: "rabbitmq", all_projects: true })).results).toHaveLength(1);
    expect((await inBlog({ query: "postgres" })).results, "an item with no project is everyone's").toHaveLength(1);
  });

  test("says when vectors are pending, and indexing fixes that", async () => {
    const fresh = Sandbox.withModel(notes);
    const input = { query: "how do people sign in", phase: "P2" };
    const { reason, suggestions } = (await fresh.run("search", input)).why_empty;
    expect([reason, suggestions[0]]).toEqual(["index_pending", "Run `ams index`."]);
    await fresh.run("index");
    expect((await fresh.run("search", input)).results).toHaveLength(1);
  });
});
