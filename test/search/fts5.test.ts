import fc from "fast-check";
import { expect, test } from "vitest";
import { indexSchema } from "../../src/indexing/db/schema.ts";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { createTermReader, readSegments } from "../../src/search/reader/fts5.ts";
import { Sandbox } from "../support/sandbox.ts";

const words = ["a", "ab", "abc", "abd", "b", "ba", "c++", "2.1", "鉴", "鉴权", "z".repeat(48)];
const text = fc
  .array(
    fc.tuple(
      fc.constantFrom(...words),
      fc.oneof({ weight: 9, arbitrary: fc.constant(1) }, fc.integer({ min: 2, max: 300 })),
    ),
  )
  .map((runs) => runs.map(([word, times]) => `${word} `.repeat(times)).join(""));
const step = fc.record({
  added: fc.array(fc.tuple(fc.constantFrom(1, 1, 200, 70_000), text), { maxLength: 25, size: "max" }),
  removed: fc.nat(3),
  merged: fc.nat(3),
});

test("postings read from FTS5's pages are those that FTS5 gives, through splits, deletions and half-done merges", () => {
  let maxSegments = 0;
  fc.assert(
    fc.property(fc.constantFrom(32, 70, 4050), fc.array(step, { maxLength: 12, size: "max" }), (pageSize, steps) => {
      const db = connect(":memory:");
      db.exec(`${indexSchema.sql}; CREATE VIRTUAL TABLE instances USING fts5vocab (terms, instance)`);
      const command = (name, value) =>
        db.prepare("INSERT INTO terms (terms, rank) VALUES (?, ?)").run(name, BigInt(value));
      command("pgsz", pageSize);
      command("usermerge", 2);
      const alive = [];
      let id = 0;
      for (const { added, removed, merged } of steps) {
        db.transaction(() => {
          for (const gone of alive.splice(0, removed)) db.prepare("DELETE FROM terms WHERE rowid = ?").run(gone);
          for (const [gap, terms] of added) {
            id += gap;
            alive.push(id);
            db.prepare("INSERT INTO terms (rowid, text) VALUES (?, ?)").run(id, terms);
          }
        })();
        if (merged) command("merge", merged);
        maxSegments = Math.max(maxSegments, readSegments(db).length);
        const readTerm = createTermReader({ db });
        for (const term of [...words, "", "aa", "abcd", "zz", "鉴定"]) {
          const found = new Map();
          readTerm(term, (chunk, count) => alive.includes(chunk) && found.set(chunk, count + (found.get(chunk) ?? 0)));
          const sql = "SELECT doc, count(*) FROM instances WHERE term = ? GROUP BY doc ORDER BY doc";
          expect([...found].join()).toBe(db.prepare(sql).raw().all(term).join());
        }
      }
      db.close();
    }),
    { numRuns: 60 },
  );
  expect(maxSegments).toBeGreaterThan(3);
});

test.each(["zeroblob(length(block))", "unhex(replace(hex(zeroblob(length(block))), '0', 'F'))", "x'00'"])(
  "a page that has become %s is reported as damage",
  (garbage) => {
    const db = connect(":memory:").unsafeMode();
    db.exec(`${indexSchema.sql}; INSERT INTO terms (rowid, text) VALUES (1, 'walrus')`);
    db.exec(`UPDATE terms_data SET block = ${garbage} WHERE id > 10`);
    expect(() => createTermReader({ db })("walrus", () => {})).toThrow(
      expect.objectContaining({ code: "SQLITE_CORRUPT_VTAB" }),
    );
    db.close();
  },
);

test("a list of segments that is cut short is reported as damage", () => {
  const db = connect(":memory:").unsafeMode();
  db.exec(`${indexSchema.sql}; INSERT INTO terms (rowid, text) VALUES (1, 'walrus')`);
  db.exec("UPDATE terms_data SET block = substr(block, 1, 12) WHERE id = 10");
  expect(() => readSegments(db)).toThrow(expect.objectContaining({ code: "SQLITE_CORRUPT_VTAB" }));
  db.close();
});

const setFormatVersion = (db, version) => db.exec(`UPDATE terms_config SET v = ${version} WHERE k = 'version'`);
const readFormatVersion = (db) => db.prepare("SELECT v FROM terms_config WHERE k = 'version'").pluck().get();

test("SQLite writes the format that the page reader knows, and any other is read through SQL", () => {
  const db = connect(":memory:").unsafeMode();
  db.exec(`${indexSchema.sql}; INSERT INTO terms (rowid, text) VALUES (1, 'walrus seal walrus'), (7, 'walrus')`);
  function read() {
    const postings = [];
    createTermReader({ db })("walrus", (chunk, count) => postings.push({ chunk, count }));
    const usedSql = db.prepare("SELECT 1 FROM sqlite_temp_schema WHERE name = 'term_instances'").get() !== undefined;
    return { postings, usedSql };
  }
  const postings = [
    { chunk: 1, count: 2 },
    { chunk: 7, count: 1 },
  ];
  expect(read()).toEqual({ postings, usedSql: false });
  setFormatVersion(db, 5);
  expect(read()).toEqual({ postings, usedSql: true });
  db.close();
});

test.each([
  ["that only SQLite knows is searched as it is", 5, 5],
  ["that SQLite does not know either is rebuilt in a known one", 99, 4],
])("an index in a format %s", async (_outcome, version, versionAfterwards) => {
  const box = new Sandbox({ "a.md": "The walrus eats clams, and the walrus sleeps.", "b.md": "A walrus and a seal." });
  const search = () => box.run("search", { query: "walrus clams", explain: true });
  const expected = await search();
  const before = connect(box.indexFile).unsafeMode();
  setFormatVersion(before, version);
  before.close();

  expect(await search()).toEqual(expected);
  const after = connect(box.indexFile);
  expect(readFormatVersion(after)).toBe(versionAfterwards);
  after.close();
});
