// A boost multiplies a fused score. Some boosts depend on the query, and some only on what the item is.

import type { Phase } from "../../config/phases.ts";
import { selectColumn, statement } from "../../platform/sqlite/connection.ts";
import { normaliseType } from "../../text/notes/kinds.ts";
import type { FilterMask } from "../filters.ts";
import { boostParams } from "../params.ts";
import { dateBoost } from "../query/dates.ts";
import type { ParsedQuery } from "../query/parse.ts";
import { outdatedItems, successorsOf } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Boosts, FusedHit, RankedList } from "../types.ts";
import { bestFirst } from "./top-k.ts";

interface BoostContext {
  readonly query: ParsedQuery;
  readonly mask: FilterMask;
  readonly lists: readonly RankedList[];
}

/** Applies every boost, and returns the hits in their new order. */
export function boost(
  snapshot: Snapshot,
  fused: readonly FusedHit[],
  { query, mask, lists }: BoostContext,
): FusedHit[] {
  const { phase, dateMatch, variants } = query;
  const namedItems = new Set(variants.flatMap((variant) => variant.namedItems));

  function queryBoostsOf(hit: FusedHit): Boosts {
    const boosts: Boosts = {};
    for (const list of lists) Object.assign(boosts, list.boosts?.get(hit.item));
    if (namedItems.has(hit.item) && mask[hit.item]) boosts.named = boostParams.named;
    const phaseFactor = phase ? phaseBoost(snapshot, phase, hit) : 1;
    if (phaseFactor !== 1) boosts.phase = phaseFactor;
    if (dateMatch?.nearness[hit.chunk ?? 0]) boosts.date = dateBoost(dateMatch, hit.chunk);
    return boosts;
  }

  return applyItemBoosts(snapshot, promoteSuccessors(snapshot, fused, mask), queryBoostsOf);
}

/** Applies the boosts for what each item is, together with any from `otherBoostsOf`, and sorts the hits again. */
export function applyItemBoosts(
  snapshot: Snapshot,
  fused: readonly FusedHit[],
  otherBoostsOf?: (hit: FusedHit) => Boosts,
): FusedHit[] {
  const outdated = snapshot.cachedPerProject(outdatedItems);
  const pinned = snapshot.cached(pinnedItems);
  const boosted = fused.map((hit) => {
    const boosts = otherBoostsOf?.(hit) ?? {};
    const status = outdated.get(hit.item);
    if (status) {
      boosts[status] = boostParams.outdated;
    } else {
      if (snapshot.isKnowledge[hit.item]) boosts.maintained = boostParams.knowledge;
      if (pinned.has(hit.item)) boosts.pinned = boostParams.pinned;
    }
    const score = Object.values(boosts).reduce((product, factor) => product * factor, hit.score);
    // A spread that then overrides a field is five times slower, and this runs for every hit.
    return Object.assign({}, hit, { boosts, score });
  });
  return boosted.sort(bestFirst(snapshot));
}

function pinnedItems({ db }: Snapshot): Set<number> {
  return new Set(selectColumn(db, "SELECT id FROM items WHERE pinned"));
}

const dayMs = 86_400_000;

/** The boost applies once for each kind that the phase favours and the item is, and twice at most. */
function phaseBoost({ db }: Snapshot, { favours }: Phase, { item, votes }: FusedHit): number {
  const sql = "SELECT type, tier, date FROM items WHERE id = ?";
  const { type, tier, date = "" } = statement<Record<string, string>>(db, sql).get(item) ?? {};
  const isRecent = tier !== "knowledge" && Date.now() - Date.parse(date) < boostParams.recentDays * dayMs;
  const hasPhrase = votes.some(({ hit }) => hit.hasPhrase);
  const kinds = [type, tier, isRecent && "recent", hasPhrase && "exact"];
  const matches = favours.filter((kind) => kinds.includes(normaliseType(kind))).length;
  return boostParams.phase ** Math.min(2, matches);
}

/**
 * An agent that finds a superseded rule needs the new one, which may share no word with the query. So an item takes the
 * votes of an item that it supersedes, if those are better than its own.
 */
function promoteSuccessors(snapshot: Snapshot, fused: readonly FusedHit[], mask: FilterMask): readonly FusedHit[] {
  const successors = snapshot.cachedPerProject(successorsOf);
  if (successors.size === 0) return fused;
  const hitOfItem = new Map(fused.map((hit) => [hit.item, hit]));
  for (const hit of fused) {
    const latest = findLatestSuccessor(successors, hit.item);
    const ownHit = hitOfItem.get(latest);
    if (mask[latest] && (ownHit?.score ?? 0) < hit.score)
      hitOfItem.set(latest, { ...hit, item: latest, chunk: ownHit?.chunk });
  }
  return [...hitOfItem.values()];
}

/** Follows the chain of successors to its end, and stops if the chain loops. */
function findLatestSuccessor(successors: ReadonlyMap<number, number>, item: number): number {
  const visited = new Set([item]);
  let latest = item;
  for (let next = successors.get(item); next !== undefined && !visited.has(next); next = successors.get(next)) {
    visited.add(next);
    latest = next;
  }
  return latest;
}
