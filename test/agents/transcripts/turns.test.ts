import { expect, test } from "vitest";
import { TurnList } from "../../../src/agents/transcripts/turn-list.ts";
import { screenTurns } from "../../../src/importing/chats/screen-turns.ts";
import { redact } from "../../../src/text/secrets/scan.ts";
import { linesOf } from "./read-home.ts";

const screenList = (list, allowedSecrets = []) => screenTurns(list.turns, { ignorePaths: [], allowedSecrets });
const secret = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"].join("_");

function screenPrompt(text) {
  const list = new TurnList();
  list.addPrompt(text);
  return screenList(list)[0]?.text;
}

test.each([
  ["a <PRIVATE>b <private>c</private> d</private>e", "a e"],
  ["a <private>never closed", "a"],
  ["<ams-context>recalled</ams-context>Fix it<system-reminder>x</system-reminder>", "Fix it"],
  ["<!-- ams:instructions:start -->x<!-- ams:instructions:end -->", undefined],
  ["ok, thanks!", undefined],
  ["好的，继续", undefined],
  ["ok, use pnpm", "ok, use pnpm"],
])("%j is kept as %j", (text, kept) => expect(screenPrompt(text)).toBe(kept));

test("a cut is marked, and leaves no part of a secret or of private text", () => {
  for (let offset = 74_950; offset < 75_010; offset += 5) {
    const kept = screenPrompt(
      `${".".repeat(offset)}=${secret}=${".".repeat(100_000)}<private>${"hidden ".repeat(3000)}</private>`,
    );
    expect(kept).toContain("characters left out");
    expect(redact(kept).text).not.toMatch(/aB3d|hidden/);
  }
});

test("a long failure keeps a value that is allowed", () => {
  const list = new TurnList();
  list.addToolCall(1, "Bash", { command: `curl -u ${secret} ${"-v ".repeat(900)}` });
  list.addToolResult(1, `bad token ${secret}\n${"at line\n".repeat(900)}`);
  const countIn = (turns) => turns.map(({ text }) => text.split(secret).length - 1);
  expect([countIn(screenList(list, [secret])), countIn(screenList(list))]).toEqual([
    [1, 2],
    [0, 0],
  ]);
});

test("an acknowledgement is kept only where it answers a question or closes some work", () => {
  const list = new TurnList();
  list.addAnswer("Shall I drop the table?");
  list.addPrompt("yes");
  list.addToolCall(1, "Bash", { command: "make drop" });
  list.addAnswer("Done.");
  list.addPrompt("thanks");
  list.addAnswer("Sure!");
  expect(linesOf(list)).toEqual([
    "answer: Shall I drop the table?",
    "prompt: yes",
    "command: make drop",
    "answer: Done.",
  ]);
});

test("nothing that AMS printed comes back, and a failure names its files", () => {
  const list = new TurnList();
  for (const [name, input] of [
    ["Bash", { command: "cd app && ams search login" }],
    ["mcp__ams__memory_search", {}],
    ["Read", { file_path: ".env" }],
  ]) {
    list.addToolCall(1, name, input);
    list.addToolResult(1, "it failed");
  }
  expect(linesOf(list)).toEqual(["failure: Read .env\nit failed"]);
  expect(list.turns[0].paths).toContain(".env");
});

test.each(["\n", "(", "; A=b "])("a command that is a long run of %j is cut", (run) => {
  const list = new TurnList();
  list.addToolCall(1, "Bash", { command: `make${run.repeat(5000)}all` });
  expect(screenList(list)[0].text).toContain("left out");
});

test("a step's status that is not a string counts as not done", () => {
  const list = new TurnList();
  list.addToolCall(1, "TodoWrite", { todos: [{ content: "Ship it", status: { toString: 1 } }] });
  expect(list.turns[0].text).toContain("Ship it");
});
