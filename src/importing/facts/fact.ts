/** A rule, a correction or a decision that a person stated, which may be worth proposing. */
export interface ExtractedFact {
  /** A chat gives only the first three. */
  readonly kind: "rule" | "correction" | "decision" | "pitfall" | "overview" | "procedure";
  /** The person's own words, redacted. */
  readonly quote: string;
  /** The id of the item that it came from. */
  readonly source: string;
  /** That item's path, or a project file's, for a reviewer to look at. */
  readonly path: string;
  readonly at?: string;
  readonly agent?: string;
  /** A project's id. */
  readonly project?: string;
  /** What found it, if it was not in a chat. */
  readonly origin?: "document" | "bootstrap";
  /** Its claim to a place in the queue. What one chat said has 1. */
  readonly weight?: number;
  /** A heading, for a quote that says too little without one. */
  readonly title?: string;
}
