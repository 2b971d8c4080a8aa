// The last resort when nothing passes the relevance threshold. It reads every chunk, to find the query inside a longer
// word or as text that is not a word at all.

import { uniq } from "es-toolkit";
import { statement } from "../../platform/sqlite/connection.ts";
import { splitWords } from "../../text/analysis/terms.ts";
import { allowsChunk, type FilterMask } from "../filters.ts";
import type { ParsedQuery } from "../query/parse.ts";
import { chunksWithIds, type Snapshot } from "../reader/snapshot.ts";
import type { FusedHit } from "../types.ts";
import { applyItemBoosts } from "./boosts.ts";
import { bestFirst, collapseConversations } from "./top-k.ts";

const maxHits = 100;
/** Substring hits cannot be told apart, so all get the same low score. */
const score = 0.1;

/** Returns the hits of the first query variant that has any. */
export function searchSubstrings(snapshot: Snapshot, query: ParsedQuery, mask: FilterMask): FusedHit[] {
  if (query.mode === "vector") return [];
  for (const { text } of query.variants) {
    const hits = isWorthScanning(text) ? scanChunks(snapshot, text, mask) : [];
    if (hits.length === 0) continue;
    const best = collapseConversations(snapshot, hits).toSorted(bestFirst(snapshot)).slice(0, maxHits);
    return applyItemBoosts(snapshot, best);
  }
  return [];
}

/** A query of three or more words has whole words to match by. */
function isWorthScanning(text: string): boolean {
  return text.length >= minLengthOf(text) && splitWords(text).length <= 2 && !text.includes("\0");
}

/** A short word lies inside many others by chance, as `tide` does in `peptide`. Digits and symbols make that rarer. */
function minLengthOf(text: string): number {
  if (/^\p{L}+$/u.test(text)) return 5;
  return /\p{L}/u.test(text) ? 4 : 2;
}

function scanChunks(snapshot: Snapshot, substring: string, mask: FilterMask): FusedHit[] {
  const forms = uniq([substring, substring.normalize("NFD")]);
  const patterns = forms.map((form) => `%${form.replace(/[%_\\]/g, "\\$&")}%`);
  const tests = patterns.map(() => "text LIKE ? ESCAPE '\\' OR lead LIKE ? ESCAPE '\\'");
  const sql = `SELECT item, json_group_array(id) FROM chunks NOT INDEXED WHERE ${tests.join(" OR ")} GROUP BY item`;
  const rows = statement<[number, string]>(snapshot.db, sql)
    .raw()
    .all(patterns.flatMap((pattern) => [pattern, pattern]));
  return rows.flatMap(([item, chunkIds]): FusedHit[] => {
    const chunks = chunksWithIds(snapshot, JSON.parse(chunkIds)).sort();
    const chunk = chunks.find((matching) => allowsChunk(mask, item, matching));
    return chunk === undefined ? [] : [{ item, chunk, score, substring, votes: [], boosts: {}, foundBy: "substring" }];
  });
}
