// An agent takes an empty response to mean that there is no such rule, so the response says exactly what was and was
// not found. Before it suggests dropping a filter or respelling a word, it tries that search.

import { uniq, without } from "es-toolkit";
import { selectColumn } from "../../platform/sqlite/connection.ts";
import { plural } from "../../platform/strings.ts";
import { listOtherUsers } from "../../store/walk.ts";
import { functionCharacters } from "../../text/analysis/language.ts";
import { analyseWord, foldText, splitWords } from "../../text/analysis/terms.ts";
import { type Notice, notesFolderOf, type ReadContext } from "../../transactions/read-context.ts";
import { allowsChunk, buildFilterMask, type Filter, listExcludedItems } from "../filters.ts";
import { type ParsedQuery, parseVariant } from "../query/parse.ts";
import { findNearestWords } from "../query/spelling.ts";
import { applyThreshold, bestEvidence, type Ranking } from "../ranking/threshold.ts";
import { countChunksWith } from "../reader/postings.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import { rankItems } from "../retrievers/registry.ts";
import type { WhyEmpty } from "../schemas.ts";
import type { Hit } from "../types.ts";

/** A search that has passed the threshold stage, while its snapshot is still open. */
export interface RankedSearch {
  readonly readContext: ReadContext;
  readonly snapshot: Snapshot;
  readonly query: ParsedQuery;
  readonly filters: readonly Filter[];
  readonly ranking: Ranking;
}

type UnknownWord = NonNullable<WhyEmpty["unknown_words"]>[number];

function trySearch(snapshot: Snapshot, query: ParsedQuery, filters: readonly Filter[]): Ranking {
  const mask = buildFilterMask(snapshot, filters);
  return applyThreshold(snapshot, rankItems(snapshot, query, mask), { query, mask });
}

export function explainEmptySearch(search: RankedSearch, notices: readonly Notice[]): WhyEmpty {
  const { readContext, snapshot, query, filters } = search;
  if (snapshot.itemCount === 0) return explainEmptyMemory(readContext);

  const isFiltered = filters.some(({ excludes }) => !excludes) || listExcludedItems(snapshot, filters).length > 0;
  const unfiltered = isFiltered ? trySearch(snapshot, query, []) : undefined;
  if (!unfiltered?.selected.length) return explainNoMatch(search, notices);

  const hiddenHits = unfiltered.relevant.length > 0 ? unfiltered.relevant : unfiltered.selected;
  const findsAny = (fewer: readonly Filter[]) => trySearch(snapshot, query, fewer).selected.length > 0;
  return explainFilters(snapshot, hiddenHits, filters, findsAny);
}

export function explainEmptyMemory(readContext: ReadContext): WhyEmpty {
  const { scope, notices } = readContext;
  const busy = notices.find(({ code }) => code === "index_busy");
  if (busy)
    return { reason: "index_pending", message: `Nothing is indexed so far. ${busy.message}`, suggestions: [busy.fix] };

  const suggestions = [
    `Save Markdown notes in ${notesFolderOf(readContext)}, or run \`ams write PATH --body TEXT\`.`,
    "Or use a folder of notes: `ams repo add NAME DIR`, then `ams repo use NAME`.",
  ];
  const otherUsers = listOtherUsers(scope);
  if (otherUsers.length > 0)
    suggestions.unshift(
      `You are ${scope.user}, and this repository has folders for ${otherUsers.join(", ")}. If one is yours, run \`ams user use NAME\`.`,
    );
  return { reason: "empty_memory", message: "This memory has no notes yet.", suggestions };
}

