import { createRequire } from "node:module";
import type { Tiktoken } from "tiktoken/lite";
import { memoize } from "../platform/collections.ts";

export const tokenEncodings = ["o200k_base", "cl100k_base"] as const;
export type TokenEncoding = (typeof tokenEncodings)[number];
export type TokenCounter = (text: string) => number;

const require = createRequire(import.meta.url);
const counters = new Map<TokenEncoding, TokenCounter>();

/** Counts exactly as tiktoken does. `<|endoftext|>` and the like are ordinary text. Takes 0.5 s to load. */
export function tokenCounter(encoding: TokenEncoding = "o200k_base"): TokenCounter {
  const counter = counters.get(encoding) ?? createCounter(loadEncoding(encoding));
  counters.set(encoding, counter);
  return counter;
}

function loadEncoding(encoding: TokenEncoding): Tiktoken {
  const lite = require("tiktoken/lite") as typeof import("tiktoken/lite");
  const { bpe_ranks, special_tokens, pat_str } = require(`tiktoken/encoders/${encoding}.json`);
  return new lite.Tiktoken(bpe_ranks, special_tokens, pat_str);
}

const space = 0x20;
const newline = 0x0a;
const slash = 0x2f;
const isVisibleAscii = (unit: number) => unit > space && unit < 0x7f;

/**
 * No token of these encodings spans a visible character and a following space, or a line end and a
 * following visible character other than `/`. Text cut there counts the same, and its pieces (words,
 * mostly) repeat so often that remembering them is several times faster than encoding.
 */
function createCounter(encoding: Tiktoken): TokenCounter {
  const countPiece = memoize((piece) => encoding.encode_ordinary(piece).length);
  return (text) => {
    let count = 0;
    let start = 0;
    let previous = 0;
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      if (unit === space ? isVisibleAscii(previous) : previous === newline && isVisibleAscii(unit) && unit !== slash) {
        count += countPiece(text.slice(start, index));
        start = index;
      }
      previous = unit;
    }
    return count + countPiece(text.slice(start));
  };
}
