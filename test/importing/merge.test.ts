import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeTurns } from "../../src/importing/chats/merge.ts";
import { timeAt } from "../support/transcripts.ts";

const prompt = (text, second, fields) => ({
  kind: "prompt",
  text,
  at: second === undefined ? undefined : timeAt(second),
  ...fields,
});
const textsOf = (turns) => turns.map(({ text, rewound }) => (rewound ? `(${text})` : text)).join(" ");

test("any sequence of reads stores each turn once, in order, whatever the client has dropped from its start", () => {
  const turns = fc.array(
    fc.record({ kind: fc.constantFrom("prompt", "answer"), text: fc.constantFrom("a", "b", "ab") }),
    { maxLength: 12 },
  );
  const reads = fc.array(
    fc.record({ grows: fc.nat(4), from: fc.constantFrom("start", "tail", "cut"), overlap: fc.nat(3) }),
  );
  fc.assert(
    fc.property(turns, reads, fc.boolean(), (written, steps, hasTimes) => {
      const all = written.map((turn, n) => ({ ...turn, at: hasTimes ? timeAt(n) : undefined }));
      let stored = [];
      let length = 0;
      for (const { grows, from, overlap } of steps) {
        // A tail overlaps what is stored if an import was killed before it saved its cursor.
        const start = hasTimes && from !== "start" ? Math.max(0, length - overlap - Number(from === "cut")) : 0;
        length = Math.min(all.length, length + grows);
        stored = mergeTurns(stored, all.slice(start, length), { isTail: hasTimes && from === "tail" });
        expect(stored).toEqual(all.slice(0, length));
      }
    }),
  );
});

test.each([
  ["an answer that was still being written", [prompt("It")], [prompt("It is")], {}, "It is"],
  [
    "a chat with new times",
    [prompt("a", 1), prompt("b", 2)],
    [prompt("a", 7), prompt("b", 8), prompt("c", 9)],
    {},
    "a b c",
  ],
  ["a second half that came first", [prompt("a", 5), prompt("c", 6)], [prompt("a", 1), prompt("b", 2)], {}, "a b a c"],
  [
    "a turn that was missed",
    [prompt("a", 1), prompt("c", 3)],
    [prompt("a", 1), prompt("b", 2), prompt("c", 3)],
    {},
    "a b c",
  ],
  [
    "a turn that was misread",
    [prompt("a", 1), prompt("x", 2)],
    [prompt("a", 1)],
    { times: new Set([1, 2].map(timeAt)) },
    "a",
  ],
  [
    "a record that is damaged now",
    [prompt("a", 1), prompt("b", 2), prompt("c", 3)],
    [prompt("a", 1), prompt("c", 3)],
    {},
    "a b c",
  ],
  [
    "a turn that the client undid",
    [prompt("a", 1), prompt("b", 2)],
    [prompt("a", 1), prompt("b", 3)],
    { deletesRewound: true },
    "a (b) b",
  ],
  ["an older copy", [prompt("a", 1, { rewound: true }), prompt("b", 2)], [prompt("a", 1)], {}, "(a) b"],
  [
    "a person's edits",
    [prompt("a", 1), prompt("masked", 3)],
    [prompt("a", 1, { rewound: true }), prompt("deleted", 2), prompt("c", 3), prompt("d", 4)],
    { isEdited: true },
    "(a) masked d",
  ],
])("%s", (_, stored, incoming, options, expected) => {
  const merged = mergeTurns(stored, incoming, options);
  expect([merged, mergeTurns(merged, incoming, options)].map(textsOf)).toEqual([expected, expected]);
});
