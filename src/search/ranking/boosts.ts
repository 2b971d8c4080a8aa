import { selectColumn } from "../../platform/sqlite/connection.ts";
import { retiredItems } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Fused } from "./fusion.ts";
import { bestFirst } from "./top-k.ts";

export const statuses = ["superseded", "deprecated"] as const;
export type RetiredStatus = (typeof statuses)[number];

/** Multipliers of an item's fused score, by their reason. */
export type Lifts = Partial<
  Record<"maintained" | "pinned" | RetiredStatus | "named" | "awaiting_vector" | "phase" | "date" | "reranker", number>
>;

/** Enough for Knowledge to win a close call against a chat, and too little to beat a better match. */
const maintainedLift = 1.15;
const pinnedLift = 1.15;
const retiredDrop = 0.5;

export interface Ranked extends Fused {
  readonly lifts: Lifts;
}

function pinnedItems({ db }: Snapshot): Set<number> {
  return new Set(selectColumn(db, "SELECT id FROM items WHERE pinned"));
}

/** Ranks by the fused score times what each item is, and times any lifts that the caller adds. */
export function applyStanding(
  snapshot: Snapshot,
  fused: readonly Fused[],
  liftsOf?: (candidate: Fused) => Lifts,
): Ranked[] {
  const retired = snapshot.cachedPerProject(retiredItems);
  return fused
    .map((candidate) => {
      const status = retired.get(candidate.item);
      const lifts = liftsOf?.(candidate) ?? {};
      if (status) lifts[status] = retiredDrop;
      else if (snapshot.isKnowledge[candidate.item]) lifts.maintained = maintainedLift;
      if (!status && snapshot.cached(pinnedItems).has(candidate.item)) lifts.pinned = pinnedLift;
      const score = Object.values(lifts).reduce((product, factor) => product * factor, candidate.score);
      // A spread that then overrides a field is five times slower, and this is done for every candidate.
      return Object.assign({}, candidate, { lifts, score });
    })
    .sort(bestFirst(snapshot));
}
