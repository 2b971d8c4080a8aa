import { areVisibleTogether, expiryTimeOf } from "../../knowledge/active-items.ts";
import { readItemBody } from "../../knowledge/item-text.ts";
import { compareText } from "../../platform/collections.ts";
import {
  alternatives,
  choosesDifferently,
  environmentKeyOf,
  extractRuleFeatures,
} from "../../review/similarity/rule-features.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { extractGist, type Gist, isRewording, mayAgree, measureOverlap } from "../../text/analysis/rewording.ts";
import { foldText } from "../../text/analysis/terms.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { hasNetNegation } from "./claims.ts";
import { clusterPairs, findPairsByTerms } from "./term-pairs.ts";
import { areParallelTopics, haveDifferentContexts } from "./topics.ts";
import { findPairsByVector } from "./vector-pairs.ts";

// Finds near-duplicates among all stored items, for `ams lint` and `ams dedup`. Review compares a single candidate with
// Knowledge, and search hides repeated hits; each has its own thresholds.

/** This is the lowest overlap that `isRewording` accepts. */
const minOverlap = 0.75;
/** A longer text is paired by a sample of its sentences. */
const sampleChars = 600;
/** In a text with this many terms, a changed number or name is only an edit to a copy. */
const minDocumentTerms = 60;
const minPassageTerms = 6;

/** A note that holds only links gets its meaning from its name. */
const onlyLinks = /^(?:[\s!*-]*\[\[[^[\]]+\]\])+$/;

/** An item with its features, of which the costly ones are computed on first use. */
class ComparedItem {
  readonly sample: Gist;
  #gist: Gist | undefined;
  #specifics: ReadonlySet<string> | undefined;

  constructor(
    readonly item: ItemRecord,
    readonly text: string,
  ) {
    this.sample = extractGist(sampleSentences(text));
  }

  get heading(): string {
    return this.item.title;
  }

  get gist(): Gist {
    this.#gist ??= this.text.length <= sampleChars ? this.sample : extractGist(this.text);
    return this.#gist;
  }

  get specifics(): ReadonlySet<string> {
    this.#specifics ??= extractSpecifics(this.text);
    return this.#specifics;
  }
}

/** Returns groups of items that say much the same. Each group starts with the best item to keep. */
export function findNearDuplicates(readContext: ReadContext, items: readonly ItemRecord[]): ItemRecord[][] {
  // Sorting by project ensures that, among very many copies, each is compared with one from its own project.
  const byProject = items.toSorted((a, b) => compareText(a.project ?? "", b.project ?? ""));
  const entries = new Map(
    byProject.map((item) => [item.row, new ComparedItem(item, readItemBody(readContext.db, item))]),
  );
  const byWords = findPairsByTerms([...entries.values()], {
    termsOf: ({ sample }) => sample.terms,
    minOverlap,
    mayPair: (a, b) => areVisibleTogether(a.item, b.item),
  });
  const byMeaning = findPairsByVector(readContext, byProject).map(
    ([a, b]) => [entries.get(a.row) as ComparedItem, entries.get(b.row) as ComparedItem] as const,
  );
  const pairKey = (a: ComparedItem, b: ComparedItem) => `${a.item.row} ${b.item.row}`;
  const closeInMeaning = new Set(byMeaning.map(([a, b]) => pairKey(a, b)));
  const clusters = clusterPairs([...byWords, ...byMeaning], (a, b) =>
    areNearDuplicates(a, b, closeInMeaning.has(pairKey(a, b))),
  );
  return clusters.map((cluster) => cluster.sort(compareBestFirst).map(({ item }) => item));
}

