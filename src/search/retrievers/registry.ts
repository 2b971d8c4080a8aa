import { partition } from "es-toolkit";
import type { FilterMask } from "../filters.ts";
import { fusionParams } from "../params.ts";
import type { ParsedQuery } from "../query/parse.ts";
import { boost } from "../ranking/boosts.ts";
import { fuse } from "../ranking/fusion.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { FusedHit, RankedList } from "../types.ts";
import { dateRetriever } from "./dates.ts";
import { entityRetriever } from "./entities.ts";
import { keywordRetriever } from "./keyword/retriever.ts";
import { linkRetriever } from "./links.ts";
import { hitsFrom, type Retriever, type RetrieverInput, totalWeight } from "./retriever.ts";
import { vectorRetriever } from "./vector/retriever.ts";

/**
 * Every retriever, in the order in which they run. To add one, implement `Retriever` in this folder (links.ts is the
 * shortest example), add its name to `RetrieverName`, put its weight in params.ts, and list it here.
 *
 * A new retriever changes the order of every search. With a phase, and in a context pack, a hit must also pass the
 * relevance threshold, which knows keyword, vector, entity and date evidence. If the new retriever's hits should count
 * as relevant on their own, add its evidence in ranking/threshold.ts.
 */
const retrievers: readonly Retriever[] = [
  keywordRetriever,
  vectorRetriever,
  entityRetriever,
  linkRetriever,
  dateRetriever,
];

/** Runs the per-variant retrievers on each variant of the query, and then the other retrievers once. */
export function retrieve(snapshot: Snapshot, query: ParsedQuery, mask: FilterMask): RankedList[] {
  const { variants, mode, limit } = query;
  const depth = Math.max(fusionParams.depth, limit);
  const enabled = retrievers.filter(({ modes }) => modes.includes(mode));
  const [perVariant, perQuery] = partition(enabled, ({ runsPerVariant }) => runsPerVariant);

  const variantLists = variants.flatMap((variant, index) => {
    const lists = runInOrder(perVariant, { snapshot, mask, depth, query, variant, earlier: [] }, index);
    return variants.length > 1 ? weighVariant(lists) : lists;
  });
  return runInOrder(perQuery, { snapshot, mask, depth, query, variant: variants[0], earlier: variantLists });
}

/** Returns the earlier lists followed by those of `group`. */
function runInOrder(group: readonly Retriever[], input: RetrieverInput, variantIndex?: number): RankedList[] {
  const lists = [...input.earlier];
  for (const retriever of group) {
    const list = retriever.retrieve({ ...input, earlier: lists });
    if (list) lists.push({ retriever: retriever.name, variant: variantIndex, ...list });
  }
  return lists;
}

/** Scales one variant's lists by how well its best hits match, so that a poor rewording cannot outvote a good one. */
function weighVariant(lists: readonly RankedList[]): RankedList[] {
  const bestMatches = lists.map(({ hits: [best] }) => best?.coverage ?? best?.closeness ?? 0);
  const confidence = Math.min(1, Math.max(fusionParams.minVariantWeight, ...bestMatches));
  const scale = confidence / (hitsFrom(lists, "keyword").length > 0 ? totalWeight(lists) : 1);
  return lists.map(({ weight, extraWeight, ...list }) => ({
    ...list,
    weight: scale * weight,
    extraWeight: extraWeight && ((hit) => scale * extraWeight(hit)),
  }));
}

/**
 * Runs the pipeline's retrieve, fuse and boost stages. It serves code that needs a ranking but no response: a hook with
 * its own threshold, and the trial searches that explain an empty response.
 */
export function rankItems(snapshot: Snapshot, query: ParsedQuery, mask: FilterMask): FusedHit[] {
  const lists = retrieve(snapshot, query, mask);
  return boost(snapshot, fuse(snapshot, lists), { query, mask, lists });
}
