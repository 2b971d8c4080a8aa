import fc from "fast-check";
import { expect, test } from "vitest";
import { toBinaryCode } from "../../src/embedding/vectors.ts";
import { indexSchema } from "../../src/indexing/db/schema.ts";
import { connect } from "../../src/platform/sqlite/connection.ts";
import { readTerm, segmentsOf } from "../../src/search/reader/fts5.ts";
import { SignScan } from "../../src/search/retrievers/vector/sign-scan.ts";
import { createKernel, plainKernel } from "../../src/search/sign-kernel.ts";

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
        const segments = segmentsOf({ db });
        maxSegments = Math.max(maxSegments, segments.length);
        for (const term of [...words, "", "aa", "abcd", "zz", "鉴定"]) {
          const found = new Map();
          readTerm(
            db,
            segments,
            term,
            (chunk, count) => alive.includes(chunk) && found.set(chunk, count + (found.get(chunk) ?? 0)),
          );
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

test.each([
  ["with", createKernel],
  ["without", plainKernel],
])("the scan of signs %s SIMD follows the dot product, at any size and however its rows arrive", (_, kernel) => {
  const vectorsOf = (size) =>
    fc.array(fc.int8Array({ minLength: size, maxLength: size, min: -127 }), {
      minLength: 2,
      maxLength: 40,
      size: "max",
    });
  fc.assert(
    fc.property(fc.constantFrom(32, 100, 384, 4096).chain(vectorsOf), fc.nat(40), ([query, ...rows], split) => {
      const scan = new SignScan(toBinaryCode(query).length, kernel());
      for (const some of [rows.slice(0, split), rows.slice(split)]) {
        scan.add(Buffer.concat(some.map(toBinaryCode)));
        scan.scores(query);
      }
      const magnitudes = Array.from(query, Math.abs);
      const groups = Array.from({ length: Math.ceil(query.length / 4) }, (_, at) =>
        magnitudes.slice(4 * at, 4 * at + 4),
      );
      const largest = Math.max(1, ...groups.map((group) => group.reduce((a, b) => a + b)));
      const scale = (query.length === 4096 ? 63 : 127) / largest;
      for (const [row, score] of scan.scores(query).entries()) {
        const agreeing = magnitudes.reduce(
          (total, size, at) => total + (rows[row][at] > 0 === query[at] > 0 ? size : 0),
          0,
        );
        expect(Math.abs(score - agreeing * scale)).toBeLessThanOrEqual(groups.length / 2);
      }
    }),
    { numRuns: 20 },
  );
});

test.each(["zeroblob(length(block))", "unhex(replace(hex(zeroblob(length(block))), '0', 'F'))", "x'00'"])(
  "a page that has become %s is reported as damage",
  (garbage) => {
    const db = connect(":memory:").unsafeMode();
    db.exec(`${indexSchema.sql}; INSERT INTO terms (rowid, text) VALUES (1, 'walrus')`);
    db.exec(`UPDATE terms_data SET block = ${garbage} WHERE id > 10`);
    expect(() => readTerm(db, segmentsOf({ db }), "walrus", () => {})).toThrow(
      expect.objectContaining({ code: "SQLITE_CORRUPT_VTAB" }),
    );
    db.close();
  },
);

test("a list of segments that is cut short is reported as damage", () => {
  const db = connect(":memory:").unsafeMode();
  db.exec(`${indexSchema.sql}; INSERT INTO terms (rowid, text) VALUES (1, 'walrus')`);
  db.exec("UPDATE terms_data SET block = substr(block, 1, 12) WHERE id = 10");
  expect(() => segmentsOf({ db })).toThrow(expect.objectContaining({ code: "SQLITE_CORRUPT_VTAB" }));
  db.close();
});
