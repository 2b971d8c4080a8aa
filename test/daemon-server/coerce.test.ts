import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { coerceArguments } from "../../src/operations/coerce.ts";
import { operations } from "../../src/registry/operations.ts";
import { tools } from "../../src/registry/tools.ts";
import { DaemonSandbox } from "../support/daemon.ts";

test("each tool takes its numbers, flags and lists as strings of JSON", () => {
  const samples = { integer: 5, number: 0.5, boolean: false, array: [] };
  for (const { name, operation } of tools) {
    for (const [field, schema] of Object.entries(z.toJSONSchema(operation.input, { io: "input" }).properties)) {
      const value = samples[(schema.anyOf?.[0] ?? schema).type];
      if (value !== undefined)
        expect(coerceArguments(operation.input, { [field]: JSON.stringify(value) }), name).toEqual({ [field]: value });
    }
  }
});

test("a list's entries are coerced too, a lone entry is a list, and text stays text", () => {
  const suggested_candidates = JSON.stringify([{ content: "42", confidence: "0.9", global: "False" }]);
  const args = { task: 404, summary: '["a"]', todos: "[WIP] ship", risks: "7", suggested_candidates, other: "5" };
  expect(coerceArguments(operations.addSession.input, args)).toEqual({
    task: "404",
    summary: '["a"]',
    todos: ["[WIP] ship"],
    risks: ["7"],
    other: "5",
    suggested_candidates: [{ content: "42", confidence: 0.9, global: false }],
  });
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json()), fc.array(fc.oneof(fc.string(), fc.json())), (query, tag) => {
      for (const argument of [tag, JSON.stringify(tag)])
        expect(coerceArguments(operations.search.input, { query, tag: argument })).toEqual({ query, tag });
    }),
  );
});

test("over MCP, arguments sent as strings are coerced, and nonsense is still refused", async () => {
  const tagged = "---\ntags: [billing]\n---\nWalrus.";
  const { call } = await (await DaemonSandbox.started({ "a.md": tagged, "b.md": tagged, "c.md": "Walrus." })).connect();
  expect((await call("search", { query: "walrus", limit: "1" })).results).toHaveLength(1);
  expect((await call("search", { query: "walrus", tag: '["billing"]' })).results).toHaveLength(2);
  expect((await call("search", { query: "walrus", limit: "many" })).error.message).toContain("limit");
});
