import fc from "fast-check";
import { expect, test } from "vitest";
import { TermLister } from "../../src/text/analysis/term-lists.ts";

const lister = new TermLister();
const listTerms = (text) => ({
  count: lister.list("", text).count,
  text: Buffer.from(lister.take().terms).toString(),
});

const analyse = (text) => listTerms(text).text.split(" ").filter(Boolean);

test.each([
  ["The retries are failing", "retri fail"],
  ["getUserById", "get user id getuserbyid"],
  ["HTTPServer", "http server httpserver"],
  ["src/api/auth.ts", "src api auth ts autht"],
  ["v2.1.0", "v2 1 0 2.1.0"],
  ["C++ and C#", "c++ c#"],
  ["Jürgen's café", "jurgen cafe"],
  ["ＡＰＩ", "api"],
  ["重跑gen后", "重 跑 重跑 gen 后"],
  ["ログイン", "ロ グ イ ン ログ グイ イン"],
  ["인증을", "인 증 을 인증 증을"],
])("%s", (text, terms) => expect(analyse(text).join(" ")).toBe(terms));

test("an identifier has the same terms however it is cased", () => {
  for (const spelling of ["MAX_RETRY_COUNT", "max-retry-count", "maxRetryCount"])
    expect(analyse(spelling)).toEqual(analyse("max_retry_count"));
});

test("composed and decomposed text have the same terms", () => {
  const text = "Müller 인증 ガイド";
  expect(analyse(text.normalize("NFD"))).toEqual(analyse(text));
});

test("each term is one short token to FTS5, and the count is right", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" }), fc.string({ maxLength: 300 })),
      (text) => {
        expect(analyse(text)).toHaveLength(listTerms(text).count);
        for (const term of analyse(text)) expect(term).toMatch(/^([a-z\d.+#]|[^\p{ASCII}]){1,48}$/u);
      },
    ),
    { numRuns: 2000 },
  );
});
