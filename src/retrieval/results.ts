import type { Place, Tier } from "../ledger/layout.ts";
import { statement } from "../platform/sqlite.ts";
import { snippetOf, type TermWeights } from "../text/snippet.ts";
import type { Scored } from "./ranking.ts";
import type { Snapshot } from "./snapshot.ts";
import { retiredItems, type Status } from "./standing.ts";

export interface Result {
  id: string;
  path: string;
  scope: Place["scope"];
  tier: Tier;
  type: string;
  title: string;
  date: string;
  score: number;
  snippet: string;
  lines: [number, number];
  /** The trail of headings above the snippet. */
  heading?: string;
  status?: Status;
}

export type ItemSummary = Pick<Result, "id" | "path" | "scope" | "tier" | "type" | "title" | "date">;

interface StoredChunk {
  first_line: number;
  last_line: number;
  trail: string;
  lead: string;
  text: string;
}

const snippetLength = 240;

export function summaryOf({ db }: Snapshot, item: number): ItemSummary {
  const sql = "SELECT key AS id, path, scope, tier, type, title, date FROM items WHERE id = ?";
  return statement<ItemSummary>(db, sql).get(item) as ItemSummary;
}

/** The chunk that matched; the item's opening if none did, or if that one is a bare heading. */
function chunkOf({ db }: Snapshot, { item, chunk }: Scored): StoredChunk {
  const select = "SELECT first_line, last_line, trail, lead, text FROM chunks";
  const matched = chunk === undefined ? undefined : statement<StoredChunk>(db, `${select} WHERE id = ?`).get(chunk);
  if (matched?.text || matched?.trail) return matched;
  return statement<StoredChunk>(db, `${select} WHERE item = ? ORDER BY tokens = 0, id LIMIT 1`).get(
    item,
  ) as StoredChunk;
}

export function toResult(snapshot: Snapshot, hit: Scored, weights: TermWeights = new Map()): Result {
  const { first_line, last_line, trail, lead, text } = chunkOf(snapshot, hit);
  const status = snapshot.once(retiredItems).get(hit.item);
  return {
    ...summaryOf(snapshot, hit.item),
    score: rounded(hit.score),
    snippet: snippetOf(text || (lead.split("\n").at(-1) ?? ""), weights, snippetLength),
    lines: [first_line, last_line],
    ...(trail && { heading: trail.replaceAll("\n", " › ") }),
    ...(status && { status }),
  };
}

export function rounded(score: number): number {
  return Number(score.toPrecision(4));
}
