import { uniq } from "es-toolkit";
import { statement } from "../../platform/sqlite/connection.ts";
import { splitWords } from "../../text/analysis/terms.ts";
import { admits, type FilterMask } from "../filters.ts";
import { onePerConversation } from "../reader/conversations.ts";
import { chunksWithIds, type Snapshot } from "../reader/snapshot.ts";
import { applyStanding, type Ranked } from "./boosts.ts";
import { bestFirst } from "./top-k.ts";

const maxItems = 100;
const score = 0.1;

/** A short word is inside many others by chance: `tide` in `peptide`. A longer query has whole words to go by. */
function isWorthScanning(text: string): boolean {
  return text.length >= (/^\p{L}+$/u.test(text) ? 5 : /\p{L}/u.test(text) ? 4 : 2) && splitWords(text).length <= 2;
}

/** The last resort, which reads every chunk: items that have `text` inside a word, or where it is no word at all. */
export function findSubstring(snapshot: Snapshot, text: string, admitted: FilterMask): Ranked[] {
  if (!isWorthScanning(text) || text.includes("\0")) return [];
  const patterns = uniq([text, text.normalize("NFD")]).map((form) => `%${form.replace(/[%_\\]/g, "\\$&")}%`);
  const tests = patterns.map(() => "text LIKE ? ESCAPE '\\' OR lead LIKE ? ESCAPE '\\'");
  const sql = `SELECT item, json_group_array(id) FROM chunks NOT INDEXED WHERE ${tests.join(" OR ")} GROUP BY item`;
  const found = statement<[number, string]>(snapshot.db, sql)
    .raw()
    .all(patterns.flatMap((pattern) => [pattern, pattern]))
    .flatMap(([item, ids]) => {
      const [chunk] = chunksWithIds(snapshot, JSON.parse(ids))
        .filter((one) => admits(admitted, item, one))
        .sort();
      return chunk === undefined ? [] : { item, chunk, score, literal: text, votes: [] };
    });
  return applyStanding(snapshot, onePerConversation(snapshot, found).toSorted(bestFirst(snapshot)).slice(0, maxItems));
}
