import { beforeAll, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";

const notes = {
  "decisions/store.md": "Invoices and payments live in Postgres.",
  "login.md": "Login uses token authentication.",
  "pets.md": "The office dog is walked at noon.",
  "zh.md": "发布之前先执行迁移脚本。",
};
const box = Sandbox.withModel(notes);
beforeAll(() => box.run("index"));

test("a note is found by meaning where no word matches", async () => {
  const query = "which database holds billing data";
  expect(await box.paths(query, { mode: "keyword" })).toEqual([]);
  const { results, diagnostics, notices } = await box.run("search", { query, explain: true });
  expect(results[0].path).toBe("decisions/store.md");
  expect(diagnostics.results[0].streams).toMatchObject({ vector: { rank: 1 } });
  expect(notices).toBeUndefined();
});

test("filters hold for vectors too", async () => {
  expect(await box.paths("signing in with tokens", { mode: "vector", type: "decision" })).toEqual([
    "decisions/store.md",
  ]);
});

test("vectors are left out of a query that the model cannot read, and the answer says so", async () => {
  const notices = [{ code: "query_unreadable", message: expect.stringContaining("English-only") }];
  expect(await box.run("search", { query: "登录接口怎么鉴权" })).toMatchObject({
    results: [],
    why_empty: { reason: "no_match" },
    notices,
  });
  expect(await box.paths("迁移脚本")).toEqual(["zh.md"]);
});

test("a new note competes fairly before it has a vector", async () => {
  const fresh = Sandbox.withModel({ ...notes, "cats.md": "Office pets: the cat is fed at noon." });
  await fresh.run("index");
  fresh.write({ "new.md": "Office pets get vaccinations each spring." });
  expect(await fresh.run("search", { query: "office pets vaccinations", limit: 1 })).toMatchObject({
    results: [{ path: "new.md" }],
    notices: [{ code: "vectors_pending" }],
  });
});

test("related finds by meaning what nothing links", async () => {
  const zoo = Sandbox.withModel({ ...notes, "x.md": "Puppies need daily exercise outdoors." });
  await zoo.run("index");
  expect((await zoo.run("related", { target: "x.md" })).results[0].path).toBe("pets.md");
});
