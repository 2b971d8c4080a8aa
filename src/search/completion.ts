import { selectColumn } from "../platform/sqlite/connection.ts";
import { stopWords } from "../text/analysis/language.ts";
import { stem } from "../text/analysis/terms.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { postingsOf } from "./reader/postings.ts";
import { withSnapshot } from "./reader/snapshot.ts";

const shortestStem = 4;
const startingWith = "SELECT term FROM vocabulary WHERE term > ? AND term < ? ORDER BY length(term), term LIMIT 12";

/** A query that is still being typed, with its last word finished if the memory has none like it. */
export function completeLastWord({ db }: ReadContext, query: string): string {
  const typed = /(?<![a-z\d])[a-z]{2,24}$/i.exec(query)?.[0].toLowerCase();
  if (!typed || stopWords.has(typed)) return query;
  return withSnapshot(db, (snapshot) => {
    const frequencyOf = (term: string) => postingsOf(snapshot, term).chunks.length;
    if (frequencyOf(stem(typed)) > 0) return query;
    const longer = selectColumn<string>(db, startingWith, typed, `${typed}{`); // "{" follows "z"
    // Terms are stems, so "authentica" has already passed its own.
    const shorter = [1, 2, 3, 4].map((cut) => typed.slice(0, -cut)).filter(({ length }) => length >= shortestStem);
    const [best] = [...longer.sort((a, b) => frequencyOf(b) - frequencyOf(a)), ...shorter].filter(
      (term) => frequencyOf(stem(term)) > 0,
    );
    return best ? query.slice(0, -typed.length) + best : query;
  });
}