function areNearDuplicates(a: ComparedItem, b: ComparedItem, meansTheSame: boolean): boolean {
  if (a.item.details.outcome !== b.item.details.outcome) return false;
  const terms = Math.min(a.gist.terms.size, b.gist.terms.size);
  // "None yet" under two different titles is about two different things.
  if (terms < (a.heading === b.heading ? 1 : 2)) return false;
  if (onlyLinks.test(a.text) || onlyLinks.test(b.text)) return false;
  if (a.text !== b.text && !saysTheSame(a, b, terms, meansTheSame)) return false;
  // A passage that is repeated word for word is reported even under parallel headings.
  const isVerbatim = a.text === b.text && terms >= minPassageTerms;
  return isVerbatim ? !haveDifferentContexts(a, b) : !areParallelTopics(a, b);
}

function saysTheSame(a: ComparedItem, b: ComparedItem, terms: number, meansTheSame: boolean): boolean {
  if (terms >= minDocumentTerms) return measureOverlap(a.gist, b.gist).ofBoth >= 0.9;
  if (!mayAgree(a.gist, b.gist) || hasNetNegation(foldText(a.text)) !== hasNetNegation(foldText(b.text))) return false;
  const lacks = (entry: ComparedItem, other: ComparedItem) =>
    [...entry.specifics].some((name) => !other.specifics.has(name));
  if (lacks(a, b) && lacks(b, a)) return false;
  const { shared } = measureOverlap(a.gist, b.gist);
  const isOneSwap = [a, b].every(({ gist }) => gist.terms.size === shared.length + 1);
  const seemsTheSame = isOneSwap ? terms >= 15 : meansTheSame || isRewording(a.gist, b.gist);
  return seemsTheSame && !choosesDifferently(extractRuleFeatures(a.text), extractRuleFeatures(b.text));
}

const identifierPattern = /`[^`\n]+`|\b\w+(?:[_./]\w+)+|\b[a-z]+[A-Z\d]\w*|(?<=[a-z,] )[A-Z]\w+/g;

/** Returns what a rewording must keep: names, code, and the options and environments that the text mentions. */
function extractSpecifics(text: string): Set<string> {
  const lower = foldText(text);
  const choices = lower.match(alternatives.pattern)?.map((word) => alternatives.lookUp.get(word)?.name ?? "") ?? [];
  const names = text.match(identifierPattern)?.map((name) => foldText(name).replaceAll("`", "")) ?? [];
  return new Set(
    [...choices, ...names.filter((name) => !alternatives.lookUp.has(name)), environmentKeyOf(lower)].filter(Boolean),
  );
}

/**
 * Samples the sentences with the lowest FNV-1a hashes, as MinHash does, so an edited copy gets nearly the same ones.
 */
function sampleSentences(text: string): string {
  if (text.length <= sampleChars) return text;
  const sentences = text.split(/[.!?]\s+|[。！？]\s*|\n\s*\n|\n(?=\s*[-*|])/).map((sentence) => {
    let hash = 0x811c9dc5;
    for (let position = 0; position < sentence.length; position++) {
      const code = sentence.charCodeAt(position);
      if (code > 32) hash = Math.imul(hash ^ code, 0x01000193);
    }
    return { sentence, hash };
  });
  let sample = "";
  for (const { sentence } of sentences.sort((a, b) => a.hash - b.hash)) {
    if (sample.length >= sampleChars) break;
    sample += `${sentence.slice(0, sampleChars / 3)}\n`;
  }
  return sample;
}

/** The order ignores file times, so that every machine keeps the same item. */
function compareBestFirst(a: ComparedItem, b: ComparedItem): number {
  const merits = ({ item, gist }: ComparedItem) => [
    Number(item.pinned),
    Number(item.project === undefined),
    Number(item.scope === "shared"),
    expiryTimeOf(item),
    gist.terms.size,
  ];
  const ofA = merits(a);
  const ofB = merits(b);
  const deciding = ofA.findIndex((merit, position) => merit !== ofB[position]);
  if (deciding >= 0) return Math.sign((ofB[deciding] ?? 0) - (ofA[deciding] ?? 0));
  return (
    compareText(b.item.details.verified ?? "", a.item.details.verified ?? "") ||
    compareText(a.item.file, b.item.file) ||
    a.item.line - b.item.line
  );
}
