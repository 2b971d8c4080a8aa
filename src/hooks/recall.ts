import { sum } from "es-toolkit";
import { resolvePhase } from "../config/phases.ts";
import { formatWarnings, gitTimeoutMs, readPinnedItems } from "../handoffs/brief.ts";
import type { InjectedItem } from "../handoffs/state/injections.ts";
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
import { type Passage, readPassage } from "../search/results/passages.ts";
import { rankItems } from "../search/retrievers/registry.ts";
import type { RelayInput, RelayOutput } from "../team/protocol.ts";
import { makeSnippet, type TermWeights } from "../text/analysis/snippet.ts";
import { localDay } from "../text/dates/calendar.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { judgeRelevance } from "./relevance.ts";

export interface RecallTrigger {
  readonly moment: "prompt" | "failure";
  /** Redacted. */
  readonly text: string;
  /** The chats that it knows already: its own, and the one that it was handed. */
  readonly knownSessions?: readonly string[];
  /** The ids of the items that it has had. */
  readonly given?: ReadonlySet<string>;
}

export interface RecalledItem extends InjectedItem {
  /** As the model reads it. */
  readonly line: string;
}

const [maxItems, queryChars, snippetChars] = [3, 600, 400];
/** Only the first few by rank may speak, and only those with this share of the best one's margin. */
const [leaders, minShare] = [6, 0.8];
/** "Run the tests" is about nothing, however well a note matches it. */
const minTerms = 3;

/** The few items that clearly bear on a prompt or a failure. Usually none. */
export async function recall(readContext: ReadContext, occasion: RecallTrigger): Promise<RecalledItem[]> {
  const { moment, knownSessions = [], given } = occasion;
  const [query, ...alt_queries] = wordingsOf(occasion);
  if (query === undefined) return [];
  const phase = resolvePhase(moment === "failure" ? "P3" : "P0", readContext.settings.config.phases);
  const asked = { query, alt_queries, mode: "hybrid" as const, limit: leaders, phase };
  const meaning = await embedQuery(readContext, asked);
  const conditions = [
    ...buildFilters({ include_procedure: true }, readContext.scope),
    ...notRatedWrong(readContext),
    ...knownSessions.map((session) => ({ sql: "session IS NOT ?", parameters: [session] })),
  ];

  const read = (snapshot: Snapshot) => {
    const question = parseQuery(snapshot, asked, meaning);
    const { ranked } = rankItems(snapshot, question, buildFilterMask(snapshot, conditions));
    const terms = question.variants.flatMap((wording) => wording.terms);
    const weights = new Map(terms.map(({ term, importance }) => [term, importance]));
    const clear = scoreEvidence(snapshot, question, ranked.slice(0, leaders)).flatMap(({ ranked, evidence }) => {
      const match = readPassage(snapshot, ranked, weights);
      // A search adds wordings of its own, which are too short to be trusted here.
      const verdicts = [query, ...alt_queries].flatMap(
        (text, index) => judgeRelevance(match, text, evidence[index]) ?? [],
      );
      const [verdict] = verdicts.sort((a, b) => b.margin - a.margin);
      return verdict ? { ...match, ...verdict } : [];
    });
    // A procedure is only pointed to, so it must not silence an item that can be given.
    const best = Math.max(...clear.flatMap(({ margin, type }) => (type === "procedure" ? [] : margin)));
    const news = clear.filter(({ id, status, margin }) => margin >= minShare * best && !status && !given?.has(id));
    return { matches: dropDuplicates(news, maxItems, weights).kept, weights };
  };
  const { matches, weights } = await withCurrentHistory(readContext, read, (found) => found.matches);
  return orderByFeedback(annotate(readContext, matches, gitTimeoutMs)).map((match) => {
    const { id, path, title, why } = match;
    return { id, path, title, why, line: lineOf(match, weights) };
  });
}

/** Most of a failure's output is noise, so the lines that say what went wrong are searched for by themselves. */
function wordingsOf({ moment, text }: RecallTrigger): string[] {
  const ends = (whole: string) =>
    whole.length > queryChars ? `${whole.slice(0, queryChars / 2)} ${whole.slice(-queryChars / 2)}` : whole;
  const wordings = [text, ...(moment === "failure" ? findErrorLines(text) : [])].map((one) => ends(one).toWellFormed());
  const [whole, first, ...rest] = new Set(wordings.filter((one) => sum([...weighTerms(one).values()]) >= minTerms));
  return [whole, first, rest.at(-1)].filter((wording) => wording !== undefined);
}

function lineOf(match: Passage, weights: TermWeights): string {
  const { id, path, type, title, date, tier } = match;
  const { text, lines } = match.whole ?? match;
  const [label, snippet] = [makeSnippet(title, new Map(), 80), makeSnippet(text, weights, snippetChars)];
  const where = tier === "knowledge" ? path : `${path}, lines ${lines.join("-")}`;
  const said =
    type === "procedure"
      ? `A procedure matches, and was left out. For its steps, run \`ams read ${quoteForShell(id)}\`.`
      : snippet;
  return `- ${said.startsWith(label) ? "" : `${label}: `}${said} (${type}, ${localDay(date)}, ${where})${formatWarnings(match)}`;
}

/** What a hook wants of the searchable memory, as plain data: that memory may be on a server. */
export type HookLookup = RelayInput<"relay_recall">;
export type HookLookupResult = RelayOutput<"relay_recall">;

export async function lookUpForHook(readContext: ReadContext, wanted: HookLookup): Promise<HookLookupResult> {
  const { wantsPinned, wasCompacted, occasion } = wanted;
  // A compaction has taken what was given before.
  const pinned = wantsPinned
    ? readPinnedItems(readContext).filter(({ id }) => wasCompacted || !wanted.given.includes(id))
    : [];
  const given = new Set([...wanted.given, ...pinned.map(({ id }) => id)]);
  return { pinned, recalled: occasion ? await recall(readContext, { ...occasion, given }) : [] };
}
