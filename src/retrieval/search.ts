import { readMeta } from "../indexing/index-file.ts";
import { AmsError } from "../platform/errors.ts";
import { findCandidates, type Mode } from "./candidates.ts";
import { type Diagnostics, diagnose } from "./diagnostics.ts";
import { admit, conditionsOf, type Filters } from "./filters.ts";
import { type Memory, notesFolderOf } from "./memory.ts";
import type { Notice } from "./notices.ts";
import { type Correction, readQuery } from "./query-terms.ts";
import type { Meaning } from "./query-vector.ts";
import { type Result, toResult } from "./results.ts";
import { withSnapshot } from "./snapshot.ts";
import { explainEmpty, type WhyEmpty } from "./why-empty.ts";

export interface SearchRequest extends Filters {
  readonly query: string;
  readonly limit: number;
  readonly mode: Mode;
  readonly explain?: boolean;
  /** Skips the vector shortlist. */
  readonly exact?: boolean;
}

export interface Answer {
  results: Result[];
  why_empty?: WhyEmpty;
  notices?: Notice[];
}

export interface SearchAnswer extends Answer {
  corrections?: Correction[];
  diagnostics?: Diagnostics;
}

export async function search(memory: Memory, request: SearchRequest): Promise<SearchAnswer> {
  const conditions = conditionsOf(request);
  const meaning = await understand(memory, request);
  const notices = [...memory.notices, ...(meaning.notice ? [meaning.notice] : [])];

  return withSnapshot(memory.db, (snapshot) => {
    const { query: text, mode, limit, exact } = request;
    const { terms, corrections } = readQuery(snapshot, text);
    // Another process may have changed the model since the query was embedded.
    const vector = meaning.space === readMeta(memory.db, "space") ? meaning.vector : undefined;
    const question = { text, terms, vector, mode, limit, exact };
    const { streams, ranked } = findCandidates(snapshot, question, admit(snapshot, conditions));

    const weights = new Map(terms.map(({ term, importance }) => [term, importance]));
    const shown = ranked.slice(0, limit).map((hit) => ({ ranked: hit, result: toResult(snapshot, hit, weights) }));
    const answer: SearchAnswer = { results: shown.map(({ result }) => result) };
    if (shown.length === 0) {
      const unfiltered =
        conditions.length > 0 ? findCandidates(snapshot, question, admit(snapshot, [])).ranked.length : 0;
      answer.why_empty = explainEmpty({
        folder: notesFolderOf(memory),
        itemCount: snapshot.itemCount,
        unfiltered,
        notices,
      });
    }
    if (corrections.length > 0 && mode !== "vector") answer.corrections = [...corrections];
    if (notices.length > 0) answer.notices = notices;
    if (request.explain) answer.diagnostics = diagnose(terms, streams, shown);
    return answer;
  });
}

async function understand({ db, settings }: Memory, { query, mode }: SearchRequest): Promise<Meaning> {
  if (mode === "keyword") return {};
  const { meaningOf } = await import("./query-vector.ts");
  const meaning = await meaningOf(db, settings, query);
  const { notice } = meaning;
  if (mode === "vector" && (notice?.code === "model_off" || notice?.code === "model_unavailable")) {
    throw new AmsError("MODEL_UNAVAILABLE", notice.message, notice.fix);
  }
  return meaning;
}
