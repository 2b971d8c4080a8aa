/**
 * Something that a person stated in a chat, a document or a commit, which may be worth proposing as Knowledge. It is
 * stored as JSON.
 */
export interface ExtractedFact {
  /** A chat gives only the first three kinds. */
  readonly kind: "rule" | "correction" | "decision" | "pitfall" | "overview" | "procedure";
  /** The person's own words, redacted. */
  readonly quote: string;
  /** The id of the item, file or commit that the fact came from. */
  readonly source: string;
  /** The path of that source, for a reviewer to look at. */
  readonly path: string;
  readonly at?: string;
  readonly agent?: string;
  /** A project's id. */
  readonly project?: string;
  /** The import that found the fact. It is absent for a chat. */
  readonly origin?: "document" | "bootstrap";
  /** The fact's priority for a place in the review queue. A statement in one chat has 1. */
  readonly weight?: number;
  /** A heading, for a quote that says too little without one. */
  readonly title?: string;
}

/** A fact before its source is attached. Its weight is from 0 to 1. */
export type WeightedFact = Pick<ExtractedFact, "kind" | "quote" | "title"> & { readonly weight: number };
