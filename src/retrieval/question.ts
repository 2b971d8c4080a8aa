import type { Phase } from "../config/phases.ts";
import type { Manifest } from "../embedding/manifest.ts";
import type { Vector } from "../embedding/vectors.ts";
import { readMeta } from "../indexing/index-file.ts";
import { unique } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { Memory } from "./memory.ts";
import { type QueryTerms, readQuery } from "./query-terms.ts";
import type { Meaning } from "./query-vector.ts";
import type { Snapshot } from "./snapshot.ts";

export const modes = ["hybrid", "keyword", "vector"] as const;
export type Mode = (typeof modes)[number];

/** A question as the caller put it. */
export interface Asked {
  readonly query: string;
  /** Rewordings or translations. */
  readonly alt_queries?: readonly string[];
  readonly mode: Mode;
  readonly limit: number;
  readonly phase?: Phase;
  /** Skips the vector shortlist. */
  readonly exact?: boolean;
}

export interface Wording extends QueryTerms {
  readonly text: string;
  readonly vector: Vector | undefined;
}

/** A question as one snapshot understands it. */
export interface Question extends Omit<Asked, "query" | "alt_queries"> {
  /** The query itself is first. */
  readonly wordings: readonly [Wording, ...Wording[]];
  /** What made the vectors. */
  readonly model: Manifest | undefined;
}

const textsOf = ({ query, alt_queries = [] }: Asked) => unique([query, ...alt_queries]);

/** The slow half of understanding, which must be done before a snapshot is taken. */
export async function embedQuestion({ db, settings }: Memory, asked: Asked): Promise<Meaning> {
  if (asked.mode === "keyword") return {};
  const { meaningOf } = await import("./query-vector.ts");
  const meaning = await meaningOf(db, settings, textsOf(asked));
  const { notice } = meaning;
  if (asked.mode === "vector" && (notice?.code === "model_off" || notice?.code === "model_unavailable")) {
    throw new AmsError("MODEL_UNAVAILABLE", notice.message, notice.fix);
  }
  return meaning;
}

export function readQuestion(snapshot: Snapshot, asked: Asked, meaning: Meaning): Question {
  // Another process may have changed the model since the query was embedded.
  const vectors = meaning.space === readMeta(snapshot.db, "space") ? meaning.vectors : undefined;
  const read = (text: string): Wording => ({ text, ...readQuery(snapshot, text), vector: vectors?.get(text) });
  const { mode, limit, phase, exact } = asked;
  return {
    wordings: [read(asked.query), ...textsOf(asked).slice(1).map(read)],
    model: meaning.model,
    mode,
    limit,
    phase,
    exact,
  };
}
