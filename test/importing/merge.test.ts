import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeTurns } from "../../src/importing/chats/merge.ts";
import { timeAt } from "../support/transcripts.ts";

const said = (text, second, more) => ({
  kind: "prompt",
  text,
  at: second === undefined ? undefined : timeAt(second),
  ...more,
});
const textsOf = (turns) => turns.map(({ text, rewound }) => (rewound ? `(${text})` : text)).join(" ");

test("any run of readings stores each turn once, in order, whatever the client has dropped from its start", () => {
  const turns = fc.array(
    fc.record({ kind: fc.constantFrom("prompt", "answer"), text: fc.constantFrom("a", "b", "ab") }),
    { maxLength: 12 },
  );
  const readings = fc.array(
    fc.record({ grows: fc.nat(4), from: fc.constantFrom("start", "tail", "cut"), overlap: fc.nat(3) }),
  );
  fc.assert(
    fc.property(turns, readings, fc.boolean(), (written, steps, hasTimes) => {
      const all = written.map((turn, n) => ({ ...turn, at: hasTimes ? timeAt(n) : undefined }));
      let [stored, length] = [[], 0];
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
  ["an answer that was still being written", [said("It")], [said("It is")], {}, "It is"],
  ["a chat with new times", [said("a", 1), said("b", 2)], [said("a", 7), said("b", 8), said("c", 9)], {}, "a b c"],
  ["a second half that came first", [said("a", 5), said("c", 6)], [said("a", 1), said("b", 2)], {}, "a b a c"],
  ["a turn that was missed", [said("a", 1), said("c", 3)], [said("a", 1), said("b", 2), said("c", 3)], {}, "a b c"],
  [
    "a turn that was misread",
    [said("a", 1), said("x", 2)],
    [said("a", 1)],
    { times: new Set([1, 2].map(timeAt)) },
    "a",
  ],
  [
    "a record that is damaged now",
    [said("a", 1), said("b", 2), said("c", 3)],
    [said("a", 1), said("c", 3)],
    {},
    "a b c",
  ],
  [
    "a turn that the client undid",
    [said("a", 1), said("b", 2)],
    [said("a", 1), said("b", 3)],
    { deletesRewound: true },
    "a (b) b",
  ],
  ["an older copy", [said("a", 1, { rewound: true }), said("b", 2)], [said("a", 1)], {}, "(a) b"],
  [
    "a person's edits",
    [said("a", 1), said("masked", 3)],
    [said("a", 1, { rewound: true }), said("deleted", 2), said("c", 3), said("d", 4)],
    { isEdited: true },
    "(a) masked d",
  ],
])("%s", (_, stored, read, options, expected) => {
  const merged = mergeTurns(stored, read, options);
  expect([merged, mergeTurns(merged, read, options)].map(textsOf)).toEqual([expected, expected]);
});
