import { sum } from "es-toolkit";
import { isSelfContained, splitSentences } from "../../importing/facts/sentences.ts";
import { areVisibleTogether } from "../../knowledge/active-items.ts";
import { lineAt, readItemChunks, type StoredChunk } from "../../knowledge/item-text.ts";
import { groupBy } from "../../platform/collections.ts";
import type { Database } from "../../platform/sqlite/connection.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { isWholeFile } from "../../text/notes/item-address.ts";
import {
  type ConflictKind,
  findConflict,
  haveSameSubject,
  parseClaim,
  picksKnownAlternative,
  type SentenceClaim,
} from "./claims.ts";
import { hasUnit } from "./quantities.ts";
import { clusterPairs, findPairsByTerms } from "./term-pairs.ts";
import { areParallelTopics } from "./topics.ts";

export interface ItemClaim extends ItemStatement {
  readonly item: ItemRecord;
  readonly claim: SentenceClaim;
  readonly isInShortItem: boolean;
}

interface Contradiction {
  readonly conflict: ConflictKind;
  /** Two claims that conflict, followed by any others that conflict with a claim in the group. */
  readonly sides: readonly [ItemClaim, ItemClaim, ...ItemClaim[]];
}

/** One wording with more different values than this is a table, such as a line for each port. */
const maxVariants = 3;
const minOverlap = 0.8;
/** The stand-in subject of a claim that has none, such as "Use pnpm". */
const anySubject: ReadonlySet<string> = new Set([""]);

/**
 * Finds groups of sentences that contradict each other, by rule. Experiences are left out, because what happened once
 * does not contradict what happened another time.
 */
export function findContradictions(db: Database, items: readonly ItemRecord[]): Contradiction[] {
  const claims = items.flatMap((item) => (item.type === "experience" ? [] : extractItemClaims(db, item)));
  const sampled = [...groupBy(claims, subjectKey).values()].flatMap(sampleByStance);
  const pairs = findPairsByTerms(sampled, {
    termsOf: ({ claim }) => (claim.subject.size > 0 ? claim.subject : anySubject),
    minOverlap,
    mayPair: (a, b) => a.item !== b.item && areVisibleTogether(a.item, b.item),
  }).filter(([a, b]) => haveSameSubject(a.claim, b.claim));

  const firstConflicts = new Map<ItemClaim, Contradiction>();
  const clusters = clusterPairs(pairs, (a, b) => {
    const conflict = findConflict(a.claim, b.claim);
    if (!conflict || !isUnambiguous(a, b) || areParallelTopics(toHeadedText(a), toHeadedText(b))) return false;
    for (const side of [a, b]) if (!firstConflicts.has(side)) firstConflicts.set(side, { conflict, sides: [b, a] });
    return true;
  });
  return clusters.map((cluster) => {
    const { conflict, sides } = firstConflicts.get(cluster[0] as ItemClaim) as Contradiction;
    return { conflict, sides: [...sides, ...cluster.filter((side) => !sides.includes(side))] };
  });
}

function extractItemClaims(db: Database, item: ItemRecord): ItemClaim[] {
  const chunks = readItemChunks(db, item);
  const title = isWholeFile(item) && isRule(item.title) ? [{ text: item.title, line: item.line, headingPath: "" }] : [];
  const isInShortItem = isShortItem(chunks);
  return [...extractAssertions(chunks), ...title].map((statement) => ({
    ...statement,
    item,
    isInShortItem,
    claim: parseClaim(statement.text),
  }));
}

const toHeadedText = ({ item, headingPath, text }: ItemClaim) => ({ heading: `${item.title}\n${headingPath}`, text });
const subjectKey = ({ item, claim }: ItemClaim) => `${item.project}\n${[...claim.subject].sort()}`;
const stanceKey = ({ claim: { subject, ...stance } }: ItemClaim) => JSON.stringify(stance);

/** Keeps a few claims for each stance on a subject, so that many that agree cannot crowd out one that does not. */
function sampleByStance(claims: readonly ItemClaim[]): readonly ItemClaim[] {
  if (claims.length <= maxVariants) return claims;
  const stances = Array.from(groupBy(claims, stanceKey).values(), (group) => group.slice(0, maxVariants));
  const isOpenEnded = ({ claim }: ItemClaim) =>
    claim.amounts.length > 0 || (claim.chosen.length > 0 && !picksKnownAlternative(claim));
  const isTable = stances.filter((group) => group.some(isOpenEnded)).length > maxVariants;
  return stances.flat().filter((claim) => !(isTable && isOpenEnded(claim)));
}

