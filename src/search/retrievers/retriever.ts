import { sumBy } from "es-toolkit";
import type { FilterMask } from "../filters.ts";
import type { ParsedQuery, QueryVariant, SearchMode } from "../query/parse.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Hit, RankedList, RetrieverName } from "../types.ts";

/** One way of finding items. registry.ts lists all the retrievers. */
export interface Retriever {
  readonly name: RetrieverName;
  /** The search modes in which the retriever runs. */
  readonly modes: readonly SearchMode[];
  /** Whether the retriever runs once for each variant of the query, or only for the query itself. */
  readonly runsPerVariant: boolean;
  /** Returns the hits, ordered by `topHits`, and their weight in fusion. Returns undefined if it does not apply. */
  retrieve(input: RetrieverInput): Omit<RankedList, "retriever" | "variant"> | undefined;
}

/** Where a retriever may look, and how many hits it should find. */
export interface RetrievalScope {
  readonly snapshot: Snapshot;
  /** A retriever must skip the items that this mask rejects before it keeps its best. */
  readonly mask: FilterMask;
  /** How many hits to return from Knowledge, and how many from the other tiers. */
  readonly depth: number;
}

export interface RetrieverInput extends RetrievalScope {
  readonly query: ParsedQuery;
  readonly variant: QueryVariant;
  /** The lists that the retrievers before this one returned. A per-variant retriever gets only those of its variant. */
  readonly earlier: readonly RankedList[];
}

export function totalWeight(lists: readonly RankedList[]): number {
  return sumBy(lists, ({ weight }) => weight);
}

export function hitsFrom(lists: readonly RankedList[], name: RetrieverName): readonly Hit[] {
  return lists.find(({ retriever }) => retriever === name)?.hits ?? [];
}
