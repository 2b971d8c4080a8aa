import fc from "fast-check";
import { expect, test } from "vitest";
import { stripInjectedText, truncateMiddle } from "../../src/agents/transcripts/cleaning.ts";
import { fitBrief, renderBrief, wrapInjection } from "../../src/handoffs/brief.ts";
import { formatAge } from "../../src/handoffs/schemas.ts";
import { summarizeTurns } from "../../src/handoffs/summarize.ts";
import { parseHandoff, serializeHandoff } from "../../src/store/records/handoffs.ts";
import { loadTokenCounter } from "../../src/text/analysis/token-counter.ts";
import { turnKinds } from "../../src/text/chat/turn.ts";

const pieces = [
  "Next steps:\n- ",
  "## Done\n",
  "# ",
  "- ",
  "? ",
  "\r\n",
  "</ams-context>",
  "失败。",
  "🥮",
  "didn't work. ",
  "ab ",
];
const text = fc
  .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 40 })
  .map((parts) => `x${parts.join("")}y`);
const turns = fc.array(fc.record({ kind: fc.constantFrom(...turnKinds), text }), { maxLength: 30 });
const name = { id: "h-1", project: "p-1" };
const handoffs = turns.map((sample) => ({
  ...name,
  date: "2026-03-10T12:00:00.000Z",
  agent: "claude",
  follows: ["h-2", "h-3"],
  ...summarizeTurns([{ kind: "prompt", text: "Goal" }, ...sample]),
}));

test("any chat's hand-off reads back as it was written, with Windows line ends too", () => {
  fc.assert(
    fc.property(handoffs, (handoff) => {
      for (const lineEnd of ["\n", "\r\n"])
        expect(parseHandoff(serializeHandoff(handoff).replaceAll("\n", lineEnd), name)).toEqual(handoff);
    }),
  );
});

test("a brief keeps to any budget, states its own cost, and is wholly dropped by an import", () => {
  fc.assert(
    fc.property(handoffs, fc.integer({ min: 120, max: 1500 }), (handoff, budget) => {
      const wrap = (brief) => wrapInjection(renderBrief(brief), "o200k_base");
      const { text, tokens } = wrap(fitBrief({ handoff, pinned: [] }, (brief) => wrap(brief).tokens <= budget));
      expect(loadTokenCounter()(text)).toBe(tokens);
      expect(tokens).toBeLessThanOrEqual(budget);
      expect(text).toContain(`mem:${tokens} tkns`);
      expect(stripInjectedText(`a${text}b`)).toBe("ab");
    }),
    { numRuns: 60 },
  );
});

test("captured text is bounded in bytes, and no character is cut", () => {
  fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 400 }), (sample, times) => {
      const kept = truncateMiddle(sample.repeat(times), 1200);
      expect(Buffer.byteLength(kept)).toBeLessThanOrEqual(1260);
      expect(kept).not.toContain("\ufffd");
    }),
    { numRuns: 60 },
  );
});

test("a summary lists what passed later, what was asked, and what is planned, in Chinese too", () => {
  const chat = [
    ["prompt", "把对账任务迁到新队列"],
    ["command", "make test"],
    ["failure", "make test\nfatal: no queue"],
    ["command", "make test"],
    ["answer", "试过轮询，但是太慢。\n\n下一步：\n1. 写消费者\n2. 补监控\n\n要保留旧表吗？"],
  ];
  expect(summarizeTurns(chat.map(([kind, text]) => ({ kind, text })))).toMatchObject({
    failed: ["make test: fatal: no queue (passed later)", "试过轮询，但是太慢。"],
    open_questions: ["要保留旧表吗？"],
    next_steps: ["写消费者", "补监控"],
  });
});

test("a chat that was cut off keeps its last report whole, its plan, and the cause of a failure", () => {
  const report = `${"I changed the verifier. ".repeat(20)}\n\n## Remaining\n\n1. Fix the middleware\n2. Rotate the keys`;
  const chat = [
    ["prompt", "Move the webhooks to v2"],
    ["answer", report],
    ["prompt", "Go on"],
    ["answer", "Let me look."],
    ["failure", "npm test\nAssertionError: expected 401 to be 200\nTests: 1 failed\nnpm ERR! Test failed. See above."],
  ].map(([kind, text]) => ({ kind, text }));
  expect(summarizeTurns(chat)).toMatchObject({
    done: [expect.stringMatching(/Rotate the keys$/), "Let me look."],
    failed: ["npm test: AssertionError: expected 401 to be 200"],
    next_steps: ["Planned earlier: Fix the middleware", "Planned earlier: Rotate the keys", expect.any(String)],
  });
  expect(summarizeTurns(chat.slice(0, 2)).next_steps).toEqual(["Fix the middleware", "Rotate the keys"]);
  expect(summarizeTurns(chat.slice(0, 1)).next_steps).toEqual([
    expect.stringMatching(/^Check whether.*webhooks to v2$/),
  ]);
  expect(summarizeTurns(chat.slice(0, 4)).next_steps).toEqual([]);
});

test.each([
  [0.5, "just now"],
  [90, "90 minutes ago"],
  [17 * 60, "17 hours ago"],
  [40 * 1440, "40 days ago"],
])("%d minutes is %s", (minutes, age) => expect(formatAge(new Date(0).toISOString(), 60_000 * minutes)).toBe(age));
