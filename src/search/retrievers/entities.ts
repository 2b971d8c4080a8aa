import { sum } from "es-toolkit";
import { selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { toEntityKey } from "../../text/analysis/entities.ts";
import { splitWords, type Word } from "../../text/analysis/terms.ts";
import type { FilterMask } from "../filters.ts";
import { type QueryTerm, weighTerms } from "../query/terms.ts";
import { type Hit, rank } from "../ranking/top-k.ts";
import type { Snapshot } from "../reader/snapshot.ts";

/** How much of a match it is to name a part of a compound, or the start of a name. */
const [partWorth, prefixWorth] = [0.8, 0.6];
const [maxWords, longestPhrase, longestRun, minPrefix] = [40, 4, 8, 4];
/** A name that more items have than this is a subject, not a thing, and keywords rank those better. */
const maxItems = 200;

/** A stretch of the query that may be a name. */
interface Mention {
  readonly key: string;
  readonly text: string;
  readonly mayBeCutShort: boolean;
}

/** The items that are about something that the query names. `coverage` is the share of the query that those names are. */
export function entityStream(
  snapshot: Snapshot,
  { text, terms }: { text: string; terms: readonly QueryTerm[] },
  admitted: FilterMask,
  depth: number,
): Hit[] {
  const importance = new Map(terms.map(({ term, importance }) => [term, importance]));
  const whole = sum([...importance.values()]);
  // For each item, how surely it is about each term of the query.
  const matched = new Map<number, Map<string, number>>();
  for (const mention of mentionsIn(snapshot, text)) {
    const named = [...weighTerms(mention.text).keys()];
    for (const [item, worth] of itemsNamed(snapshot, mention)) {
      if (!admitted[item]) continue;
      const worths = matched.get(item) ?? new Map<string, number>();
      for (const term of named) worths.set(term, Math.max(worth, worths.get(term) ?? 0));
      matched.set(item, worths);
    }
  }
  const scored = Array.from(matched, ([item, worths]) => {
    const shares = Array.from(worths, ([term, worth]) => [(importance.get(term) ?? 0) / whole, worth] as const);
    return {
      item,
      score: sum(shares.map(([share, worth]) => share * worth)),
      coverage: sum(shares.map(([share]) => share)),
    };
  });
  return rank(
    snapshot,
    scored.filter(({ score }) => score > 0),
    depth,
  );
}

/** Every few neighbouring words, or characters of an unspaced script, that some entity is or may start with. */
function mentionsIn({ db }: Snapshot, query: string): Mention[] {
  const words = splitWords(query).slice(0, maxWords);
  const units = words.flatMap(({ text, start, isUnspaced }): Word | Word[] =>
    isUnspaced
      ? Array.from(text.slice(0, maxWords).matchAll(/./gu), ({ 0: character, index }) => ({
          text: character,
          start: start + index,
          isUnspaced,
        }))
      : { text, start, isUnspaced },
  );
  const keys = units.map(({ text }) => toEntityKey(text));
  const mentions = new Map<string, Mention>();
  units.forEach((first, from) => {
    units.slice(from, from + (first.isUnspaced ? longestRun : longestPhrase)).forEach((last, further) => {
      const key = keys.slice(from, from + further + 1).join("");
      const text = query.slice(first.start, last.start + last.text.length);
      // Any common word starts some name. So it must be all that was typed, or look like code.
      const isCode = further === 0 && /[a-z][A-Z]|[_./]/.test(text);
      const isLongEnough = key.length >= (first.isUnspaced ? minPrefix / 2 : minPrefix);
      mentions.set(key, { key, text, mayBeCutShort: isLongEnough && (isCode || further + 1 === units.length) });
    });
  });
  const sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM entities WHERE entities.key = value)";
  const known = new Set(selectColumn<string>(db, sql, JSON.stringify([...mentions.keys()])));
  return [...mentions.values()].filter(({ key, mayBeCutShort }) => mayBeCutShort || known.has(key));
}

function itemsNamed({ db }: Snapshot, { key, mayBeCutShort }: Mention): [item: number, worth: number][] {
  const sql = "SELECT item, is_whole, key = :key FROM entities WHERE key BETWEEN :key AND :last LIMIT :most";
  const read = (last: string) =>
    statement<[number, number, number]>(db, sql)
      .raw()
      .all({ key, last, most: maxItems + 1 });
  const starting = mayBeCutShort ? read(`${key}\u{10FFFF}`) : undefined;
  const rows = starting && starting.length <= maxItems ? starting : read(key);
  if (rows.length > maxItems) return [];
  return rows.map(([item, isWhole, isExact]) => [item, (isWhole ? 1 : partWorth) * (isExact ? 1 : prefixWorth)]);
}

export interface SharedEntity {
  readonly entity: string;
  /** The other items that have it. */
  readonly items: readonly number[];
}

/** Those of an item's entities that at most `most` others have too. */
export function sharedEntitiesOf({ db, orderOfItem }: Snapshot, item: number, most = maxItems): SharedEntity[] {
  const names = selectValue<string | null>(db, "SELECT entities FROM items WHERE id = ?", item)?.split("\n") ?? [];
  return names.flatMap((entity) => {
    const sql = "SELECT item FROM entities WHERE key = ? AND is_whole AND item != ? LIMIT ?";
    const items = selectColumn<number>(db, sql, toEntityKey(entity), item, most + 1);
    items.sort((a, b) => (orderOfItem[a] ?? 0) - (orderOfItem[b] ?? 0));
    return items.length > 0 && items.length <= most ? { entity, items } : [];
  });
}
