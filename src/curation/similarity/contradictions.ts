import { sum } from "es-toolkit";
import { isSelfContained, splitSentences } from "../../importing/facts/sentences.ts";
import { areVisibleTogether } from "../../knowledge/active-items.ts";
import { lineAt, readItemChunks, type StoredChunk } from "../../knowledge/item-text.ts";
import { groupBy } from "../../platform/collections.ts";
import type { Database } from "../../platform/sqlite/connection.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { isWholeFile } from "../../text/notes/item-address.ts";
import {
  type Claim,
  type ConflictKind,
  findConflict,
  haveSameSubject,
  parseClaim,
  picksKnownAlternative,
} from "./claims.ts";
import { hasUnit } from "./quantities.ts";
import { clusterPairs, findPairsByTerms } from "./term-pairs.ts";
import { areParallelTopics } from "./topics.ts";

export interface ItemClaim extends Statement {
  readonly item: ItemRecord;
  readonly claim: Claim;
  readonly isInBrief: boolean;
}

export interface Contradiction {
  readonly clash: ConflictKind;
  /** Two that clash, and then the others on the same subject that clash with any of these. */
  readonly sides: readonly [ItemClaim, ItemClaim, ...ItemClaim[]];
}

/** More different values than this in one wording are a table, such as a line for each port. */
const maxVariants = 3;
const minOverlap = 0.8;
/** For a claim with no subject, such as "Use pnpm". */
const anySubject: ReadonlySet<string> = new Set([""]);

/** What happened once does not contradict what happened another time. */
export function findContradictions(db: Database, items: readonly ItemRecord[]): Contradiction[] {
  const claims = items.flatMap((item) => (item.type === "experience" ? [] : extractClaims(db, item)));
  const sampled = [...groupBy(claims, subjectKey).values()].flatMap(sampleByStance);
  const pairs = findPairsByTerms(sampled, {
    termsOf: ({ claim }) => (claim.subject.size > 0 ? claim.subject : anySubject),
    minOverlap,
    mayPair: (a, b) => a.item !== b.item && areVisibleTogether(a.item, b.item),
  }).filter(([a, b]) => haveSameSubject(a.claim, b.claim));

  const firstClashes = new Map<ItemClaim, Contradiction>();
  const clusters = clusterPairs(pairs, (a, b) => {
    const clash = findConflict(a.claim, b.claim);
    if (!clash || !isUnambiguous(a, b) || areParallelTopics(toHeadedText(a), toHeadedText(b))) return false;
    for (const side of [a, b]) if (!firstClashes.has(side)) firstClashes.set(side, { clash, sides: [b, a] });
    return true;
  });
  return clusters.map((cluster) => {
    const { clash, sides } = firstClashes.get(cluster[0] as ItemClaim) as Contradiction;
    return { clash, sides: [...sides, ...cluster.filter((one) => !sides.includes(one))] };
  });
}

function extractClaims(db: Database, item: ItemRecord): ItemClaim[] {
  const passages = readItemChunks(db, item);
  const title = isWholeFile(item) && isRule(item.title) ? [{ text: item.title, line: item.line, trail: "" }] : [];
  const isInBrief = isShortItem(passages);
  return [...extractStatements(passages), ...title].map((one) => ({
    ...one,
    item,
    isInBrief,
    claim: parseClaim(one.text),
  }));
}

const toHeadedText = ({ item, trail, text }: ItemClaim) => ({ heading: `${item.title}\n${trail}`, text });
const subjectKey = ({ item, claim }: ItemClaim) => `${item.project}\n${[...claim.subject].sort()}`;
const stanceKey = ({ claim: { subject, ...stance } }: ItemClaim) => JSON.stringify(stance);

/** Of the claims on one subject, a few for each stance, so that many which agree cannot crowd out one that does not. */
function sampleByStance(claims: readonly ItemClaim[]): readonly ItemClaim[] {
  if (claims.length <= maxVariants) return claims;
  const stances = Array.from(groupBy(claims, stanceKey).values(), (same) => same.slice(0, maxVariants));
  const isOpenEnded = ({ claim }: ItemClaim) =>
    claim.amounts.length > 0 || (claim.chosen.length > 0 && !picksKnownAlternative(claim));
  const isTable = stances.filter((same) => same.some(isOpenEnded)).length > maxVariants;
  return stances.flat().filter((one) => !(isTable && isOpenEnded(one)));
}

