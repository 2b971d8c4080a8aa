import { expect, test } from "vitest";
import { faultsOf } from "../../src/agents/entry.ts";

const entryFor = (...aliases) => ({
  url: "https://memory.example/mcp",
  headers: { "X-AMS-Project": encodeURIComponent(`identity:${JSON.stringify({ name: "shop", aliases })}`) },
});

test("a laptop's entry names its project by any alias but that of a first commit", () => {
  const wanted = entryFor("remote:example.com/shop", "root:b");
  expect(faultsOf(entryFor("remote:example.com/shop", "root:a"), wanted, [])).toEqual([]);
  expect(faultsOf(entryFor("remote:example.com/starter", "root:b"), wanted, [])).toEqual([
    "does not name this folder in X-AMS-Project",
  ]);
});
