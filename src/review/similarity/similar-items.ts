import { uniqBy } from "es-toolkit";
import { listProjects } from "../../config/projects/projects.ts";
import type { Scope } from "../../config/scope.ts";
import { compareText } from "../../platform/collections.ts";
import { inProject, type SqlCondition } from "../../search/filters.ts";
import type { Candidate } from "../../store/proposals/candidate.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { relations, type SimilarItem } from "../schemas.ts";
import { findNeighboursByMeaning, findNeighboursByWords, type Neighbour } from "./neighbours.ts";
import type { TextComparer, TextSimilarity } from "./text-comparer.ts";

const maxShown = 3;

/**
 * Finds the items that a candidate resembles most. `words` is quick enough for every write; `meaning` also runs the
 * model.
 */
export async function findSimilarItems(
  candidate: Pick<Candidate, "content" | "project"> & Partial<Candidate>,
  readContext: ReadContext,
  comparer: TextComparer,
  by: "words" | "meaning",
): Promise<SimilarItem[]> {
  const { content } = candidate;
  const conditions = projectConditionsFor(candidate, readContext.scope);
  const embedded = by === "meaning" ? await comparer.embed(content) : undefined;
  const neighbours = [
    ...findNeighboursByWords(readContext.db, content, conditions),
    ...(embedded ? await findNeighboursByMeaning(readContext.db, embedded.vector, embedded.space, conditions) : []),
  ];

  const items: SimilarItem[] = [];
  // The candidate's own item is in the index if an earlier approval was interrupted.
  const isOwn = ({ id, path, isFile }: Neighbour) =>
    id === candidate.id ||
    id === candidate.moves?.id ||
    (candidate.rewrites && isFile && path === candidate.target_path);
  for (const neighbour of neighbours.filter((other) => !isOwn(other))) {
    const part = findClosestPart(content, neighbour, comparer);
    const { relation, score } = embedded ? await comparer.byMeaning(content, part.text) : part;
    const { id, path, title } = neighbour;
    if (relation)
      items.push({
        id,
        path,
        title,
        snippet: makeSnippet(part.text, new Map(), 200),
        partial: neighbour.isFile && (neighbour.hasMore || neighbour.text.length > part.text.length + 10),
        relation,
        score: Number(score.toFixed(2)),
      });
  }
  const urgency = ({ relation }: SimilarItem) => relations.indexOf(relation);
  items.sort((a, b) => urgency(a) - urgency(b) || b.score - a.score || compareText(a.id, b.id));
  return uniqBy(items, ({ id }) => id).slice(0, maxShown);
}

/** A rule is often one sentence of a long note. Only the likeliest few are compared in full. */
function findClosestPart(
  content: string,
  { text }: Neighbour,
  comparer: TextComparer,
): TextSimilarity & { text: string } {
  const prefixes = Array.from(comparer.gistOf(content).terms, (term) => term.slice(0, 4).replace(/y$/, ""));
  const sentences = text
    .split(/(?<=[.!?])\s+|(?<=[。！？；])|\n\s*(?:\n|[-*+] |\d+\. )/)
    .map((part) => part.replace(/^[-*+] /, "").trim())
    .map((part) => ({ part, matches: prefixes.filter((start) => part.toLowerCase().includes(start)).length }))
    .filter(({ matches }) => matches >= prefixes.length / 5)
    .sort((a, b) => b.matches - a.matches || a.part.length - b.part.length);
  const likeliest = [
    ...(text.length <= 3 * content.length ? [text] : []),
    ...sentences.slice(0, 2).map(({ part }) => part),
  ];
  return likeliest
    .map((part) => ({ text: part, ...comparer.byWords(content, part) }))
    .reduce((best, part) => (part.score > best.score ? part : best), { text, relation: undefined, score: 0 });
}

/** Filters to the candidate's project, which may differ from the project that the reviewer is in. */
export function projectConditionsFor(
  { project: id }: Pick<Candidate, "project">,
  { project, repository }: Scope,
): SqlCondition[] {
  if (id === undefined) return [];
  const candidateProject = project?.keys.includes(id)
    ? project
    : listProjects(repository.root).find(({ keys }) => keys.includes(id));
  return [inProject(candidateProject ?? { name: id, keys: [id] })];
}
