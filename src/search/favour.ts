import type { Phase } from "../config/phases.ts";
import { statement } from "../platform/sqlite/connection.ts";
import { normaliseType } from "../text/notes/kinds.ts";
import type { Lifts } from "./ranking/boosts.ts";
import type { Fused } from "./ranking/fusion.ts";
import type { Snapshot } from "./reader/snapshot.ts";

/** Enough to win a close call, and too little to push a much better match out of a short list. */
const phaseLift = 1.2;
const recentDays = 14;

/** The lift that `phase` gives a candidate, if it is of a kind that the phase favours. */
export function favourOf({ db }: Snapshot, { favours }: Phase, { item, votes }: Fused): Lifts {
  const sql = "SELECT type, tier, date FROM items WHERE id = ?";
  const { type, tier, date = "" } = statement<Record<string, string>>(db, sql).get(item) ?? {};
  const isRecent = tier !== "knowledge" && Date.now() - Date.parse(date) < recentDays * 86_400_000;
  const kinds = [type, tier, isRecent && "recent", votes.some(({ hit }) => hit.quotes) && "exact"];
  const matches = favours.filter((favoured) => kinds.includes(normaliseType(favoured))).length;
  return matches > 0 ? { phase: phaseLift ** Math.min(2, matches) } : {};
}
