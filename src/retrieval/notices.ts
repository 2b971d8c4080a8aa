export const noticeCodes = [
  "model_unavailable",
  "model_off",
  "query_unreadable",
  "vectors_pending",
  "index_busy",
  "not_reranked",
  "weak_match",
  "read_only",
  "procedure_omitted",
] as const;

/** Something that the answer had to do without. */
export interface Notice {
  code: (typeof noticeCodes)[number];
  message: string;
  fix: string;
}
