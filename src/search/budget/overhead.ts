// Counts the tokens that the memory in a response costs an agent. Anyone can check the count: take the values of the
// measured fields, in order, as one JSON array, and tokenize that.

import { loadTokenCounter, type TokenEncoding } from "../../text/analysis/token-counter.ts";
import type { Overhead } from "../schemas.ts";

/** The fields that carry memory, by their path in the response. */
export type MeasuredFields = Readonly<Record<string, string | object | undefined>>;

/** Returns "" if every field is empty, so that an empty response costs nothing. */
function toPayload(fields: MeasuredFields): string {
  const values = Object.values(fields);
  return values.some((value) => Object.keys(value ?? {}).length > 0) ? JSON.stringify(values) : "";
}

export function countPayloadTokens(fields: MeasuredFields, tokenizer: TokenEncoding): number {
  const payload = toPayload(fields);
  return payload === "" ? 0 : loadTokenCounter(tokenizer)(payload);
}

export function measureOverhead(fields: MeasuredFields, tokenizer: TokenEncoding): Overhead {
  const tokens = countPayloadTokens(fields, tokenizer);
  return {
    tokens,
    token_count: tokens,
    tokenizer,
    is_estimate: false,
    bytes: Buffer.byteLength(toPayload(fields)),
    encoding: "utf8",
    included: tokens > 0,
    measured_fields: Object.keys(fields),
    report: `mem:${tokens} tkns`,
  };
}
