import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { mergeFile } from "../../src/store/git/merge-file.ts";

const note = (first, last, encoding) =>
  iconv.encode(`${first}\n\nThe middle stays.\n\n${last}\n`, encoding, { addBOM: true });

test("versions of a note are merged only if they are read in the same encoding", () => {
  const base = note("One.", "Two.", "utf-16le");
  const mine = note("Mine.", "Two.", "utf-16le");
  expect(mergeFile("a.md", { base, mine, theirs: note("One.", "Theirs.", "utf-16le") })).toEqual({
    content: note("Mine.", "Theirs.", "utf-16le"),
  });
  expect(mergeFile("a.md", { base, mine, theirs: note("One.", "Theirs.", "utf-16be") })).toBe("conflict");
});