/**
 * Whether both sentences are clear without their context. A sentence in a long document needs more terms, because more
 * of its meaning lies in the surrounding text.
 */
function isUnambiguous(a: ItemClaim, b: ItemClaim): boolean {
  const terms = Math.min(a.claim.subject.size, b.claim.subject.size);
  const inDocuments = [a, b].filter(({ isInShortItem }) => !isInShortItem).length;
  if (picksKnownAlternative(a.claim) && picksKnownAlternative(b.claim)) {
    const areRules = isRule(a.text) && isRule(b.text);
    return terms >= (inDocuments === 2 ? 2 : 0) + (areRules ? 0 : inDocuments || 1);
  }
  const isBinding = ({ text, claim }: ItemClaim) => isRule(text) || claim.amounts.some(hasUnit);
  if (inDocuments === 2) return terms >= 4 && isBinding(a) && isBinding(b);
  if (a.claim.amounts.length > 0 && ![a, b].every((side) => side.isInShortItem || isBinding(side))) return false;
  return terms >= (a.item.title === b.item.title && a.claim.amounts.length > 0 ? 1 : 2);
}

/** A sentence that says how things are or must be. */
interface ItemStatement {
  readonly text: string;
  readonly line: number;
  readonly headingPath: string;
}

/** A longer item counts as a document, in which most sentences depend on their neighbours. */
const maxShortItemChars = 600;
const maxSentenceChars = 300;
const maxStatementsPerItem = 200;

/** Matches a code fence, or captures a paragraph or list entry. `notProse` then drops tables, quotes and tasks. */
const proseBlock =
  /^ *(`{3,}|~{3,})[\s\S]*?(?:^ *\1|(?![\s\S]))|^ {0,3}(?:[-*+] +|\d+[.)] +)?(\S.*(?:\n(?!\s*(?:[-*+] |\d+[.)] |[|>]|```|~~~|$)).*)*)/gm;
const notProse = /^(?:[|><]|\[[ x]\]|!\[|:::|\[[^\]]*\]:)/i;
const rulePattern =
  /^(?:we )?(?:use|prefer|avoid|do not|don['’]t)\b|\b(?:must|never|always|should)\b|必须|禁止|不要|不得|一律|统一|务必|^(?:我们|本项目)?[使采]?用/i;
const ruleWord =
  /\b(?:[Uu]se|[Pp]refer|[Aa]void|[Dd]o not|[Dd]on['’]t|must|[Nn]ever|[Aa]lways|should)\b|必须|禁止|不要|不得|一律|统一|务必/;
const notAsserted =
  /[?？:：]$|\d\d:\d\d:\d\d|\b(?:was|were|had|did|used to|previously|formerly|originally|might|may|could|would|maybe|for example|e\.g)\b|以前|曾经|原来|当时|可能|例如|比如/i;
/** Text under such a heading is not what the note claims to be true. */
const asideHeading =
  /\b(?:alternatives?|options|rejected|context|background|history|examples?|symptoms?|before|pros and cons)\b|备选|背景|示例|现象|历史/i;

const isShortItem = (chunks: readonly StoredChunk[]) => sum(chunks.map(({ text }) => text.length)) <= maxShortItemChars;

const isRule = (sentence: string) => rulePattern.test(sentence);

/** A short item gives all its statements. A longer one gives only its rules and its one-sentence list entries. */
function extractAssertions(chunks: readonly StoredChunk[]): ItemStatement[] {
  const takesAll = isShortItem(chunks);
  const statements: ItemStatement[] = [];
  for (const chunk of chunks.filter(({ headingPath }) => !asideHeading.test(headingPath))) {
    for (const { 0: whole, 2: prose, index } of chunk.text.matchAll(proseBlock)) {
      if (prose === undefined || notProse.test(prose)) continue;
      const isEntry = whole.length > prose.length && prose.length <= maxSentenceChars / 2;
      if (!takesAll && !isEntry && !ruleWord.test(prose)) continue;
      const sentences = splitSentences(prose.replace(/\s*\n\s*/g, " "));
      for (const text of sentences.flatMap((sentence) => sentence.split(/; |；/))) {
        const isWanted = takesAll || (isEntry && sentences.length === 1) || isRule(text);
        if (isWanted && isAsserted(text))
          statements.push({ text, line: lineAt(chunk, index), headingPath: chunk.headingPath });
      }
    }
    if (statements.length >= maxStatementsPerItem) break;
  }
  return statements;
}

function isAsserted(sentence: string): boolean {
  return sentence.length <= maxSentenceChars && !notAsserted.test(sentence) && isSelfContained(sentence);
}
