import { groupBy } from "../../platform/collections.ts";
import type { Database } from "../../platform/sqlite.ts";
import type { ItemRecord } from "../../search/item-record.ts";
import { isWholeFile } from "../../text/item-address.ts";
import { passagesOf } from "../item-text.ts";
import { areSeenTogether } from "../standing-items.ts";
import { type Claim, type Clash, claimOf, clashOf, haveOneSubject, picksKnownAlternative } from "./claims.ts";
import { clustersOf } from "./clusters.ts";
import { hasUnit } from "./quantities.ts";
import { similarPairs } from "./similar-pairs.ts";
import { isBrief, isRule, type Statement, statementsIn } from "./statements.ts";
import { areParallelTopics } from "./topics.ts";

export interface Claimed extends Statement {
  readonly item: ItemRecord;
  readonly claim: Claim;
  readonly isInBrief: boolean;
}

export interface Contradiction {
  readonly clash: Clash;
  /** Two that clash, and then the others on the same subject that clash with any of these. */
  readonly sides: readonly [Claimed, Claimed, ...Claimed[]];
}

/** More different values than this in one wording are a table, such as a line for each port. */
const maxRivals = 3;
const minOverlap = 0.8;
/** For a claim with no subject, such as "Use pnpm". */
const anySubject: ReadonlySet<string> = new Set([""]);

/** What happened once does not contradict what happened another time. */
export function findContradictions(db: Database, items: readonly ItemRecord[]): Contradiction[] {
  const claims = items.flatMap((item) => (item.type === "experience" ? [] : claimsOf(db, item)));
  const speakers = [...groupBy(claims, subjectKey).values()].flatMap(speakersOf);
  const pairs = similarPairs(speakers, {
    termsOf: ({ claim }) => (claim.subject.size > 0 ? claim.subject : anySubject),
    minOverlap,
    mayPair: (a, b) => a.item !== b.item && areSeenTogether(a.item, b.item),
  }).filter(([a, b]) => haveOneSubject(a.claim, b.claim));

  const firstClashes = new Map<Claimed, Contradiction>();
  const clusters = clustersOf(pairs, (a, b) => {
    const clash = clashOf(a.claim, b.claim);
    if (!clash || !isClear(a, b) || areParallelTopics(headed(a), headed(b))) return false;
    for (const side of [a, b]) if (!firstClashes.has(side)) firstClashes.set(side, { clash, sides: [b, a] });
    return true;
  });
  return clusters.map((cluster) => {
    const { clash, sides } = firstClashes.get(cluster[0] as Claimed) as Contradiction;
    return { clash, sides: [...sides, ...cluster.filter((one) => !sides.includes(one))] };
  });
}

function claimsOf(db: Database, item: ItemRecord): Claimed[] {
  const passages = passagesOf(db, item);
  const title = isWholeFile(item) && isRule(item.title) ? [{ text: item.title, line: item.line, trail: "" }] : [];
  const isInBrief = isBrief(passages);
  return [...statementsIn(passages), ...title].map((one) => ({ ...one, item, isInBrief, claim: claimOf(one.text) }));
}

const headed = ({ item, trail, text }: Claimed) => ({ heading: `${item.title}\n${trail}`, text });
const subjectKey = ({ item, claim }: Claimed) => `${item.project}\n${[...claim.subject].sort()}`;
const stanceKey = ({ claim: { subject, ...stance } }: Claimed) => JSON.stringify(stance);

/** Of the claims on one subject, a few for each stance, so that many which agree cannot crowd out one that does not. */
function speakersOf(claims: readonly Claimed[]): readonly Claimed[] {
  if (claims.length <= maxRivals) return claims;
  const stances = Array.from(groupBy(claims, stanceKey).values(), (same) => same.slice(0, maxRivals));
  const isOpenEnded = ({ claim }: Claimed) =>
    claim.amounts.length > 0 || (claim.chosen.length > 0 && !picksKnownAlternative(claim));
  const isTable = stances.filter((same) => same.some(isOpenEnded)).length > maxRivals;
  return stances.flat().filter((one) => !(isTable && isOpenEnded(one)));
}

/** The fewer words a sentence has, and the more text around it, the more its meaning is in that text. */
function isClear(a: Claimed, b: Claimed): boolean {
  const terms = Math.min(a.claim.subject.size, b.claim.subject.size);
  const inDocuments = [a, b].filter(({ isInBrief }) => !isInBrief).length;
  if (picksKnownAlternative(a.claim) && picksKnownAlternative(b.claim)) {
    const areRules = isRule(a.text) && isRule(b.text);
    return terms >= (inDocuments === 2 ? 2 : 0) + (areRules ? 0 : inDocuments || 1);
  }
  const isBinding = ({ text, claim }: Claimed) => isRule(text) || claim.amounts.some(hasUnit);
  if (inDocuments === 2) return terms >= 4 && isBinding(a) && isBinding(b);
  if (a.claim.amounts.length > 0 && ![a, b].every((one) => one.isInBrief || isBinding(one))) return false;
  return terms >= (a.item.title === b.item.title && a.claim.amounts.length > 0 ? 1 : 2);
}
