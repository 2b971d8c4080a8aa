import fc from "fast-check";
import { expect, test } from "vitest";
import { joinPieces, setItem, splitIntoPieces } from "../../src/text/markdown/edit.ts";
import { renderMarkedItem } from "../../src/text/markdown/markers.ts";
import { mergeNote } from "../../src/text/merge/merge-note.ts";
import { jsonConflict, mergeJson } from "../../src/text/merge/three-way.ts";
import { parseNote } from "../../src/text/notes/note.ts";

const put = (text, id, content = `Fact ${id}.`) => setItem(text, "a.md", id, renderMarkedItem({ id }, content));
const drop = (text, id) => setItem(text, "a.md", id, undefined);
const itemsOf = (text) =>
  Object.fromEntries(splitIntoPieces(text, "a.md").flatMap(({ id, text }) => (id ? [[id, text]] : [])));
const merge = (base, mine, theirs, keep) => mergeNote({ base, mine, theirs }, "a.md", keep);

const awkward = fc
  .array(
    fc.oneof(
      fc.constantFrom("```", "---", "", "# H", "same line", "<!-- /ams:item -->", '<!-- ams:item {"id":"x"} -->'),
      fc.string({ unit: "grapheme" }),
    ),
    { minLength: 1, maxLength: 5 },
  )
  .map((lines) => lines.join("\n"));

test("a file's pieces are the file, and adding an item then removing it changes nothing", () => {
  fc.assert(
    fc.property(fc.array(awkward, { maxLength: 4 }), fc.constantFrom("\n", "\r\n"), awkward, (contents, eol, added) => {
      const text = contents
        .reduce((all, content, index) => put(all, `i${index}`, content), "# Title\n")
        .replaceAll("\n", eol);
      const longer = put(text, "new", added);
      expect(joinPieces(splitIntoPieces(longer, "a.md"))).toBe(longer);
      expect(Object.keys(itemsOf(longer))).toEqual([...contents.map((_, index) => `i${index}`), "new"]);
      expect([longer.startsWith(text), put(longer, "new", added), drop(longer, "new")]).toEqual([true, longer, text]);
    }),
  );
});

test("no field can end a marker early", () => {
  const text = renderMarkedItem({ id: "a", type: "x --> <script>\n" }, "Body");
  expect(text.match(/-->/g)).toHaveLength(2);
  expect(parseNote(text, "a.md", { markers: true }).items).toMatchObject([{ id: "a", type: "x --> <script>" }]);
});

test("what two sides append, edit and delete apart is all kept, whole", () => {
  const fate = fc.constantFrom("keep", "mine edits", "theirs edits", "mine drops", "theirs drops", "both drop");
  const added = fc.array(awkward, { maxLength: 3 });
  fc.assert(
    fc.property(
      fc.array(fate, { maxLength: 5 }),
      added,
      added,
      fc.boolean(),
      fc.boolean(),
      (fates, myNews, theirNews, hasProse, editsProse) => {
        const base = fates.reduce((text, _, index) => put(text, `b${index}`), hasProse ? "# Title\n\nIntro.\n" : "");
        const change = (text, side, news) => {
          const changed = fates.reduce((all, fate, index) => {
            if (fate === `${side} edits`) return put(all, `b${index}`, `Edited by ${side}.`);
            return fate === `${side} drops` || fate === "both drop" ? drop(all, `b${index}`) : all;
          }, text);
          return news.reduce((all, content, index) => put(all, `${side}${index}`, content), changed);
        };
        const start = editsProse ? base.replace("Intro.", "A better intro.") : base;
        const mine = change(start, "mine", myNews);
        const merged = merge(base, mine, change(base, "theirs", theirNews));
        const inTurn = change(change(start, "theirs", theirNews), "mine", myNews);
        expect(merged).toBe(inTurn);
      },
    ),
    { numRuns: 500 },
  );
});

test("prose typed after an item keeps its place", () => {
  const base = put("# T\n", "a");
  const mine = `${put(base, "b")}\nA remark on b.\n`;
  expect(merge(base, mine, put(base, "c"))).toBe(put(mine, "c"));
});

test("the same lines changed twice are a conflict, which `keep` settles and no more", () => {
  const base = "Port 80.\n\nOther.\n";
  const [mine, theirs] = [put("Port 81.\n\nOther.\n", "m"), put("Port 82.\n\nOther.\n", "t")];
  const withBoth = (prose) => put(put(`${prose}\n\nOther.\n`, "t"), "m");
  expect(merge(base, mine, theirs)).toBeUndefined();
  expect(["mine", "theirs", "both"].map((keep) => merge(base, mine, theirs, keep))).toEqual(
    ["Port 81.", "Port 82.", "Port 81.\nPort 82."].map(withBoth),
  );
  const item = put("", "a");
  expect(merge(item, put(item, "a", "Edited."), ""), "edited here and deleted there").toBeUndefined();
  expect(merge(item, put(item, "a", "Edited."), "", "both")).toContain("Edited.");
});

test("JSON merges by key, and lists as sets", () => {
  const base = { users: { a: 1 }, allow: ["x", "y"], policy: "a" };
  const mine = { users: { a: 1, b: 1 }, allow: ["x", "m"], policy: "a" };
  const theirs = { users: { c: 1 }, allow: ["x", "y", "t"], policy: "b" };
  expect(mergeJson({ base, mine, theirs }, () => undefined)).toEqual({
    users: { b: 1, c: 1 },
    allow: ["x", "t", "m"],
    policy: "b",
  });
  expect(mergeJson({ base, mine: { ...mine, policy: "c" }, theirs }, () => undefined)).toBe(jsonConflict);
});

test("of one candidate approved on both sides, a hand edit stands", () => {
  const [mine, theirs] = ["Mon", "Tue"].map((date) => renderMarkedItem({ id: "a", date }, "Fact."));
  const [edited, alsoEdited] = [mine.replace("Fact.", "Better."), theirs.replace("Fact.", "Best.")];
  expect([merge("", edited, theirs), merge("", theirs, edited), merge("", edited, alsoEdited)]).toEqual([
    edited,
    edited,
    undefined,
  ]);
  expect(merge("", edited, alsoEdited, "both")).toMatch(/^<!--.*\nBetter.\nBest.\n<!--.*\n$/);
});

test("keeping both sides of two notes leaves each in its own project", () => {
  const [mine, theirs] = ["p", "q"].map((project) =>
    put(`---\nproject: ${project}\n---\nText of ${project}.\n`, project),
  );
  const { items } = parseNote(merge("", mine, theirs, "both"), "a.md", { markers: true });
  expect(items.map(({ project, chunks }) => `${project}: ${chunks[0].text}`)).toEqual([
    "p: Text of p.",
    "p: Fact q.",
    "p: Fact p.",
    "q: Text of q.",
  ]);
});

test("a code block that one side left open does not swallow the other's item", () => {
  expect(Object.keys(itemsOf(merge("Intro.\n", "Intro.\n\n```\nopen\n", put("Intro.\n", "a"))))).toEqual(["a"]);
});

test("a run of blank Windows lines is merged", () => {
  const base = `a${"\r\n".repeat(200)}b\r\n`;
  expect(merge(base, `${base}c\r\n`, base).endsWith("b\r\nc\r\n")).toBe(true);
});
