import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fileItemId } from "../../src/text/notes/item-address.ts";
import { parseNote } from "../../src/text/notes/note.ts";

const parse = (text, path = "notes/a-note.md") => parseNote(text, path, { markers: true });
const parseFirstItem = (text, path?) => parse(text, path).items[0];

describe("front matter", () => {
  const expected = { title: "1.10", type: "decision", date: "2026-07-14", tags: ["auth", "api"], status: "deprecated" };

  test.each([
    ["YAML", "---\ntitle: 1.10\ntype: Decisions\ndate: 2026-07-14\ntags: [Auth, api]\nstatus: Deprecated\n---\nBody"],
    [
      "TOML",
      '+++\ntitle = "1.10"\ntype = "adr"\ndate = 2026-07-14\nstatus = "deprecated"\n[taxonomies]\ntags = ["auth", "api"]\n+++\nBody',
    ],
    [
      "loose YAML",
      '\n--- \nTitle: "1.10"\nkind: decision\ncreatedAt: July 14, 2026\ntags: "#auth #api"\ndeprecated: true\n...\nBody',
    ],
  ])("%s", (_, text) => {
    expect(parse(text)).toMatchObject({ items: [{ ...expected, chunks: [{ text: "Body" }] }], warnings: [] });
  });

  test("broken front matter gives a warning that names the line, and loses nothing", () => {
    const { items, warnings } = parse("---\ntitle: Fix: the cache\ntags: [a, b]\nowner: @platform\n---\nBody");
    expect(warnings).toEqual([expect.stringMatching(/YAML front matter is broken \(line 2/)]);
    expect(items[0]).toMatchObject({
      title: "Fix: the cache",
      tags: ["a", "b"],
      properties: ["@platform"],
      chunks: [{ text: "Body", lines: [6, 6] }],
    });
  });

  test("unclosed front matter is read as text, and prose between two rules is no front matter", () => {
    expect(parse("---\ntitle: x\nBody")).toMatchObject({
      warnings: [expect.stringContaining("no closing")],
      items: [{ chunks: [{ text: "---\ntitle: x\nBody" }] }],
    });
    expect(parse("---\n\nJust prose.\n\n---\n")).toMatchObject({
      warnings: [],
      items: [{ chunks: [{ text: expect.stringContaining("Just prose.") }] }],
    });
  });

  test("an ambiguous date is a warning, not a guess", () => {
    expect(parse("---\ndate: 01/02/2026\n---\n")).toMatchObject({
      items: [{ date: undefined }],
      warnings: [expect.stringContaining("01/02/2026")],
    });
  });

  test("broken front matter of nothing but blank lines keeps its title", () => {
    expect(parseFirstItem(`---\ntitle: Kept\nbroken: [${"\n".repeat(60_000)}---\nBody`).title).toBe("Kept");
  });

  test("aliases cannot multiply without end", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}, *k${n}]`);
    expect(parseFirstItem(`---\nk0: &k0 word\n${levels.join("\n")}\n---\n`).properties.length).toBeLessThan(3000);
  });
});

test.each([
  ["# The `auth` *flow* {#flow}\n\ntext", "The auth flow"],
  ["Setext title\n===\n\ntext", "Setext title"],
  ["## Lone heading\n\ntext", "Lone heading"],
  ["## Context\n\na\n\n## Decision\n\nb", "a-note"],
  ["```sh\n# a comment\n```", "a-note"],
  ["", "a-note"],
])("the title of %j is %s", (text, title) => expect(parseFirstItem(text).title).toBe(title));

test("links, wiki-links and tags are found, but not in code", () => {
  const { links, tags } = parseFirstItem(
    [
      "---\nrelated: ['[[Other Note]]', decisions/db.md]\nsupersedes: ./old.md\n---",
      "See [a](../Decisions/My%20Auth.md#top), [b][ref], [site](https://example.com/x.md), [[wiki#part|label]] #Billing/eu #fff #12.",
      "`[[code]] #no`\n\n```\n[c](c.md) #never\n```\n\n[ref]: sub/b.md",
    ].join("\n"),
  );
  expect(links.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    "related other note",
    "related decisions/db",
    "supersedes /notes/old",
    "link /decisions/my auth",
    "link /notes/sub/b",
    "link wiki",
  ]);
  expect(tags).toEqual(["billing/eu"]);
});

