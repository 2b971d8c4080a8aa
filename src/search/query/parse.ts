import { uniq } from "es-toolkit";
import type { Phase } from "../../config/phases.ts";
import type { Vector } from "../../embedding/vectors.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { AmsError } from "../../platform/errors.ts";
import { selectColumn } from "../../platform/sqlite/connection.ts";
import { splitWords } from "../../text/analysis/terms.ts";
import { toLinkName } from "../../text/markdown/links.ts";
import { toNfc } from "../../text/plain-text.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { termParams } from "../params.ts";
import { countChunksWith } from "../reader/postings.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Correction } from "../schemas.ts";
import { type DateMatch, matchDates } from "./dates.ts";
import type { QueryEmbedding } from "./embed.ts";
import { lookUpTerms, type QueryTerm, weighTerms } from "./terms.ts";

export const searchModes = ["hybrid", "keyword", "vector"] as const;
export type SearchMode = (typeof searchModes)[number];

/** A query as the caller gave it. */
export interface QueryInput {
  readonly query: string;
  /** Rewordings or translations of the query. */
  readonly alt_queries?: readonly string[];
  readonly mode: SearchMode;
  readonly limit: number;
  readonly phase?: Phase;
  /** Skips the vector prefilter and measures every vector. The benchmark checks the prefilter against this. */
  readonly exact?: boolean;
}

/** One wording of a query. */
export interface QueryVariant {
  readonly text: string;
  readonly terms: readonly QueryTerm[];
  readonly corrections: readonly Correction[];
  readonly vector: Vector | undefined;
  /** The items whose title, alias, path or id is exactly this text. */
  readonly namedItems: readonly number[];
}

/** A query whose words and dates have been looked up in one snapshot. */
export interface ParsedQuery
  extends Omit<QueryInput, "query" | "alt_queries">,
    Pick<QueryEmbedding, "model" | "notice"> {
  /** The first variant is the query itself. */
  readonly variants: readonly [QueryVariant, ...QueryVariant[]];
  readonly dateMatch: DateMatch | undefined;
}

const variantTextsOf = ({ query, alt_queries = [] }: QueryInput) => uniq([query, ...alt_queries].map(toNfc));

/** Embeds each variant. This is the slow, asynchronous part of parsing, so it is done before a snapshot is taken. */
export async function embedQuery({ db, settings }: ReadContext, input: QueryInput): Promise<QueryEmbedding> {
  if (input.mode === "keyword") return {};
  const { embedVariants } = await import("./embed.ts");
  const embedding = await embedVariants(db, settings, variantTextsOf(input));
  const { notice } = embedding;
  if (input.mode === "vector" && (notice?.code === "model_off" || notice?.code === "model_unavailable"))
    throw new AmsError("MODEL_UNAVAILABLE", notice.message, notice.fix);
  return embedding;
}

export function parseQuery(snapshot: Snapshot, input: QueryInput, embedding: QueryEmbedding): ParsedQuery {
  const { mode, limit, phase, exact } = input;
  // Another process may have changed the model since the query was embedded.
  const vectors = embedding.space === readMeta(snapshot.db, "space") ? embedding.vectors : undefined;
  const parse = (text: string) => parseVariant(snapshot, text, mode, vectors?.get(text));
  const texts = variantTextsOf(input);
  const otherTexts = uniq([...texts.slice(1), ...extractRareNames(snapshot, input)]);
  return {
    variants: [parse(toNfc(input.query)), ...otherTexts.map(parse)],
    dateMatch: matchDates(snapshot, texts),
    model: embedding.model,
    notice: embedding.notice,
    mode,
    limit,
    phase,
    exact,
  };
}

export function parseVariant(
  snapshot: Snapshot,
  text: string,
  mode: SearchMode,
  vector: Vector | undefined,
): QueryVariant {
  const withName = "SELECT item FROM names WHERE name = ?";
  const namedItems = mode === "vector" ? [] : selectColumn<number>(snapshot.db, withName, toLinkName(text));
  return { text, ...lookUpTerms(snapshot, text), vector, namedItems };
}

const maxWordsToTestAsNames = 50;
/** A name has two letters and something more, as `Kysely` does, or a letter and two digits, as `E44` does. */
const looksLikeName = /\p{L}{2}.|\p{L}\d{2}/u;

/**
 * `为什么选 Kysely` is about Kysely, but an English note has none of its other words, and the model may not know the
 * name. So if a query is in an unspaced script, its rare names become one more variant.
 */
function extractRareNames(snapshot: Snapshot, { query, mode }: QueryInput): string[] {
  const words = splitWords(query);
  if (mode === "vector" || !words.some(({ isUnspaced }) => isUnspaced)) return [];
  const maxFrequency = Math.max(3, termParams.rareNameShare * snapshot.chunkCount);
  function isRare(word: string): boolean {
    const frequency = Math.min(...Array.from(weighTerms(word).keys(), (term) => countChunksWith(snapshot, term)));
    return frequency > 0 && frequency <= maxFrequency;
  }
  const names = words
    .slice(0, maxWordsToTestAsNames)
    .filter(({ text, isUnspaced }) => !isUnspaced && looksLikeName.test(text) && isRare(text));
  return names.length > 0 ? [names.map(({ text }) => text).join(" ")] : [];
}
