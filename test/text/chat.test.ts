import fc from "fast-check";
import { expect, test } from "vitest";
import { chunkChat, packTurnMarks, unpackTurns } from "../../src/text/chat/chat-chunks.ts";
import { parseChat, renderHeader, renderTurn } from "../../src/text/chat/chat-file.ts";
import { turnKinds } from "../../src/text/chat/turn.ts";
import { maxChunkBytes } from "../../src/text/chunks.ts";
import { parseChatNote } from "../../src/text/notes/note.ts";
import { toPlainText } from "../../src/text/plain-text.ts";
import { chatFile } from "../support/chat-files.ts";
import { awkwardText } from "../support/texts.ts";

const startDate = "2024-03-05T12:00:00.000Z";
const header = { title: 'Fix: "#1" [[x]]', date: startDate, agent: "codex", session_id: "s-1" };
const lookalike = fc.constantFrom("\n## User\n", `\n\\## Failure · ${startDate}\n`, "\n---\n", "\n    code", "\n  \n");
const turn = fc.record({
  kind: fc.constantFrom(...turnKinds),
  at: fc.nat(200).map((minutes) => new Date(Date.parse(startDate) + minutes * 60_000).toISOString()),
  text: fc
    .array(fc.oneof(awkwardText(80), lookalike), { maxLength: 8 })
    .map((pieces) => toPlainText(pieces.join("")).trim() || "empty"),
});
const turns = fc.array(turn, { minLength: 1, maxLength: 12 });
const renderChat = (chatTurns) => renderHeader(header) + chatTurns.map(renderTurn).join("");
const chunkTurns = (chatTurns) => chunkChat(parseChat(renderChat(chatTurns)).turns, startDate);
const forAnyTurns = (check) => fc.assert(fc.property(turns, check), { numRuns: 200 });

test("any turns are read back as they were written", () => {
  forAnyTurns((original) => {
    const chat = parseChat(renderChat(original));
    expect(chat.header).toEqual(header);
    expect(chat.turns.map(({ lines, ...rest }) => rest)).toEqual(original);
  });
});

test("chunks hold every word, within the size, on the lines that they name", () => {
  const stripSpace = (text) => text.replace(/[\s\\]/g, "");
  forAnyTurns((original) => {
    const lines = renderChat(original).split("\n");
    const chunks = chunkTurns(original);
    const pieces = chunks.flatMap(({ text, turns }) => unpackTurns(text, packTurnMarks(turns)));
    expect(stripSpace(pieces.map(({ text }) => text).join(""))).toBe(
      stripSpace(original.map(({ text }) => text).join("")),
    );
    for (const { text } of chunks) expect(Buffer.byteLength(text)).toBeLessThanOrEqual(maxChunkBytes);
    for (const piece of pieces)
      expect(stripSpace(lines.slice(piece.lines[0] - 1, piece.lines[1]).join(""))).toContain(stripSpace(piece.text));
  });
});

test("a further turn changes no chunk but the last", () => {
  forAnyTurns((original) => {
    const before = chunkTurns(original).slice(0, -1);
    expect(chunkTurns([...original, original[0]]).slice(0, before.length)).toEqual(before);
  });
});

test("a turn's text makes no link, tag or heading, and the header's `related` does link", () => {
  const text = chatFile("s-2", ["# Big\n\nSee [[auth]] and [x](x.md) #urgent"], { related: "s-1" });
  const [item] = parseChatNote(text, "history/codex/s-2.md").items;
  expect(item).toMatchObject({ title: "A chat", tags: [], links: [{ kind: "related", name: "s-1" }] });
  expect(parseChatNote("# Notes\n\n## User\n\nHello", "history/notes.md")).toBeUndefined();
});
