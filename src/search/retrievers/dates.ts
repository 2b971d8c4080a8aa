import { allowsChunk } from "../filters.ts";
import { dateParams } from "../params.ts";
import type { DateMatch } from "../query/dates.ts";
import { noScore, topHits, topItems } from "../ranking/top-k.ts";
import { chunkTimes } from "../reader/snapshot.ts";
import type { Hit } from "../types.ts";
import { type RetrievalScope, type Retriever, totalWeight } from "./retriever.ts";

/** Finds the chats and session records of the period that the query names, with the newest first. */
export const dateRetriever: Retriever = {
  name: "date",
  modes: ["hybrid", "keyword", "vector"],
  runsPerVariant: false,
  retrieve(input) {
    const { dateMatch } = input.query;
    if (!dateMatch) return undefined;
    const share = dateMatch.isDateOnly ? dateParams.dateOnlyWeight : dateParams.weight;
    return { hits: searchPeriod(input, dateMatch), weight: share * totalWeight(input.earlier) };
  },
};

/** Each hit points to its item's first chunk in the period. */
function searchPeriod({ snapshot, mask, depth }: RetrievalScope, { nearness }: DateMatch): Hit[] {
  const times = snapshot.cached(chunkTimes);
  const startOfItem = new Float64Array(snapshot.orderOfItem.length).fill(noScore);
  const firstChunk = new Int32Array(startOfItem.length);
  nearness.forEach((chunkNearness, chunk) => {
    const item = snapshot.itemOfChunk[chunk] ?? 0;
    if (chunkNearness < 1 || firstChunk[item] || !allowsChunk(mask, item, chunk)) return;
    firstChunk[item] = chunk;
    startOfItem[item] = times[chunk] ?? 0;
  });
  const newest = topItems(snapshot, startOfItem, depth);
  const hits = newest.map((item) => ({ item, chunk: firstChunk[item], score: startOfItem[item] ?? 0 }));
  // Every hit is equally within the period, so all get the same score, and only their ranks differ.
  return topHits(snapshot, hits, depth).map((hit) => ({ ...hit, score: 1 }));
}
