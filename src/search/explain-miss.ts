import { uniq } from "es-toolkit";
import { plural } from "../platform/strings.ts";
import { functionCharacters } from "../text/analysis/language.ts";
import { analyseWord, foldText, splitWords } from "../text/analysis/terms.ts";
import type { Notice, ReadContext } from "../transactions/read-context.ts";
import { type Filter, refusedBy } from "./filters.ts";
import type { ParsedQuery } from "./query/parse.ts";
import { nearestWords } from "./query/spelling.ts";
import { readQuery } from "./query/terms.ts";
import { bestOf } from "./ranking/threshold.ts";
import { postingsOf } from "./reader/postings.ts";
import type { Snapshot } from "./reader/snapshot.ts";
import { explainEmptyMemory, explainFilters, remedyFor, type WhyEmpty } from "./results/why-empty.ts";
import { type Selection, select } from "./select.ts";

export interface Miss {
  readonly memory: ReadContext;
  readonly snapshot: Snapshot;
  readonly question: ParsedQuery;
  readonly filters: readonly Filter[];
  readonly selection: Selection;
  readonly notices: readonly Notice[];
}

const maxUnknownWords = 6;

/** An agent takes an empty answer to mean that there is no such rule, so it is told exactly what was and was not found. */
export function explainMiss(miss: Miss): WhyEmpty {
  const { memory: readContext, snapshot, question, filters, selection, notices } = miss;
  if (snapshot.itemCount === 0) return explainEmptyMemory(readContext);

  const isFiltered = filters.some(({ refuses }) => !refuses) || refusedBy(snapshot, filters).length > 0;
  const unfiltered = isFiltered ? select(snapshot, question, []) : undefined;
  if (unfiltered?.selected.length) {
    const hits = (unfiltered.relevant.length > 0 ? unfiltered.relevant : unfiltered.selected).map(
      ({ ranked }) => ranked,
    );
    return explainFilters(snapshot, hits, filters, (kept) => select(snapshot, question, kept).selected.length > 0);
  }

  const unknown_words = unknownWordsOf(snapshot, question.variants[0].text);
  const respelt = respell(miss, unknown_words);
  const hasCandidates = selection.weighed.length > 0;
  const best_scores = bestScoresOf(miss);
  const waiting = notices.find(({ code }) => code === "index_busy" || code === "vectors_pending");
  const among = `Nothing among ${plural(snapshot.itemCount, "item")}`;
  const scores = Object.entries(best_scores).map(([kind, score]) => `${score} by ${kind}`);
  const message = [
    hasCandidates
      ? `${among} is close enough. The best scored ${scores.join(" and ")}, where 1 is needed.`
      : `${among} matches.`,
    unknown_words.length > 0 && `No item has: ${unknown_words.map(({ word }) => word).join(", ")}.`,
    waiting?.message,
  ];
  return {
    reason: waiting ? "index_pending" : hasCandidates ? "below_threshold" : "no_match",
    message: message.filter(Boolean).join(" "),
    suggestions: uniq([
      ...(respelt ? [`Search for ${JSON.stringify(respelt)}.`] : []),
      ...notices.map(({ fix }) => fix),
      ...(question.variants.length > 1 || notices.some(({ code }) => code === "query_unreadable")
        ? []
        : ["Add a rewording or a translation with --also."]),
      hasCandidates
        ? "`ams search` without --phase shows the nearest items anyway."
        : "Run `ams recent` to see what this memory holds.",
    ]),
    best_scores,
    ...(unknown_words.length > 0 && { unknown_words }),
  };
}

/** For results that are only the nearest. What matches may be hidden, as a procedure or because it has expired. */
export function explainWeakMatch({ snapshot, question, filters }: Miss): Notice {
  const hider = filters.find(
    (filter) =>
      refusedBy(snapshot, [filter]).length > 0 &&
      select(
        snapshot,
        question,
        filters.filter((other) => other !== filter),
      ).relevant.length > 0,
  );
  const message = "Nothing matches well; these are only the nearest.";
  if (!hider) return { code: "weak_match", message, fix: "Try other words, or add one with --also (alt_queries)." };
  const hidden = hider.name === "expired" ? "An expired item" : "A procedure";
  return { code: "weak_match", message: `${message} ${hidden} does match.`, fix: `Ask again ${remedyFor(hider)}.` };
}

function bestScoresOf({
  question: { variants, mode },
  selection: { weighed },
}: Miss): NonNullable<WhyEmpty["best_scores"]> {
  // Rounded down, so that a miss never reads as 1.
  const shown = (score: number) => Math.floor(100 * score) / 100;
  return {
    ...(variants.some(({ vector }) => vector) && { meaning: shown(bestOf(weighed, "meaningAndWords")) }),
    ...(mode !== "vector" && { keywords: shown(bestOf(weighed, "wordsAlone")) }),
  };
}

function unknownWordsOf(snapshot: Snapshot, query: string): NonNullable<WhyEmpty["unknown_words"]> {
  const isKnown = (term: string) => postingsOf(snapshot, term).chunks.length > 0;
  const isUnknown = (word: string) => {
    const { parts, compounds } = analyseWord(word);
    // A word of an unspaced script is its pairs: each character alone may be in many others.
    const terms = splitWords(word)[0]?.isUnspaced && compounds.length > 0 ? compounds : parts;
    return !terms.every(isKnown) && !Array.from(word).every((character) => functionCharacters.has(character));
  };
  const segmenter = new Intl.Segmenter("zh", { granularity: "word" });
  const words = splitWords(query).flatMap(({ text, isUnspaced }) =>
    isUnspaced ? Array.from(segmenter.segment(text), ({ segment }) => segment) : text,
  );
  return uniq(words.slice(0, 100))
    .filter(isUnknown)
    .slice(0, maxUnknownWords)
    .map((word) => ({ word: Array.from(word).slice(0, 48).join(""), nearest: nearestWords(snapshot, foldText(word)) }));
}

/** The query with its nearest known words, if its keywords alone would then find something. */
function respell(
  { snapshot, question, filters }: Miss,
  unknown: NonNullable<WhyEmpty["unknown_words"]>,
): string | undefined {
  const [{ text: query, vector }] = question.variants;
  if (query.length > 200 || question.mode === "vector") return undefined;
  const text = query.replace(/\p{L}+/gu, (word) => unknown.find((each) => each.word === word)?.nearest[0] ?? word);
  if (text === query) return undefined;
  const { selected } = select(
    snapshot,
    { ...question, variants: [{ text, ...readQuery(snapshot, text), vector }] },
    filters,
  );
  return selected.length > 0 ? text : undefined;
}
