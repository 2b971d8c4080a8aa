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

const began = "2024-03-05T12:00:00.000Z";
const header = { title: 'Fix: "#1" [[x]]', date: began, agent: "codex", session_id: "s-1" };
const lookalike = fc.constantFrom("\n## User\n", `\n\\## Failure · ${began}\n`, "\n---\n", "\n    code", "\n  \n");
const turn = fc.record({
  kind: fc.constantFrom(...turnKinds),
  at: fc.nat(200).map((minutes) => new Date(Date.parse(began) + minutes * 60_000).toISOString()),
  text: fc
    .array(fc.oneof(awkwardText(80), lookalike), { maxLength: 8 })
    .map((pieces) => toPlainText(pieces.join("")).trim() || "empty"),
});
const turns = fc.array(turn, { minLength: 1, maxLength: 12 });
const fileOf = (some) => renderHeader(header) + some.map(renderTurn).join("");
const chunksOf = (some) => chunkChat(parseChat(fileOf(some)).turns, began);
const holds = (check) => fc.assert(fc.property(turns, check), { seed: 7, numRuns: 200 });

test("any turns are read back as they were written", () => {
  holds((written) => {
    const chat = parseChat(fileOf(written));
    expect(chat.header).toEqual(header);
    expect(chat.turns.map(({ lines, ...rest }) => rest)).toEqual(written);
  });
});

test("chunks hold every word, within the size, on the lines that they name", () => {
  const bare = (text) => text.replace(/[\s\\]/g, "");
  holds((written) => {
    const [lines, chunks] = [fileOf(written).split("\n"), chunksOf(written)];
    const pieces = chunks.flatMap(({ text, turns }) => unpackTurns(text, packTurnMarks(turns)));
    expect(bare(pieces.map(({ text }) => text).join(""))).toBe(bare(written.map(({ text }) => text).join("")));
    for (const { text } of chunks) expect(Buffer.byteLength(text)).toBeLessThanOrEqual(maxChunkBytes);
    for (const piece of pieces)
      expect(bare(lines.slice(piece.lines[0] - 1, piece.lines[1]).join(""))).toContain(bare(piece.text));
  });
});

test("a further turn changes no chunk but the last", () => {
  holds((written) => {
    const before = chunksOf(written).slice(0, -1);
    expect(chunksOf([...written, written[0]]).slice(0, before.length)).toEqual(before);
  });
});

test("what is said makes no link, tag or heading, and the header's `related` does link", () => {
  const text = chatFile("s-2", ["# Big\n\nSee [[auth]] and [x](x.md) #urgent"], { related: "s-1" });
  const [item] = parseChatNote(text, "history/codex/s-2.md").items;
  expect(item).toMatchObject({ title: "A chat", tags: [], links: [{ kind: "related", name: "s-1" }] });
  expect(parseChatNote("# Notes\n\n## User\n\nHello", "history/notes.md")).toBeUndefined();
});
