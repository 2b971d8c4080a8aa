import fc from "fast-check";
import { expect, test } from "vitest";
import { clusterPairs, findPairsByTerms } from "../../src/curation/similarity/term-pairs.ts";

const entriesOf = (lists) => lists.map((terms, id) => ({ id, terms: new Set(terms.map(String)) }));
const pairOptions = (minOverlap, mayPair = () => true) => ({ termsOf: ({ terms }) => terms, minOverlap, mayPair });
const keyOf = (pair) => String(pair.map(({ id }) => id).sort((a, b) => a - b));

test("the prefix filter finds the pairs that comparing all of them does", () => {
  const terms = (maxLength) => fc.array(fc.nat(40), { maxLength, size: "max" });
  const family = fc
    .tuple(terms(30), fc.array(fc.tuple(fc.nat(4), terms(4)), { maxLength: 4 }))
    .map(([stem, edits]) => edits.map(([dropped, added]) => [...stem.slice(dropped), ...added]));
  let pairs = 0;
  fc.assert(
    fc.property(fc.array(family, { maxLength: 4 }), fc.constantFrom(0.5, 0.75, 0.8, 1), (families, minOverlap) => {
      const entries = entriesOf(families.flat());
      const overlap = (a, b) => (2 * [...a].filter((term) => b.has(term)).length) / (a.size + b.size);
      const all = entries.flatMap((a) =>
        entries.slice(0, a.id).flatMap((b) => (overlap(a.terms, b.terms) >= minOverlap ? keyOf([a, b]) : [])),
      );
      pairs += all.length;
      expect(findPairsByTerms(entries, pairOptions(minOverlap)).map(keyOf).sort()).toEqual(all.sort());
    }),
    { numRuns: 400 },
  );
  expect(pairs).toBeGreaterThan(400);
});

test("many entries from one template cost a bounded number of comparisons each, and form one cluster", () => {
  const entries = entriesOf(Array.from({ length: 3000 }, (_, at) => [..."abcdefgh", `own${at}`]));
  let compared = 0;
  const pairs = findPairsByTerms(
    entries,
    pairOptions(0.8, () => ++compared > 0),
  );
  expect(compared).toBeLessThan(50 * entries.length);
  expect(clusterPairs(pairs, () => true).map(({ length }) => length)).toEqual([3000]);
});

test("identical entries are found among many similar ones", () => {
  const entries = entriesOf(Array.from({ length: 2000 }, (_, at) => [..."abcdefgh", `own${at % 1000}`]));
  const identical = findPairsByTerms(entries, pairOptions(0.8)).filter(([a, b]) => a.id % 1000 === b.id % 1000);
  expect(identical).toHaveLength(1000);
});
