import { createRequire } from "node:module";
import type { Tiktoken } from "tiktoken/lite";
import { CachingTokenizer } from "./caching-tokenizer.ts";

export const tokenEncodings = ["o200k_base", "cl100k_base", "p50k_base", "r50k_base"] as const;
export type TokenEncoding = (typeof tokenEncodings)[number];
export type TokenCounter = (text: string) => number;

const require = createRequire(import.meta.url);
const counters = new Map<TokenEncoding, TokenCounter>();

/**
 * Returns a function that counts tokens exactly as tiktoken does, treating `<|endoftext|>` and the like as ordinary
 * text. The first call for an encoding takes 0.5 s.
 */
export function loadTokenCounter(encoding: TokenEncoding = "o200k_base"): TokenCounter {
  const counter = counters.get(encoding) ?? createCounter(loadEncoding(encoding), safeCutPattern(encoding));
  counters.set(encoding, counter);
  return counter;
}

function loadEncoding(encoding: TokenEncoding): Tiktoken {
  const lite = require("tiktoken/lite") as typeof import("tiktoken/lite");
  const { bpe_ranks, special_tokens, pat_str } = require(`tiktoken/encoders/${encoding}.json`);
  return new lite.Tiktoken(bpe_ranks, special_tokens, pat_str);
}

/**
 * Matches the places where the encoding's own pattern always cuts: before a space that follows a visible character,
 * after a line end, at the end of a word and around a number. Cutting there does not change the count, and the pieces
 * repeat so often that caching them is many times faster than encoding.
 */
function safeCutPattern(encoding: TokenEncoding): RegExp {
  const pairs = String.raw`[!-~] |\n[!-.0-~]|[A-Za-z][^A-Za-z'\x80-\xff]|\d[^\d\x80-\xff]|[!-/:-~]\d`;
  if (encoding === "o200k_base") return new RegExp(`${pairs}|[a-z][A-Z]`);
  return encoding === "cl100k_base" ? new RegExp(pairs) : /[!-~] /;
}

function createCounter(encoding: Tiktoken, cut: RegExp): TokenCounter {
  const tokenizer = new CachingTokenizer({
    cut,
    analyse: (piece) => ({ text: "", count: encoding.encode_ordinary(piece).length }),
  });
  return (text) => tokenizer.scan(text);
}
