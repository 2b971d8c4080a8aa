import { sum } from "es-toolkit";
import { resolvePhase } from "../config/phases.ts";
import { formatWarnings, hookGitTimeoutMs, readPinnedItems } from "../handoffs/brief.ts";
import { findErrorLines } from "../importing/chats/excerpts.ts";
import { quoteForShell } from "../platform/fs/paths.ts";
import { notRatedWrong, orderByFeedback } from "../search/feedback.ts";
import { buildFilterMask, buildFilters } from "../search/filters.ts";
import { embedQuery, parseQuery } from "../search/query/parse.ts";
import { weighTerms } from "../search/query/terms.ts";
import { dropDuplicates } from "../search/ranking/dedupe.ts";
import { scoreEvidence } from "../search/ranking/threshold.ts";
import { withCurrentHistory } from "../search/reader/current-history.ts";
import type { Snapshot } from "../search/reader/snapshot.ts";
import { annotate } from "../search/results/annotate.ts";
import { readPassage } from "../search/results/passages.ts";
import { rankItems } from "../search/retrievers/registry.ts";
import type { Passage } from "../search/types.ts";
import { makeSnippet, type TermWeights } from "../text/analysis/snippet.ts";
import { localDay } from "../text/dates/calendar.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { judgeRelevance } from "./relevance.ts";
import type { HookLookup, HookLookupResult, HookRecallItem } from "./schemas.ts";

// Automatic recall: the search that a hook makes for a prompt or a failure, without anyone asking.

export interface RecallTrigger {
  readonly moment: "prompt" | "failure";
  /** The prompt or the failure's output, redacted. */
  readonly text: string;
  /** The chats that the agent already knows: its own chat, and the chat whose hand-off it received. */
  readonly knownSessions?: readonly string[];
  /** The ids of the items that the chat has already received. */
  readonly injectedIds?: ReadonlySet<string>;
}

const maxItems = 3;
const maxQueryChars = 600;
const snippetChars = 400;
/** Only this many of the best hits are judged. */
const maxJudgedHits = 6;
/** An item needs this share of the best item's relevance margin. */
const minShareOfBest = 0.8;
/** "Run the tests" is about nothing, however well a note matches it. */
const minTerms = 3;

/** Returns the pinned items and the recalled items that the chat has not received yet. */
export async function lookUpForHook(readContext: ReadContext, lookup: HookLookup): Promise<HookLookupResult> {
  const { wantsPinned, wasCompacted, occasion: trigger } = lookup;
  // A compaction removes the pinned items from the chat, so they are injected again.
  const pinned = wantsPinned
    ? readPinnedItems(readContext).filter(({ id }) => wasCompacted || !lookup.given.includes(id))
    : [];
  const injectedIds = new Set([...lookup.given, ...pinned.map(({ id }) => id)]);
  return { pinned, recalled: trigger ? await recall(readContext, { ...trigger, injectedIds }) : [] };
}

/** Returns the few items that clearly bear on a prompt or a failure, which is usually none. */
export async function recall(readContext: ReadContext, trigger: RecallTrigger): Promise<HookRecallItem[]> {
  const { moment, knownSessions = [], injectedIds } = trigger;
  const [query, ...alt_queries] = buildQueries(trigger);
  if (query === undefined) return [];
  const phase = resolvePhase(moment === "failure" ? "P3" : "P0", readContext.settings.config.phases);
  const input = { query, alt_queries, mode: "hybrid" as const, limit: maxJudgedHits, phase };
  const queryVectors = await embedQuery(readContext, input);
  const conditions = [
    ...buildFilters({ include_procedure: true }, readContext.scope),
    ...notRatedWrong(readContext),
    ...knownSessions.map((session) => ({ sql: "session IS NOT ?", parameters: [session] })),
  ];

  const findPassages = (snapshot: Snapshot) => {
    const parsedQuery = parseQuery(snapshot, input, queryVectors);
    const hits = rankItems(snapshot, parsedQuery, buildFilterMask(snapshot, conditions));
    const terms = parsedQuery.variants.flatMap((variant) => variant.terms);
    const weights = new Map(terms.map(({ term, importance }) => [term, importance]));
    const relevant = scoreEvidence(snapshot, parsedQuery, hits.slice(0, maxJudgedHits)).flatMap((hit) => {
      const passage = readPassage(snapshot, hit, weights);
      // The search adds query variants of its own, which are too short to be trusted here.
      const judgements = [query, ...alt_queries].flatMap(
        (text, index) => judgeRelevance(passage, text, hit.evidence?.[index]) ?? [],
      );
      const [strongest] = judgements.sort((a, b) => b.margin - a.margin);
      return strongest ? { ...passage, ...strongest } : [];
    });
    // Only a pointer to a procedure is injected, so a procedure must not crowd out an item whose text can be.
    const best = Math.max(...relevant.flatMap(({ margin, type }) => (type === "procedure" ? [] : margin)));
    const fresh = relevant.filter(
      ({ id, status, margin }) => margin >= minShareOfBest * best && !status && !injectedIds?.has(id),
    );
    return { matches: dropDuplicates(fresh, maxItems, weights).kept, weights };
  };
  const { matches, weights } = await withCurrentHistory(readContext, findPassages, (found) => found.matches);
  return orderByFeedback(annotate(readContext, matches, hookGitTimeoutMs)).map((passage) => {
    const { id, path, title, why } = passage;
    return { id, path, title, why, line: formatLine(passage, weights) };
  });
}

/** Most of a failure's output is noise, so its first and last error lines are also searched for by themselves. */
function buildQueries({ moment, text }: RecallTrigger): string[] {
  const queries = [text, ...(moment === "failure" ? findErrorLines(text) : [])]
    .map((query) => keepEnds(query).toWellFormed())
    .filter((query) => sum([...weighTerms(query).values()]) >= minTerms);
  const [whole, first, ...rest] = new Set(queries);
  return [whole, first, rest.at(-1)].filter((query) => query !== undefined);
}

function keepEnds(text: string): string {
  const half = maxQueryChars / 2;
  return text.length > maxQueryChars ? `${text.slice(0, half)} ${text.slice(-half)}` : text;
}

function formatLine(passage: Passage, weights: TermWeights): string {
  const { id, path, type, title, date, tier } = passage;
  const { text, lines } = passage.whole ?? passage;
  const label = makeSnippet(title, new Map(), 80);
  const location = tier === "knowledge" ? path : `${path}, lines ${lines.join("-")}`;
  const body =
    type === "procedure"
      ? `A procedure matches, and was left out. For its steps, run \`ams read ${quoteForShell(id)}\`.`
      : makeSnippet(text, weights, snippetChars);
  const prefix = body.startsWith(label) ? "" : `${label}: `;
  return `- ${prefix}${body} (${type}, ${localDay(date)}, ${location})${formatWarnings(passage)}`;
}
