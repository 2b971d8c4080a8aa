import { sumBy } from "es-toolkit";
import { selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { toEntityKey } from "../../text/analysis/entities.ts";
import { splitWords, type Word } from "../../text/analysis/terms.ts";
import { entityParams } from "../params.ts";
import { toTermWeights, totalImportance, weighTerms } from "../query/terms.ts";
import { topHits } from "../ranking/top-k.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Hit } from "../types.ts";
import { type Retriever, type RetrieverInput, totalWeight } from "./retriever.ts";

/** Finds the items that are about something that the query names, such as `PaymentGateway` or `src/auth.ts`. */
export const entityRetriever: Retriever = {
  name: "entities",
  modes: ["hybrid", "keyword"],
  runsPerVariant: false,
  retrieve(input) {
    const hits = searchEntities(input);
    if (!hits[0]) return undefined;
    const share = entityParams.weight * (hits[0].coverage ?? 0) ** entityParams.coverageExponent;
    return { hits, weight: share * totalWeight(input.earlier) };
  },
};

const maxQueryWords = 40;
const maxWordsPerName = 4;
const maxCharactersPerUnspacedName = 8;
const minPrefixLength = 4;
const minUnspacedPrefixLength = 2;

/** A phrase of the query that may be the name of an entity. */
interface Mention {
  readonly key: string;
  readonly text: string;
  /** True if the phrase may also be just the start of a name. */
  readonly mayBePrefix: boolean;
}

/** A hit's coverage is the share of the query that the item's names make up. */
function searchEntities({ snapshot, variant, mask, depth }: RetrieverInput): Hit[] {
  // For each item, this holds how strongly the item matches each term of the query.
  const matches = new Map<number, Map<string, number>>();
  for (const mention of findMentions(snapshot, variant.text)) {
    const terms = [...weighTerms(mention.text).keys()];
    for (const [item, strength] of findItemsWithEntity(snapshot, mention)) {
      if (!mask[item]) continue;
      const strengths = matches.get(item) ?? new Map<string, number>();
      for (const term of terms) strengths.set(term, Math.max(strength, strengths.get(term) ?? 0));
      matches.set(item, strengths);
    }
  }

  const termWeights = toTermWeights(variant.terms);
  const total = totalImportance(variant.terms);
  const shareOf = (term: string) => (termWeights.get(term) ?? 0) / total;
  const hits = Array.from(matches, ([item, strengths]) => ({
    item,
    score: sumBy([...strengths], ([term, strength]) => shareOf(term) * strength),
    coverage: sumBy([...strengths.keys()], shareOf),
  })).filter(({ score }) => score > 0);
  return topHits(snapshot, hits, depth);
}

/** Returns each short phrase of the query that is an entity's name, or may be the start of one. */
function findMentions({ db }: Snapshot, query: string): Mention[] {
  const tokens = splitWords(query).slice(0, maxQueryWords).flatMap(splitIfUnspaced);
  const keys = tokens.map(({ text }) => toEntityKey(text));
  const mentions = new Map<string, Mention>();
  tokens.forEach((first, start) => {
    const maxLength = first.isUnspaced ? maxCharactersPerUnspacedName : maxWordsPerName;
    tokens.slice(start, start + maxLength).forEach((last, offset) => {
      const length = offset + 1;
      const key = keys.slice(start, start + length).join("");
      const text = query.slice(first.start, last.start + last.text.length);
      // Any common word starts some name, so a prefix must be the whole query or look like code.
      const isWholeQuery = length === tokens.length;
      const looksLikeCode = length === 1 && /[a-z][A-Z]|[_./]/.test(text);
      const isLongEnough = key.length >= (first.isUnspaced ? minUnspacedPrefixLength : minPrefixLength);
      mentions.set(key, { key, text, mayBePrefix: isLongEnough && (looksLikeCode || isWholeQuery) });
    });
  });
  const sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM entities WHERE entities.key = value)";
  const knownKeys = new Set(selectColumn<string>(db, sql, JSON.stringify([...mentions.keys()])));
  return [...mentions.values()].filter(({ key, mayBePrefix }) => mayBePrefix || knownKeys.has(key));
}

/** In an unspaced script, a name can start at any character. */
function splitIfUnspaced(word: Word): Word[] {
  if (!word.isUnspaced) return [word];
  const characters = word.text.slice(0, maxQueryWords).matchAll(/./gu);
  return Array.from(characters, (match) => ({ text: match[0], start: word.start + match.index, isUnspaced: true }));
}

function findItemsWithEntity({ db }: Snapshot, { key, mayBePrefix }: Mention): [item: number, strength: number][] {
  const { maxItems, partMatch, prefixMatch } = entityParams;
  const sql = "SELECT item, is_whole, key = :key FROM entities WHERE key BETWEEN :key AND :lastKey LIMIT :limit";
  const readUpTo = (lastKey: string) =>
    statement<[item: number, isWhole: number, isExact: number]>(db, sql)
      .raw()
      .all({ key, lastKey, limit: maxItems + 1 });
  const prefixRows = mayBePrefix ? readUpTo(`${key}\u{10FFFF}`) : undefined;
  const rows = prefixRows && prefixRows.length <= maxItems ? prefixRows : readUpTo(key);
  if (rows.length > maxItems) return [];
  return rows.map(([item, isWhole, isExact]) => [item, (isWhole ? 1 : partMatch) * (isExact ? 1 : prefixMatch)]);
}

/** Returns each of an item's entities with the other items that have it, unless there are more than `maxItems`. */
export function findSharedEntities(
  { db, orderOfItem }: Snapshot,
  item: number,
  maxItems = entityParams.maxItems,
): { entity: string; items: number[] }[] {
  const entities = selectValue<string | null>(db, "SELECT entities FROM items WHERE id = ?", item)?.split("\n") ?? [];
  return entities.flatMap((entity) => {
    const sql = "SELECT item FROM entities WHERE key = ? AND is_whole AND item != ? LIMIT ?";
    const items = selectColumn<number>(db, sql, toEntityKey(entity), item, maxItems + 1);
    items.sort((a, b) => (orderOfItem[a] ?? 0) - (orderOfItem[b] ?? 0));
    return items.length > 0 && items.length <= maxItems ? { entity, items } : [];
  });
}
