// Builds a search's response within its budget of characters. A budget counts the code points of titles and snippets.

import { sumBy } from "es-toolkit";
import { countCodePoints, makeExcerpt, type TermWeights, toOneLine } from "../../text/analysis/snippet.ts";
import { orderByFeedback } from "../feedback.ts";
import { buildDiagnostics } from "../results/diagnostics.ts";
import { defaultSnippetLength, toResult } from "../results/passages.ts";
import type { SearchResponse, SearchResult, WhyEmpty } from "../schemas.ts";
import type { Passage, PipelineRequest, SearchOutcome } from "../types.ts";

/** A few results that can be understood are worth more than many stubs. */
export const minCharsPerResult = 50;
/** This holds even where a budget has room, because an agent that wants more can read the file. */
const maxSnippetLengthInPhase = 600;
const maxHeadingLength = 80;

/** What a task may still spend. */
export interface Allowance {
  readonly charsLeft: number;
  /** Set if the search must not be answered. */
  readonly refusal?: WhyEmpty;
}

/** `outcome` is undefined if the task's allowance refused the search before it ran. */
export function buildResponse(
  outcome: SearchOutcome | undefined,
  { phase, limit, explain }: Pick<PipelineRequest, "phase" | "limit"> & { explain?: boolean },
  allowance?: Allowance,
): SearchResponse {
  const allowed = allowance?.refusal ? undefined : outcome;
  const { passages = [], termWeights = new Map(), total = 0, duplicates = 0 } = allowed ?? {};
  const chars = Math.min(phase?.chars ?? Number.POSITIVE_INFINITY, allowance?.charsLeft ?? Number.POSITIVE_INFINITY);
  const maxSnippetLength = phase ? maxSnippetLengthInPhase : defaultSnippetLength;
  const shown = orderByFeedback(passages.slice(0, chars / minCharsPerResult));
  const results = Number.isFinite(chars)
    ? fitToChars(shown, termWeights, { chars, maxSnippetLength })
    : shown.map((passage) => toResult(passage, termWeights));

  const response: SearchResponse = { results };
  if (phase || allowance) {
    const usedChars = sumBy(results, countChars);
    response.budget = {
      ...(phase && { phase: phase.phase }),
      items: limit,
      chars,
      used_chars: usedChars,
      omitted: (phase ? total : passages.length) - results.length,
      duplicates,
      ...(allowance && { task_chars_left: allowance.charsLeft - usedChars }),
    };
  }
  if (results.length === 0) response.why_empty = allowance?.refusal ?? outcome?.whyEmpty;
  if (outcome?.corrections.length) response.corrections = [...outcome.corrections];
  if (outcome?.notices.length) response.notices = [...outcome.notices];
  if (outcome && explain) response.diagnostics = buildDiagnostics(outcome, shown);
  return response;
}

/** Returns as many of the passages as `chars` has room for, with their titles and snippets cut to fit. */
export function fitToChars(
  passages: readonly Passage[],
  termWeights: TermWeights,
  { chars, maxSnippetLength }: { chars: number; maxSnippetLength: number },
): SearchResult[] {
  const demands = passages.slice(0, Math.floor(chars / minCharsPerResult)).map((passage, position) => {
    const snippetChars = Math.min(maxSnippetLength, countCodePoints(toOneLine(passage.text)));
    return { passage, position, snippetChars, totalChars: snippetChars + countCodePoints(passage.title) };
  });
  // The shortest are served first, so that what they leave of an even share goes to the longer ones.
  demands.sort((a, b) => a.totalChars - b.totalChars);

  const results: SearchResult[] = [];
  let charsLeft = chars;
  for (const [servedCount, { passage, position, snippetChars }] of demands.entries()) {
    const share = Math.floor(charsLeft / (demands.length - servedCount));
    const title = makeExcerpt(passage.title, new Map(), Math.max(share >>> 1, share - snippetChars));
    const heading = passage.heading && makeExcerpt(passage.heading, termWeights, maxHeadingLength);
    const snippetLength = Math.min(snippetChars, share - countCodePoints(title));
    const result = toResult({ ...passage, title, heading }, termWeights, snippetLength);
    results[position] = result;
    charsLeft -= countChars(result);
  }
  return results;
}

function countChars({ title, snippet }: SearchResult): number {
  return countCodePoints(title) + countCodePoints(snippet);
}