/** Explains which filters hid `hits`. `findsAny` says whether the request would have results with fewer filters. */
export function explainFilters(
  snapshot: Snapshot,
  hits: readonly Hit[],
  filters: readonly Filter[],
  findsAny: (fewer: readonly Filter[]) => boolean,
): WhyEmpty {
  // Nobody asked for a default filter, so one is mentioned only if it hid something.
  const effects = filters
    .map((filter) => ({ filter, removed: countRemoved(snapshot, hits, filter) }))
    .filter(({ filter, removed }) => !filter.excludes || removed > 0);
  const mentioned = effects.map(({ filter }) => filter);
  const culprits = mentioned.filter((filter) => findsAny(without(filters, filter)));
  const remedies = culprits.length > 0 ? culprits.map(describeRemedy) : [mentioned.map(describeRemedy).join(" and ")];
  const details = {
    suggestions: remedies.map((remedy) => `Ask again ${remedy}.`),
    filters: effects.map(({ filter, removed }) => ({ filter: filter.name, value: filter.value, removed })),
  };

  const wouldMatch = `${plural(hits.length, "item")} would match`;
  if (culprits.some(({ name }) => name === "project"))
    return { reason: "other_projects", message: `${wouldMatch}, but only in other projects.`, ...details };

  const causes = effects
    .filter(({ filter, removed }) => filter.name !== "project" || removed > 0 || effects.length === 1)
    .map(({ filter, removed }) => describeEffect(filter, removed));
  const message = `${wouldMatch}, but ${causes.join(", ")}.${suggestTypes(snapshot, mentioned)}`;
  return { reason: "filtered_out", message, ...details };
}

function countRemoved(snapshot: Snapshot, hits: readonly Hit[], filter: Filter): number {
  const mask = buildFilterMask(snapshot, [filter]);
  return hits.filter(({ item, chunk = 0 }) => !allowsChunk(mask, item, chunk)).length;
}

function describeEffect({ name, value }: Filter, removed: number): string {
  if (name === "expired" || name === "retired") return `${removed} ${name}`;
  if (name === "procedure") return `procedures (${removed}) are given only on request`;
  if (name === "wrong") return `${removed} rated wrong and not verified since`;
  return `${name} ${value} removed ${removed}`;
}

/** Returns the words that follow "Ask again". */
function describeRemedy({ name, value, excludes }: Filter): string {
  if (name === "wrong") return "with `ams search`, which marks what was rated wrong";
  if (name === "retired") return "in other words: a retired note no longer holds";
  if (excludes) return `with --include-${name}`;
  return name === "project" ? "with --all-projects" : `without --${name} ${value}`;
}

/** Returns a sentence that lists the commonest types, if a filter asks for a type that is not among them. */
function suggestTypes({ db }: Snapshot, filters: readonly Filter[]): string {
  const types = selectColumn<string>(db, "SELECT type FROM items GROUP BY type ORDER BY count(*) DESC, type LIMIT 12");
  const asksForRareType = filters.some(
    ({ name, parameters }) => name === "type" && !types.includes(parameters[0] ?? ""),
  );
  return asksForRareType ? ` The commonest types here: ${types.join(", ")}.` : "";
}

/** Explains a search that would be empty even without its filters. */
function explainNoMatch(search: RankedSearch, notices: readonly Notice[]): WhyEmpty {
  const { snapshot, query, ranking } = search;
  const unknownWords = findUnknownWords(snapshot, query.variants[0].text);
  const bestScores = measureBestScores(search);
  const hasHits = ranking.all.length > 0;
  const pending = notices.find(({ code }) => code === "index_busy" || code === "vectors_pending");

  const nothing = `Nothing among ${plural(snapshot.itemCount, "item")}`;
  const scores = Object.entries(bestScores).map(([kind, score]) => `${score} by ${kind}`);
  const sentences = [
    hasHits
      ? `${nothing} is close enough. The best scored ${scores.join(" and ")}, where 1 is needed.`
      : `${nothing} matches.`,
    unknownWords.length > 0 && `No item has: ${unknownWords.map(({ word }) => word).join(", ")}.`,
    pending?.message,
  ];

  const respelling = tryRespelling(search, unknownWords);
  const suggestions = respelling ? [`Search for ${JSON.stringify(respelling)}.`] : [];
  suggestions.push(...notices.map(({ fix }) => fix));
  // The notice about an unreadable query already suggests a translation.
  if (query.variants.length === 1 && !notices.some(({ code }) => code === "query_unreadable"))
    suggestions.push("Add a rewording or a translation with --also.");
  suggestions.push(
    hasHits
      ? "`ams search` without --phase shows the nearest items anyway."
      : "Run `ams recent` to see what this memory holds.",
  );

  const reasonIfIndexed = hasHits ? "below_threshold" : "no_match";
  return {
    reason: pending ? "index_pending" : reasonIfIndexed,
    message: sentences.filter(Boolean).join(" "),
    suggestions: uniq(suggestions),
    best_scores: bestScores,
    ...(unknownWords.length > 0 && { unknown_words: unknownWords }),
  };
}

