import { createRequire } from "node:module";
import type { Tiktoken } from "tiktoken/lite";
import { CachingTokenizer } from "./caching-tokenizer.ts";

export const tokenEncodings = ["o200k_base", "cl100k_base", "p50k_base", "r50k_base"] as const;
export type TokenEncoding = (typeof tokenEncodings)[number];
export type TokenCounter = (text: string) => number;

const require = createRequire(import.meta.url);
const counters = new Map<TokenEncoding, TokenCounter>();

/** Counts exactly as tiktoken does. `<|endoftext|>` and the like are ordinary text. Takes 0.5 s to load. */
export function loadTokenCounter(encoding: TokenEncoding = "o200k_base"): TokenCounter {
  const counter = counters.get(encoding) ?? createCounter(loadEncoding(encoding), cutsOf(encoding));
  counters.set(encoding, counter);
  return counter;
}

function loadEncoding(encoding: TokenEncoding): Tiktoken {
  const lite = require("tiktoken/lite") as typeof import("tiktoken/lite");
  const { bpe_ranks, special_tokens, pat_str } = require(`tiktoken/encoders/${encoding}.json`);
  return new lite.Tiktoken(bpe_ranks, special_tokens, pat_str);
}

/**
 * Places where the encoding's own pattern always cuts: before a space that follows something visible,
 * after a line end, at the end of a word and around a number. Text cut there counts the same, and its
 * pieces repeat so often that remembering them is many times faster than encoding.
 */
function cutsOf(encoding: TokenEncoding): RegExp {
  const pairs = String.raw`[!-~] |\n[!-.0-~]|[A-Za-z][^A-Za-z'\x80-\xff]|\d[^\d\x80-\xff]|[!-/:-~]\d`;
  if (encoding === "o200k_base") return new RegExp(`${pairs}|[a-z][A-Z]`);
  return encoding === "cl100k_base" ? new RegExp(pairs) : /[!-~] /;
}

function createCounter(encoding: Tiktoken, cut: RegExp): TokenCounter {
  const scanner = new CachingTokenizer({
    cut,
    analyse: (piece) => ({ text: "", count: encoding.encode_ordinary(piece).length }),
  });
  return (text) => scanner.scan(text);
}
