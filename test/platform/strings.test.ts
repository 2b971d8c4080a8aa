import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesWildcards } from "../../src/platform/strings.ts";

test("two stars in a row still require the text before them", () => {
  expect(matchesWildcards("sk-test-**", "sk-live-1234")).toBe(false);
});

test("a pattern matches what the regular expression for it does", () => {
  const stringOf = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(stringOf("a", "b", "*"), stringOf("a", "b"), (pattern, value) => {
      expect(matchesWildcards(pattern, value)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(value));
    }),
  );
});
