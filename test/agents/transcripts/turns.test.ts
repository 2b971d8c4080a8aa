import { expect, test } from "vitest";
import { TurnList } from "../../../src/agents/transcripts/turn-list.ts";
import { redact } from "../../../src/text/secrets.ts";
import { linesOf } from "./read.ts";

function keptOf(text) {
  const list = new TurnList();
  list.prompt(text);
  return list.turns[0]?.text;
}

test.each([
  ["a <PRIVATE>b <private>c</private> d</private>e", "a e"],
  ["a <private>never closed", "a"],
  ["<ams-context>recalled</ams-context>Fix it<system-reminder>x</system-reminder>", "Fix it"],
  ["<!-- ams:instructions:start -->x<!-- ams:instructions:end -->", undefined],
  ["ok, thanks!", undefined],
  ["好的，继续", undefined],
  ["ok, use pnpm", "ok, use pnpm"],
])("%j is kept as %j", (text, kept) => expect(keptOf(text)).toBe(kept));

test("a cut is marked, and leaves no part of a secret or of private text", () => {
  const secret = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"].join("_");
  for (let offset = 7950; offset < 8010; offset += 5) {
    const kept = keptOf(
      `${".".repeat(offset)}=${secret}=${".".repeat(40_000)}<private>${"hidden ".repeat(3000)}</private>`,
    );
    expect(kept).toContain("characters left out");
    expect(redact(kept).text).not.toMatch(/aB3d|hidden/);
  }
});

test("nothing that AMS printed comes back, and a failure names its files", () => {
  const list = new TurnList();
  for (const [name, input] of [
    ["Bash", { command: "cd app && ams search login" }],
    ["mcp__ams__memory_search", {}],
    ["Read", { file_path: ".env" }],
  ]) {
    list.call(1, name, input);
    list.result(1, "it failed");
  }
  expect(linesOf(list)).toEqual(["failure: Read .env\nit failed"]);
  expect(list.turns[0].paths).toContain(".env");
});

test.each(["\n", "(", "; A=b "])("a command that is a long run of %j is cut", (run) => {
  const list = new TurnList();
  list.call(1, "Bash", { command: `make${run.repeat(200_000)}all` });
  expect(list.turns[0].text).toContain("left out");
});

test("a step's status that is no text counts as not done", () => {
  const list = new TurnList();
  list.call(1, "TodoWrite", { todos: [{ content: "Ship it", status: { toString: 1 } }] });
  expect(list.turns[0].text).toContain("Ship it");
});
