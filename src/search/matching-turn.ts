import { sum, uniq } from "es-toolkit";
import { findMatches, type TermWeights } from "../text/analysis/snippet.ts";
import type { DatedTurn as Turn } from "../text/chat/chat-chunks.ts";
import { turnLabels } from "../text/chat/turn.ts";

/** The turn that has the most of the query; of equals, the first. */
export function matchingTurn(turns: readonly Turn[], weights: TermWeights): Turn | undefined {
  if (turns.length < 2 || weights.size === 0) return turns[0];
  const matched = turns.map(({ text }) =>
    sum(uniq(findMatches(text, weights).flatMap(({ terms }) => terms)).map((term) => weights.get(term) ?? 0)),
  );
  return turns[matched.indexOf(Math.max(...matched))];
}

/** Turns as one text that says who said what. */
export function transcriptOf(turns: readonly Turn[]): string {
  return turns.map(({ kind, text }) => `${turnLabels[kind]}: ${text}`).join("\n\n");
}
