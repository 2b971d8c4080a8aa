import { selectLists } from "../../platform/sqlite/connection.ts";
import { bestRows } from "../best-rows.ts";
import type { Snapshot } from "./snapshot.ts";

/** A conversation may be several items: its History file, further parts of that, and a summary. */
export interface Conversations {
  /** By item, the one that stands for its whole conversation; 0 for an item that is in none. */
  readonly leadOf: Int32Array;
  /** By item, 1 for History and 0 for a summary. */
  readonly isChat: Int32Array;
}

export function conversationsOf({ db, orderOfItem }: Snapshot): Conversations {
  const sql = `
    SELECT json_group_array(id), json_group_array(agent || ' ' || session), json_group_array(tier = 'history')
    FROM (SELECT id, agent, session, tier FROM items WHERE session IS NOT NULL ORDER BY tier, length(path), path LIMIT -1)`;
  const [items, sources, inHistory] = selectLists<unknown>(db, sql) as [number[], string[], number[]];
  const [leadOf, isChat] = [new Int32Array(orderOfItem.length), new Int32Array(orderOfItem.length)];
  const leads = new Map<string | undefined, number>();
  items.forEach((item, row) => {
    if (!leads.has(sources[row])) leads.set(sources[row], item);
    leadOf[item] = leads.get(sources[row]) ?? item;
    isChat[item] = inHistory[row] ?? 0;
  });
  return { leadOf, isChat };
}

/** The item under which `item` is ranked: its conversation's lead, or else itself. */
export function leadOf(snapshot: Snapshot, item: number): number {
  return snapshot.cached(conversationsOf).leadOf[item] || item;
}

/** The best-scoring items of each tier: enough for `count` conversations, though several may be of the same. */
export function bestItems(snapshot: Snapshot, scores: Float64Array, count: number): number[] {
  const { isKnowledge } = snapshot;
  for (let depth = count; ; depth *= 2) {
    const items = bestRows(scores, isKnowledge, depth);
    const recorded = items.filter((item) => !isKnowledge[item]);
    if (recorded.length < depth || new Set(recorded.map((item) => leadOf(snapshot, item))).size >= count) return items;
  }
}

/** A summary is made of its chat's words, so it speaks for the chat only where it matches far better. */
const summaryShare = 0.5;

/** Keeps the best of each conversation, under its lead. The chunk still tells which file matched. */
export function onePerConversation<Hit extends { readonly item: number; readonly score: number }>(
  snapshot: Snapshot,
  hits: readonly Hit[],
): readonly Hit[] {
  const { leadOf, isChat } = snapshot.cached(conversationsOf);
  if (hits.every(({ item }) => (leadOf[item] || item) === item)) return hits;
  const appeal = ({ item, score }: Hit) => (isChat[item] ? score : summaryShare * score);
  const order = ({ item }: Hit) => snapshot.orderOfItem[item] ?? 0;
  const best = new Map<number, Hit>();
  for (const hit of hits) {
    const lead = leadOf[hit.item] || hit.item;
    const rival = best.get(lead);
    if (!rival || (appeal(hit) - appeal(rival) || order(rival) - order(hit)) > 0) best.set(lead, hit);
  }
  return Array.from(best, ([item, hit]) => ({ ...hit, item }));
}
