// A context pack is what an agent should know before a task: a search in phase P0, budgeted in tokens, together with
// the latest session summaries.

import { isDeepStrictEqual } from "node:util";
import { sumBy } from "es-toolkit";
import { findNewestItems } from "../browse/recent.ts";
import { resolvePhase } from "../config/phases.ts";
import type { Monitor } from "../platform/progress.ts";
import { statement } from "../platform/sqlite/connection.ts";
import { plural } from "../platform/strings.ts";
import { type MeasuredFields, measureOverhead } from "../search/budget/overhead.ts";
import { notRatedWrong, orderByFeedback } from "../search/feedback.ts";
import { buildFilters } from "../search/filters.ts";
import { runPipeline } from "../search/pipeline.ts";
import { conversations, type Snapshot, withSnapshot } from "../search/reader/snapshot.ts";
import { evidenceNotice } from "../search/results/annotate.ts";
import { formatHeadingPath, readPassage, toResult } from "../search/results/passages.ts";
import type { WhyEmpty } from "../search/schemas.ts";
import type { Passage, PipelineRequest, SearchOutcome } from "../search/types.ts";
import { loadTokenCounter } from "../text/analysis/token-counter.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { ContextInput, ContextResponse, RecentSession } from "./schemas.ts";
import { type ContextPack, listPackSources, measuredFieldsOf, packToTokens, shortenLabel } from "./token-budget.ts";

interface ContextRequest extends Omit<ContextInput, "alt_queries">, Pick<PipelineRequest, "alt_queries"> {
  /** Other fields of the response that carry memory. Their tokens are taken from the budget first. */
  readonly otherFields?: MeasuredFields;
}

/** A pack has a section for about this many tokens of its budget, but never fewer sections than the phase has items. */
const tokensPerSection = 300;
const maxSections = 40;
/** A decision's reasons are of little use without its outcome, so an item within these limits is given whole. */
const maxWholeItemTokens = 400;
const maxWholeItemChunks = 12;
const maxSessions = 3;
const sessionSummaryLength = 160;

export function packContext(
  readContext: ReadContext,
  request: ContextRequest,
  monitor?: Monitor,
): Promise<ContextResponse> {
  const phase = resolvePhase("P0", readContext.settings.config.phases);
  const limit = Math.min(maxSections, Math.max(phase.items, Math.floor(request.max_tokens / tokensPerSection)));
  const search: PipelineRequest = {
    ...request,
    query: request.task,
    mode: "hybrid",
    phase,
    limit,
    extraFilters: notRatedWrong(readContext),
    readWhole: readShortItem,
  };
  return runPipeline(readContext, search, (outcome) => buildPack(readContext, request, outcome), monitor);
}

function buildPack(readContext: ReadContext, request: ContextRequest, outcome: SearchOutcome): ContextResponse {
  const { max_tokens, otherFields } = request;
  const { passages, termWeights, total, whyEmpty, notices } = outcome;
  const { tokenizer } = readContext.settings;
  const sessions = readRecentSessions(readContext, request, passages);
  const pack = packInFeedbackOrder(passages, (ordered) =>
    packToTokens({ passages: ordered, sessions, termWeights, otherFields }, max_tokens, tokenizer),
  );

  const response: ContextResponse = {
    context_pack: { notice: evidenceNotice, sections: pack.sections, omitted: total - pack.sections.length },
    recent_sessions: pack.sessions,
    sources: listPackSources(pack),
    memory_prompt_overhead: measureOverhead(measuredFieldsOf(pack, otherFields), tokenizer),
  };
  if (pack.sections.length === 0)
    response.why_empty = whyEmpty ? shorten(whyEmpty) : explainNothingFits(total, max_tokens);
  if (notices.length > 0) response.notices = [...notices];
  return response;
}

/** Relevance alone decides what is in the pack. Feedback then reorders it, unless a section would no longer fit. */
function packInFeedbackOrder(
  passages: readonly Passage[],
  pack: (ordered: readonly Passage[]) => ContextPack,
): ContextPack {
  const byRelevance = pack(passages);
  const included = passages.filter(({ id }) => byRelevance.sections.some((section) => section.id === id));
  const reordered = orderByFeedback(included);
  if (reordered.every((passage, position) => passage === included[position])) return byRelevance;
  const byFeedback = pack(reordered);
  return byFeedback.sections.length === byRelevance.sections.length ? byFeedback : byRelevance;
}

/** Most tasks start with an empty pack, so its explanation keeps only one sentence and one suggestion. */
function shorten({ reason, message, suggestions }: WhyEmpty): WhyEmpty {
  return { reason, message: message.replace(/(?<=\.) .*/s, ""), suggestions: suggestions.slice(0, 1) };
}

function explainNothingFits(matchCount: number, maxTokens: number): WhyEmpty {
  return {
    reason: "task_budget_spent",
    message: `${plural(matchCount, "item")} would match, but none fits in ${plural(maxTokens, "token")}.`,
    suggestions: [`Ask again with --max-tokens ${Math.max(500, 2 * maxTokens)}.`],
  };
}

interface ChunkRow {
  firstLine: number;
  lastLine: number;
  tokens: number | null;
  headingPath: string;
  text: string;
}

/** Joins the chunks of a short note. Returns undefined for a chat, a long note, or a note that is only one chunk. */
function readShortItem(snapshot: Snapshot, item: number): Passage["whole"] {
  if (snapshot.cached(conversations).isChat[item]) return undefined;
  const sql = `
    SELECT first_line AS firstLine, last_line AS lastLine, tokens, trail AS headingPath, text
    FROM chunks WHERE item = ? ORDER BY id LIMIT ${maxWholeItemChunks + 1}`;
  const chunks = statement<ChunkRow>(snapshot.db, sql).all(item);
  if (chunks.length < 2 || chunks.length > maxWholeItemChunks) return undefined;
  if (sumBy(chunks, ({ tokens, text }) => tokens ?? loadTokenCounter()(text)) > maxWholeItemTokens) return undefined;

  const blocks = chunks.map(({ headingPath, text }, index) => {
    const startsSection = headingPath && headingPath !== chunks[index - 1]?.headingPath;
    return startsSection ? `## ${formatHeadingPath(headingPath)}\n${text}`.trimEnd() : text;
  });
  return { text: blocks.join("\n\n"), lines: [chunks[0]?.firstLine ?? 1, chunks.at(-1)?.lastLine ?? 1] };
}

/** Reads the newest session summaries, except those whose chat is already among the passages. */
function readRecentSessions(
  readContext: ReadContext,
  { all_projects }: ContextRequest,
  passages: readonly Passage[],
): RecentSession[] {
  return withSnapshot(readContext.db, (snapshot) => {
    const conditions = [
      { sql: "tier = 'record' AND type = 'session'", parameters: [] },
      ...buildFilters({ all_projects }, readContext.scope),
      ...notRatedWrong(readContext),
    ];
    return findNewestItems(snapshot, conditions, maxSessions).flatMap((item) => {
      const session = readPassage(snapshot, { item, score: 0 });
      const { path, title, date, snippet, source } = toResult(session, new Map(), sessionSummaryLength);
      if (source && passages.some((passage) => isDeepStrictEqual(passage.source, source))) return [];
      return { path, title: shortenLabel(title), date, summary: snippet };
    });
  });
}
