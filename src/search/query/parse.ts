import { uniq } from "es-toolkit";
import type { Phase } from "../../config/phases.ts";
import type { EncoderManifest } from "../../embedding/manifest.ts";
import type { Vector } from "../../embedding/vectors.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { AmsError } from "../../platform/errors.ts";
import { splitWords } from "../../text/analysis/terms.ts";
import { toNfc } from "../../text/plain-text.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { postingsOf } from "../reader/postings.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import { type Timing, timingOf } from "./dates.ts";
import type { Meaning } from "./embed.ts";
import { type QueryTerms, readQuery, weighTerms } from "./terms.ts";

export const searchModes = ["hybrid", "keyword", "vector"] as const;
export type Mode = (typeof searchModes)[number];

/** A question as the caller put it. */
export interface QueryInput {
  readonly query: string;
  /** Rewordings or translations. */
  readonly alt_queries?: readonly string[];
  readonly mode: Mode;
  readonly limit: number;
  readonly phase?: Phase;
  /** Skips the vector shortlist. */
  readonly exact?: boolean;
}

export interface QueryVariant extends QueryTerms {
  readonly text: string;
  readonly vector: Vector | undefined;
}

/** A question as one snapshot understands it. */
export interface ParsedQuery extends Omit<QueryInput, "query" | "alt_queries"> {
  /** The query itself is first. */
  readonly variants: readonly [QueryVariant, ...QueryVariant[]];
  /** What made the vectors. */
  readonly model: EncoderManifest | undefined;
  readonly timing: Timing | undefined;
}

/** A word in more of the chunks than this, such as `API`, names nothing in particular. */
const rareShare = 0.05;

const textsOf = ({ query, alt_queries = [] }: QueryInput) => uniq([query, ...alt_queries].map(toNfc));

/** The slow half of understanding, which must be done before a snapshot is taken. */
export async function embedQuery({ db, settings }: ReadContext, asked: QueryInput): Promise<Meaning> {
  if (asked.mode === "keyword") return {};
  const { meaningOf } = await import("./embed.ts");
  const meaning = await meaningOf(db, settings, textsOf(asked));
  const { notice } = meaning;
  if (asked.mode === "vector" && (notice?.code === "model_off" || notice?.code === "model_unavailable")) {
    throw new AmsError("MODEL_UNAVAILABLE", notice.message, notice.fix);
  }
  return meaning;
}

export function parseQuery(snapshot: Snapshot, asked: QueryInput, meaning: Meaning): ParsedQuery {
  // Another process may have changed the model since the query was embedded.
  const vectors = meaning.space === readMeta(snapshot.db, "space") ? meaning.vectors : undefined;
  const read = (text: string): QueryVariant => ({ text, ...readQuery(snapshot, text), vector: vectors?.get(text) });
  const { mode, limit, phase, exact } = asked;
  return {
    variants: [read(toNfc(asked.query)), ...uniq([...textsOf(asked).slice(1), ...namesIn(snapshot, asked)]).map(read)],
    model: meaning.model,
    timing: textsOf(asked).reduce<Timing | undefined>((found, text) => found ?? timingOf(snapshot, text), undefined),
    mode,
    limit,
    phase,
    exact,
  };
}

/**
 * `为什么选 Kysely` is about Kysely, though an English note has none of its other words and the model may not
 * know the name. So the rare names in a query of unspaced script are a wording of their own.
 */
function namesIn(snapshot: Snapshot, { query, mode }: QueryInput): string[] {
  const words = splitWords(query);
  if (mode === "vector" || !words.some(({ isUnspaced }) => isUnspaced)) return [];
  const isRare = (word: string) => {
    const frequencies = Array.from(weighTerms(word).keys(), (term) => postingsOf(snapshot, term).chunks.length);
    return Math.min(...frequencies) > 0 && Math.min(...frequencies) <= Math.max(3, rareShare * snapshot.chunkCount);
  };
  const names = words
    .slice(0, 50)
    .filter(({ text, isUnspaced }) => !isUnspaced && /\p{L}{2}.|\p{L}\d{2}/u.test(text) && isRare(text));
  return names.length > 0 ? [names.map(({ text }) => text).join(" ")] : [];
}
