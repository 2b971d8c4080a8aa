import fc from "fast-check";
import { expect, test } from "vitest";
import { findMatches, makeSnippet } from "../../src/text/analysis/snippet.ts";
import { analyseWord, splitWords } from "../../src/text/analysis/terms.ts";

const weights = (...terms) => new Map(terms.map((term) => [term, 1]));
const filler = "Nothing much happens in this sentence. ".repeat(12);

test("a snippet shows the sentence with the most of the query", () => {
  const text = `${filler}A retry is cheap. ${filler}Webhooks are retried with backoff. ${filler}`;
  expect(makeSnippet(text, weights("webhook", "retri"), 80)).toBe(
    "…Webhooks are retried with backoff. Nothing much happens in this sentence.…",
  );
});

test("a snippet finds Chinese words inside a run", () => {
  const text = `${"这里没有什么要紧的内容。".repeat(30)}登录接口需要鉴权。${"这里没有什么要紧的内容。".repeat(30)}`;
  expect(makeSnippet(text, weights("鉴权"), 30)).toMatch(/^…登录接口需要鉴权。/);
});

test("a snippet fits its length, splits no character and shows a match if there is one", () => {
  const words = fc.array(fc.constantFrom("word ", "🐘", "汉字", ". ", "\n", " needle ", "loooooooooooong"), {
    maxLength: 200,
    size: "max",
  });
  fc.assert(
    fc.property(words, fc.integer({ min: 10, max: 300 }), (pieces, length) => {
      const snippet = makeSnippet(pieces.join(""), weights("needl"), length);
      expect([...snippet].length).toBeLessThanOrEqual(length);
      expect(snippet.isWellFormed()).toBe(true);
      expect(snippet.includes("needle")).toBe(pieces.includes(" needle "));
    }),
  );
});

test("every word is matched by each of its own terms", () => {
  const part = fc.constantFrom(
    "try",
    "days",
    "ties",
    "Able",
    "ably",
    "sky",
    "HTTP",
    "v2",
    "1.0",
    "é",
    "a",
    "it's",
    "C++",
    "agreed",
  );
  const word = fc.oneof(
    fc.stringMatching(/^[a-z]{1,6}(ies|ed|ing|ational|iliti|y|e|s)$/),
    fc
      .array(part, { maxLength: 3 })
      .chain((parts) => fc.constantFrom("", "_", ".", "-").map((separator) => parts.join(separator))),
  );
  fc.assert(
    fc.property(word, (text) => {
      for (const { parts, compounds } of splitWords(text).map((token) => analyseWord(token.text)))
        for (const term of [...parts, ...compounds])
          expect(findMatches(text, new Map([[term, 1]])), term).not.toEqual([]);
    }),
    { numRuns: 3000 },
  );
});
