import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../bench/generators/random.ts";
import { maxChunkBytes } from "../../src/text/chunks.ts";
import { parseNote } from "../../src/text/notes/note.ts";

const chunkNote = (text) => parseNote(text, "a.md", { markers: false }).items[0].chunks;
const random = new Random(7);
const paragraph = (words) => `${Array.from({ length: words }, () => random.below(1e6).toString(36)).join(" ")}.`;

test("chunks follow headings, and carry their heading path and lines", () => {
  expect(chunkNote("Intro\n\n# A\n\none\n\n## B\n### C\ntwo\nthree\n\n## Empty\n\n# D\n\nfour\n")).toEqual([
    { headingPath: [], text: "Intro", lines: [1, 1] },
    { headingPath: ["A"], text: "one", lines: [3, 5] },
    { headingPath: ["A", "B", "C"], text: "two\nthree", lines: [8, 10] },
    { headingPath: ["A", "Empty"], text: "", lines: [12, 12] },
    { headingPath: ["D"], text: "four", lines: [14, 16] },
  ]);
});

test("a code block that fits stays whole, blank lines and all", () => {
  const code = `\`\`\`py\n${Array.from({ length: 28 }, () => `# ${paragraph(11)}\n`).join("\n")}\`\`\``;
  expect(code.length).toBeGreaterThan(maxChunkBytes * 0.75);
  const chunks = chunkNote([paragraph(150), paragraph(20), code, paragraph(20), paragraph(150)].join("\n\n"));
  expect(chunks.length).toBeGreaterThan(1);
  expect(chunks.some(({ text }) => text.includes(code))).toBe(true);
});

test("editing one paragraph of a long section nearly always changes one chunk, and never more than three", () => {
  const paragraphs = Array.from({ length: 200 }, () => paragraph(30 + random.below(60)));
  const before = new Set(chunkNote(paragraphs.join("\n\n")).map(({ text }) => text));
  const changed = paragraphs.map((text, index) => {
    const after = chunkNote(paragraphs.with(index, `${text} A new sentence.`).join("\n\n"));
    return after.filter((chunk) => !before.has(chunk.text)).length;
  });
  expect(changed.filter((count) => count === 1).length).toBeGreaterThan(190);
  expect(Math.max(...changed)).toBeLessThanOrEqual(3);
});

test("no text is lost or repeated, each chunk fits, and its lines hold it", () => {
  const run = fc.tuple(
    fc.constantFrom("word ", "x", "鉴权。", "汉", "🐘", "line\n", "- item\n", "One. ", "\n\n", "```\n", " "),
    fc.nat(900),
  );
  fc.assert(
    fc.property(fc.array(run, { maxLength: 8 }), (runs) => {
      const text = runs.map(([unit, count]) => unit.repeat(count)).join("");
      const chunks = chunkNote(text);
      const lines = text.split("\n");
      expect(
        chunks
          .map((chunk) => chunk.text)
          .join("")
          .replace(/\s/g, ""),
      ).toBe(text.replace(/\s/g, ""));
      for (const chunk of chunks) {
        expect(Buffer.byteLength(chunk.text)).toBeLessThanOrEqual(maxChunkBytes);
        expect(chunk.text.isWellFormed()).toBe(true);
        expect(
          lines
            .slice(chunk.lines[0] - 1, chunk.lines[1])
            .join("\n")
            .includes(chunk.text),
        ).toBe(true);
      }
    }),
  );
});