function measureBestScores({ query, ranking }: RankedSearch): NonNullable<WhyEmpty["best_scores"]> {
  // Scores are rounded down, so that a near miss never reads as 1.
  const roundDown = (score: number) => Math.floor(100 * score) / 100;
  const usedVectors = query.variants.some(({ vector }) => vector);
  return {
    ...(usedVectors && { meaning: roundDown(bestEvidence(ranking.all, "meaningAndWords")) }),
    ...(query.mode !== "vector" && { keywords: roundDown(bestEvidence(ranking.all, "wordsAlone")) }),
  };
}

const maxWordsToCheck = 100;
const maxUnknownWords = 6;
const maxShownWordLength = 48;
const maxRespelledQueryLength = 200;

function findUnknownWords(snapshot: Snapshot, query: string): UnknownWord[] {
  const segmenter = new Intl.Segmenter("zh", { granularity: "word" });
  const words = splitWords(query).flatMap(({ text, isUnspaced }) =>
    isUnspaced ? Array.from(segmenter.segment(text), ({ segment }) => segment) : text,
  );
  return uniq(words.slice(0, maxWordsToCheck))
    .filter((word) => isUnknownWord(snapshot, word))
    .slice(0, maxUnknownWords)
    .map((word) => ({
      word: Array.from(word).slice(0, maxShownWordLength).join(""),
      nearest: findNearestWords(snapshot, foldText(word)),
    }));
}

function isUnknownWord(snapshot: Snapshot, word: string): boolean {
  if (Array.from(word).every((character) => functionCharacters.has(character))) return false;
  const { parts, compounds } = analyseWord(word);
  // A word of an unspaced script is judged by its character pairs, because each single character is in many other
  // words.
  const terms = splitWords(word)[0]?.isUnspaced && compounds.length > 0 ? compounds : parts;
  return terms.some((term) => countChunksWith(snapshot, term) === 0);
}

/** Returns the query with each unknown word replaced by its nearest known word, if that search would find something. */
function tryRespelling(
  { snapshot, query, filters }: RankedSearch,
  unknownWords: readonly UnknownWord[],
): string | undefined {
  const [{ text, vector }] = query.variants;
  if (text.length > maxRespelledQueryLength || query.mode === "vector") return undefined;
  const respell = (word: string) => unknownWords.find((unknown) => unknown.word === word)?.nearest[0] ?? word;
  const respelling = text.replace(/\p{L}+/gu, respell);
  if (respelling === text) return undefined;
  // The model cannot run inside a snapshot, so the trial keeps the original query's vector.
  const variant = parseVariant(snapshot, respelling, query.mode, vector);
  return trySearch(snapshot, { ...query, variants: [variant] }, filters).selected.length > 0 ? respelling : undefined;
}

/** Warns that no result is relevant, and says so if a default filter hides an item that is. */
export function explainWeakMatch({ snapshot, query, filters }: RankedSearch): Notice {
  const hidesRelevantItem = (filter: Filter) =>
    listExcludedItems(snapshot, [filter]).length > 0 &&
    trySearch(snapshot, query, without(filters, filter)).relevant.length > 0;
  const culprit = filters.find(hidesRelevantItem);
  const message = "Nothing matches well; these are only the nearest.";
  if (!culprit) return { code: "weak_match", message, fix: "Try other words, or add one with --also (alt_queries)." };
  const hidden = culprit.name === "expired" ? "An expired item" : "A procedure";
  return {
    code: "weak_match",
    message: `${message} ${hidden} does match.`,
    fix: `Ask again ${describeRemedy(culprit)}.`,
  };
}
