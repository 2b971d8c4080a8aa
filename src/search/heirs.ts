import type { FilterMask } from "./filters.ts";
import type { Fused } from "./ranking/fusion.ts";
import { successorsOf } from "./reader/link-graph.ts";
import type { Snapshot } from "./reader/snapshot.ts";

/**
 * Whoever finds a rule that was replaced needs the new one, which may share no word with their question.
 * So an item has at least the votes of any that it supersedes.
 */
export function withHeirs(snapshot: Snapshot, fused: readonly Fused[], admitted: FilterMask): readonly Fused[] {
  const successors = snapshot.cachedPerProject(successorsOf);
  if (successors.size === 0) return fused;
  const byItem = new Map(fused.map((candidate) => [candidate.item, candidate]));
  for (const old of fused) {
    const line = new Set([old.item]); // grows as it is walked, and ends even if the links go in a circle
    for (const item of line) line.add(successors.get(item) ?? item);
    const heir = [...line].at(-1) ?? old.item;
    const own = byItem.get(heir);
    if (admitted[heir] && (own?.score ?? 0) < old.score) byItem.set(heir, { ...old, item: heir, chunk: own?.chunk });
  }
  return [...byItem.values()];
}
