import { loadTokenCounter, type TokenEncoding } from "../../text/analysis/token-counter.ts";

/** What a reply's memory costs an agent. Anyone can check it: see `payloadOf`. */
export interface Overhead {
  tokens: number;
  token_count: number;
  tokenizer: TokenEncoding;
  is_estimate: false;
  bytes: number;
  encoding: "utf8";
  included: boolean;
  measured_fields: string[];
  report: string;
}

/** The fields that carry memory, by their path in the reply. */
export type MeasuredFields = Readonly<Record<string, string | object | undefined>>;

/** The fields' values in order, as one JSON array; nothing if they are all empty. */
function payloadOf(fields: MeasuredFields): string {
  const values = Object.values(fields);
  return values.some((value) => Object.keys(value ?? {}).length > 0) ? JSON.stringify(values) : "";
}

export function countPayloadTokens(fields: MeasuredFields, tokenizer: TokenEncoding): number {
  const payload = payloadOf(fields);
  return payload === "" ? 0 : loadTokenCounter(tokenizer)(payload);
}

export function measureOverhead(fields: MeasuredFields, tokenizer: TokenEncoding): Overhead {
  const tokens = countPayloadTokens(fields, tokenizer);
  return {
    tokens,
    token_count: tokens,
    tokenizer,
    is_estimate: false,
    bytes: Buffer.byteLength(payloadOf(fields)),
    encoding: "utf8",
    included: tokens > 0,
    measured_fields: Object.keys(fields),
    report: `mem:${tokens} tkns`,
  };
}