/** The fewer words a sentence has, and the more text around it, the more its meaning is in that text. */
function isUnambiguous(a: ItemClaim, b: ItemClaim): boolean {
  const terms = Math.min(a.claim.subject.size, b.claim.subject.size);
  const inDocuments = [a, b].filter(({ isInBrief }) => !isInBrief).length;
  if (picksKnownAlternative(a.claim) && picksKnownAlternative(b.claim)) {
    const areRules = isRule(a.text) && isRule(b.text);
    return terms >= (inDocuments === 2 ? 2 : 0) + (areRules ? 0 : inDocuments || 1);
  }
  const isBinding = ({ text, claim }: ItemClaim) => isRule(text) || claim.amounts.some(hasUnit);
  if (inDocuments === 2) return terms >= 4 && isBinding(a) && isBinding(b);
  if (a.claim.amounts.length > 0 && ![a, b].every((one) => one.isInBrief || isBinding(one))) return false;
  return terms >= (a.item.title === b.item.title && a.claim.amounts.length > 0 ? 1 : 2);
}

/** A sentence that says how things are or must be. */
export interface Statement {
  readonly text: string;
  readonly line: number;
  /** The headings above it. */
  readonly trail: string;
}

/** In characters. A longer item is a document, most of whose sentences lean on those around them. */
const maxShortItemChars = 600;
const maxSentenceChars = 300;
const maxStatementsPerItem = 200;

/** Prose, not code, a table, a quotation, markup or a task. A paragraph's lines are one match. */
const proseBlock =
  /^ *(`{3,}|~{3,})[\s\S]*?(?:^ *\1|(?![\s\S]))|^ {0,3}(?:[-*+] +|\d+[.)] +)?(\S.*(?:\n(?!\s*(?:[-*+] |\d+[.)] |[|>]|```|~~~|$)).*)*)/gm;
const notProse = /^(?:[|><]|\[[ x]\]|!\[|:::|\[[^\]]*\]:)/i;
const rulePattern =
  /^(?:we )?(?:use|prefer|avoid|do not|don['’]t)\b|\b(?:must|never|always|should)\b|必须|禁止|不要|不得|一律|统一|务必|^(?:我们|本项目)?[使采]?用/i;
const ruleWord =
  /\b(?:[Uu]se|[Pp]refer|[Aa]void|[Dd]o not|[Dd]on['’]t|must|[Nn]ever|[Aa]lways|should)\b|必须|禁止|不要|不得|一律|统一|务必/;
const notAsserted =
  /[?？:：]$|\d\d:\d\d:\d\d|\b(?:was|were|had|did|used to|previously|formerly|originally|might|may|could|would|maybe|for example|e\.g)\b|以前|曾经|原来|当时|可能|例如|比如/i;
/** What stands under such a heading is not what the note holds to be true. */
const asideHeading =
  /\b(?:alternatives?|options|rejected|context|background|history|examples?|symptoms?|before|pros and cons)\b|备选|背景|示例|现象|历史/i;

export const isShortItem = (passages: readonly StoredChunk[]) =>
  sum(passages.map(({ text }) => text.length)) <= maxShortItemChars;

export const isRule = (sentence: string) => rulePattern.test(sentence);

/** Every statement of a brief item. Of a longer one, its rules, and the entries of its lists that are one sentence. */
export function extractStatements(passages: readonly StoredChunk[]): Statement[] {
  const takesAll = isShortItem(passages);
  const statements: Statement[] = [];
  for (const passage of passages.filter(({ trail }) => !asideHeading.test(trail))) {
    for (const { 0: whole, 2: prose, index } of passage.text.matchAll(proseBlock)) {
      if (prose === undefined || notProse.test(prose)) continue;
      const isEntry = whole.length > prose.length && prose.length <= maxSentenceChars / 2;
      if (!takesAll && !isEntry && !ruleWord.test(prose)) continue;
      const sentences = splitSentences(prose.replace(/\s*\n\s*/g, " "));
      for (const text of sentences.flatMap((sentence) => sentence.split(/; |；/))) {
        const isWanted = takesAll || (isEntry && sentences.length === 1) || isRule(text);
        if (isWanted && isAsserted(text)) statements.push({ text, line: lineAt(passage, index), trail: passage.trail });
      }
    }
    if (statements.length >= maxStatementsPerItem) break;
  }
  return statements;
}

function isAsserted(sentence: string): boolean {
  return sentence.length <= maxSentenceChars && !notAsserted.test(sentence) && isSelfContained(sentence);
}
