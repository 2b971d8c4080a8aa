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

/** The least that `isRewording` takes. */
const minOverlap = 0.75;
/** In characters. */
const sampleLength = 600;
/** In terms. In a text this long, a changed number or name is an edit to a copy. */
const minDocumentTerms = 60;
const minPassageTerms = 6;

/** Such a page gets its meaning from its name. */
const onlyLinks = /^(?:[\s!*-]*\[\[[^[\]]+\]\])+$/;

class ComparedItem {
  readonly sample: Gist;
  #whole: Gist | undefined;
  #particulars: ReadonlySet<string> | undefined;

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
    this.#whole ??= this.text.length <= sampleLength ? this.sample : extractGist(this.text);
    return this.#whole;
  }

  get particulars(): ReadonlySet<string> {
    this.#particulars ??= extractSpecifics(this.text);
    return this.#particulars;
  }
}

/** Groups of items that say much the same, each with the best to keep first. */
export function findNearDuplicates(readContext: ReadContext, items: readonly ItemRecord[]): ItemRecord[][] {
  // A project's items together, so that in a crowd of copies each meets one that it is seen with.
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
  const meansTheSame = new Set(byMeaning.map(([a, b]) => `${a.item.row} ${b.item.row}`));
  return clusterPairs([...byWords, ...byMeaning], (a, b) =>
    areNearDuplicates(a, b, meansTheSame.has(`${a.item.row} ${b.item.row}`)),
  ).map((cluster) => cluster.sort(compareBestFirst).map(({ item }) => item));
}

function areNearDuplicates(a: ComparedItem, b: ComparedItem, meansTheSame: boolean): boolean {
  if (a.item.details.outcome !== b.item.details.outcome) return false;
  const terms = Math.min(a.gist.terms.size, b.gist.terms.size);
  // "None yet" under two titles is said of two things.
  if (terms < (a.heading === b.heading ? 1 : 2)) return false;
  if (onlyLinks.test(a.text) || onlyLinks.test(b.text)) return false;
  if (a.text !== b.text && !saysTheSame(a, b, terms, meansTheSame)) return false;
  // A passage that is repeated word for word is worth a look, whatever it stands under.
  return !(a.text === b.text && terms >= minPassageTerms ? haveDifferentContexts(a, b) : areParallelTopics(a, b));
}

function saysTheSame(a: ComparedItem, b: ComparedItem, terms: number, meansTheSame: boolean): boolean {
  if (terms >= minDocumentTerms) return measureOverlap(a.gist, b.gist).ofBoth >= 0.9;
  if (!mayAgree(a.gist, b.gist) || hasNetNegation(foldText(a.text)) !== hasNetNegation(foldText(b.text))) return false;
  const lacks = (one: ComparedItem, other: ComparedItem) =>
    [...one.particulars].some((name) => !other.particulars.has(name));
  if (lacks(a, b) && lacks(b, a)) return false;
  const { shared } = measureOverlap(a.gist, b.gist);
  const isOneSwap = [a, b].every(({ gist }) => gist.terms.size === shared.length + 1);
  const seemsTheSame = isOneSwap ? terms >= 15 : meansTheSame || isRewording(a.gist, b.gist);
  return seemsTheSame && !choosesDifferently(extractRuleFeatures(a.text), extractRuleFeatures(b.text));
}

const identifierPattern = /`[^`\n]+`|\b\w+(?:[_./]\w+)+|\b[a-z]+[A-Z\d]\w*|(?<=[a-z,] )[A-Z]\w+/g;

/** What a rewording keeps: names, code, and the choices and settings that it speaks of. */
function extractSpecifics(text: string): Set<string> {
  const lower = foldText(text);
  const choices = lower.match(alternatives.pattern)?.map((word) => alternatives.lookUp.get(word)?.name ?? "") ?? [];
  const names = text.match(identifierPattern)?.map((one) => foldText(one).replaceAll("`", "")) ?? [];
  return new Set(
    [...choices, ...names.filter((one) => !alternatives.lookUp.has(one)), environmentKeyOf(lower)].filter(Boolean),
  );
}

/** Of a long text, the sentences with the lowest hashes. A copy has the same ones, wherever it was edited. */
function sampleSentences(text: string): string {
  if (text.length <= sampleLength) return text;
  const sentences = text.split(/[.!?]\s+|[。！？]\s*|\n\s*\n|\n(?=\s*[-*|])/).map((sentence) => {
    let hash = 0x811c9dc5;
    for (let at = 0; at < sentence.length; at++) {
      const code = sentence.charCodeAt(at);
      if (code > 32) hash = Math.imul(hash ^ code, 0x01000193);
    }
    return { sentence, hash };
  });
  let sample = "";
  for (const { sentence } of sentences.sort((a, b) => a.hash - b.hash)) {
    if (sample.length >= sampleLength) break;
    sample += `${sentence.slice(0, sampleLength / 3)}\n`;
  }
  return sample;
}

/** A file's mtime is no part of it, so that every machine keeps the same one. */
function compareBestFirst(a: ComparedItem, b: ComparedItem): number {
  const merits = ({ item, gist }: ComparedItem) => [
    Number(item.pinned),
    Number(item.project === undefined),
    Number(item.scope === "shared"),
    expiryTimeOf(item),
    gist.terms.size,
  ];
  const [ofA, ofB] = [merits(a), merits(b)];
  const deciding = ofA.findIndex((merit, at) => merit !== ofB[at]);
  if (deciding >= 0) return Math.sign((ofB[deciding] ?? 0) - (ofA[deciding] ?? 0));
  return (
    compareText(b.item.details.verified ?? "", a.item.details.verified ?? "") ||
    compareText(a.item.file, b.item.file) ||
    a.item.line - b.item.line
  );
}
