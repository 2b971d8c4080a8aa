import fc from "fast-check";
import { get_encoding } from "tiktoken";
import { expect, test } from "vitest";
import { loadTokenCounter, tokenEncodings } from "../../src/text/analysis/token-counter.ts";

const piece = fc.oneof(
  fc.constantFrom(
    " ",
    "  ",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    "/",
    ".",
    "'s",
    "the",
    "Word",
    "1234",
    "鉴权",
    "👩‍💻",
    "<|endoftext|>",
    "\u00a0",
    "\u0085",
    "#",
    "_",
    "HTTP",
    "'T",
    "é",
    "\u0301",
    "٣",
    "-",
  ),
  fc.string({ unit: "grapheme", maxLength: 4 }),
);

test.each(tokenEncodings)("counting in pieces equals %s on the whole text", (name) => {
  const encoding = get_encoding(name);
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: "max" }), (pieces) => {
      expect(loadTokenCounter(name)(pieces.join(""))).toBe(encoding.encode_ordinary(pieces.join("")).length);
    }),
    { numRuns: 3000 },
  );
  encoding.free();
});
