import { expect, test } from "vitest";
import { summarizeTurns } from "../../src/handoffs/summarize.ts";

const finished = [
  { kind: "prompt", text: "Fix the export" },
  { kind: "answer", text: "The export works." },
];

test.each([
  ["make deploy", { next_steps: ["It stopped mid-task, at or after `make deploy`"], failed: [] }],
  ["! git push", { next_steps: [], failed: [], done: ["The export works."] }],
  ["[rejected] npm install", { next_steps: [], failed: ["The user rejected `npm install`"] }],
])("a chat that ends with the command %j", (text, expected) => {
  expect(summarizeTurns([...finished, { kind: "command", text }])).toMatchObject(expected);
});