describe("marked items", () => {
  const marked = (id, body, more = "") => `<!-- ams:item {"id":"${id}"${more}} -->\n${body}\n<!-- /ams:item -->\n`;

  test("each is an item of its own, whose marker overrides the front matter", () => {
    const text = `---\ntype: convention\ndate: 2026-01-01\ntags: [tools]\n---\n# Tools\n\nIntro.\n\n${marked("a1", "We use npm.")}\n${marked("b2", "## Packages\nWe use pnpm.", ',"type":"decision","date":"2026-02-02","supersedes":"a1"')}`;
    expect(parse(text).items).toMatchObject([
      { title: "Tools", chunks: [{ text: "Intro." }] },
      {
        id: "a1",
        title: "Tools",
        type: "convention",
        date: "2026-01-01",
        tags: ["tools"],
        chunks: [{ text: "We use npm.", lines: [11, 11] }],
      },
      {
        id: "b2",
        title: "Packages",
        type: "decision",
        date: "2026-02-02",
        links: [{ kind: "supersedes", name: "a1" }],
      },
    ]);
  });

  test("a marker counts neither in a code block nor outside Knowledge", () => {
    expect(
      parse(
        `\`\`\`md\n${marked("x", "Example")}${marked("y", "Example")}\`\`\`\n${marked("real", "Fact")}`,
      ).items.slice(1),
    ).toMatchObject([{ id: "real" }]);
    expect(parseNote(marked("x", "Quoted"), "history/a.md", { markers: false }).items).toHaveLength(1);
  });

  test("an unclosed fence or marker, or a broken one, does not swallow the next item", () => {
    const { items, warnings } = parse(
      `${marked("a", "```\nopen")}<!-- ams:item {oops -->\nLoose\n${marked("c", "Last")}`,
    );
    expect(items.map(({ chunks }) => chunks[0].text)).toEqual(["```\nopen", "Loose", "Last"]);
    expect(warnings).toEqual([
      expect.stringContaining("no closing marker"),
      expect.stringContaining("not a JSON object"),
    ]);
  });
});

test("any text gives an item that has the file's id as a name, and every item a chunk inside the file", () => {
  const fragment = fc.oneof(
    fc.constantFrom(
      "---",
      "+++",
      "```",
      "# h",
      "===",
      "a: [",
      "k: v",
      "<!-- ams:item {} -->",
      "<!-- /ams:item -->",
      "[[",
      "> q",
      "- l",
      "",
      "<div>",
    ),
    fc.string({ unit: "grapheme" }),
  );
  fc.assert(
    fc.property(fc.array(fragment, { maxLength: 30 }), (lines) => {
      const { items } = parse(lines.join("\n"));
      expect(items[0].names).toContain(fileItemId("notes/a-note.md"));
      for (const { chunks } of items) {
        expect(chunks.length).toBeGreaterThan(0);
        for (const {
          lines: [first, last],
        } of chunks)
          expect(first >= 1 && first <= last && last <= Math.max(1, lines.length)).toBe(true);
      }
    }),
    { numRuns: 1000 },
  );
});

test("terminal colour codes in a pasted log are dropped", () => {
  const { items } = parseNote("\u001b[1;31mECONNRESET\u001b[0m on retry\n[31m stays", "log.md", { markers: true });
  expect(items[0].chunks[0].text).toBe("ECONNRESET on retry\n[31m stays");
});

test("front matter is read as it was meant where YAML would lose text", () => {
  const read = (text) => parseNote(text, "a.md", { markers: true }).items[0];
  const item = read(
    "---\ntitle: Fix #42 crash\ntags: #alpha #beta\ntype: pitfall # or decision\nsupersedes: [[Old, slow]]\nup: [[C#]]\nowners:\n  ana: lead\n---\nSee [[C#|it]], [[auth#Tokens]].",
  );
  expect(item).toMatchObject({ title: "Fix #42 crash", tags: ["alpha", "beta"], type: "pitfall" });
  expect(item.properties).toContain("ana");
  expect(item.links.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    "supersedes old, slow",
    "link c#",
    "link c#",
    "link auth",
  ]);
  expect(read("---\n\n# Roadmap\n\nNote: slides\n\n---\n\n# Two").title).toBe("Roadmap");
});

test("very long values in a marker are read", () => {
  const fields = { files: `a${" ".repeat(1_000_000)}b, c`, confidence: `${"1".repeat(1_000_000)}x` };
  const { details } = parseFirstItem(`<!-- ams:item ${JSON.stringify(fields)} -->\nText.\n<!-- /ams:item -->`);
  expect([details.files.at(-1), details.confidence]).toEqual(["c", undefined]);
});

test("a session's title is as it was typed, and a note's is Markdown", () => {
  const read = (path) =>
    parseNote("# Fix pkg/__init__.py\n\nDone.", `users/dev/memory/${path}`, { markers: false }).items;
  const title = "Fix pkg/__init__.py";
  expect(read("sessions/2026/a.md")).toMatchObject([{ title, chunks: [{ headingPath: [title] }] }]);
  expect(read("a.md")).toMatchObject([{ title: "Fix pkg/init.py" }]);
});
