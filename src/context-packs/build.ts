import { isDeepStrictEqual } from "node:util";
import { sum } from "es-toolkit";
import { newestItems } from "../browse/recent.ts";
import { resolvePhase } from "../config/phases.ts";
import type { Monitor } from "../platform/progress.ts";
import { statement } from "../platform/sqlite/connection.ts";
import { plural } from "../platform/strings.ts";
import { type MeasuredFields, measureOverhead, type Overhead } from "../search/budget/overhead.ts";
import { notRatedWrong, orderByFeedback } from "../search/feedback.ts";
import { buildFilters } from "../search/filters.ts";
import { type FindRequest, find } from "../search/pipeline.ts";
import { dropDuplicates } from "../search/ranking/dedupe.ts";
import { conversationsOf } from "../search/reader/conversations.ts";
import { type Snapshot, withSnapshot } from "../search/reader/snapshot.ts";
import { type Appraised, annotate, evidenceNotice } from "../search/results/annotate.ts";
import { type Passage, readPassage, toResult } from "../search/results/passages.ts";
import type { WhyEmpty } from "../search/results/why-empty.ts";
import { loadTokenCounter } from "../text/analysis/token-counter.ts";
import type { Notice, ReadContext } from "../transactions/read-context.ts";
import {
  measuredFieldsOf,
  type Pack,
  packToTokens,
  type RecentSession,
  type Section,
  shortLabel,
  sourcesOf,
} from "./token-budget.ts";

export interface ContextRequest
  extends Pick<FindRequest, "alt_queries" | "rerank" | "all_projects" | "include_expired" | "include_procedure"> {
  readonly task: string;
  readonly max_tokens: number;
  /** Other fields of the reply that carry memory. They come first within the budget. */
  readonly beside?: MeasuredFields;
}

export interface ContextResponse {
  context_pack: { notice: string; sections: Section[]; omitted: number };
  recent_sessions: RecentSession[];
  sources: string[];
  memory_prompt_overhead: Overhead;
  why_empty?: WhyEmpty;
  notices?: Notice[];
}
/** A section for about this many tokens of the budget, and no fewer than a phase's six. */
const tokensASection = 300;
/** A decision's reasons are of little use without its outcome, so an item this short is given whole. */
const wholeItemTokens = 400;
const [maxSessions, summaryLength] = [3, 160];

/** What an agent should know before `task`, within `max_tokens`. */
export async function packContext(
  readContext: ReadContext,
  request: ContextRequest,
  monitor?: Monitor,
): Promise<ContextResponse> {
  const { task: query, max_tokens, beside } = request;
  const { config, tokenizer } = readContext.settings;
  const phase = resolvePhase("P0", config.phases);
  const limit = Math.min(40, Math.max(phase.items, Math.floor(max_tokens / tokensASection)));
  const finding = await find(
    readContext,
    { ...request, query, phase, limit, mode: "hybrid", omitsWrong: true },
    { monitor, enrich: readWhole },
  );
  const matches = annotate(readContext, dropDuplicates(finding.matches, limit, finding.weights).kept);
  const sessions = withSnapshot(readContext.db, (snapshot) => recentSessions(snapshot, readContext, request, matches));
  const packOf = (inOrder: readonly Passage[]) =>
    packToTokens({ matches: inOrder, sessions, weights: finding.weights, beside }, max_tokens, tokenizer);
  const pack = packByReputation(matches, packOf);

  const answer: ContextResponse = {
    context_pack: { notice: evidenceNotice, sections: pack.sections, omitted: finding.total - pack.sections.length },
    recent_sessions: pack.sessions,
    sources: sourcesOf(pack),
    memory_prompt_overhead: measureOverhead(measuredFieldsOf(pack, beside), tokenizer),
  };
  if (pack.sections.length === 0) {
    answer.why_empty = inBrief(finding.why_empty) ?? {
      reason: "task_budget_spent",
      message: `${plural(finding.total, "item")} would match, but none fits in ${plural(max_tokens, "token")}.`,
      suggestions: [`Ask again with --max-tokens ${Math.max(500, 2 * max_tokens)}.`],
    };
  }
  if (finding.notices.length > 0) answer.notices = [...finding.notices];
  return answer;
}

/** Relevance alone says what is in it. Feedback then orders that, unless something would no longer fit. */
function packByReputation(matches: readonly Appraised<Passage>[], packOf: (inOrder: readonly Passage[]) => Pack): Pack {
  const plain = packOf(matches);
  const packed = matches.filter(({ id }) => plain.sections.some((section) => section.id === id));
  const reordered = orderByFeedback(packed);
  if (reordered.every((match, place) => match === packed[place])) return plain;
  const pack = packOf(reordered);
  return pack.sections.length === plain.sections.length ? pack : plain;
}

/** Most tasks start with a miss, so it must cost little. A search gives the details. */
function inBrief(why: WhyEmpty | undefined): WhyEmpty | undefined {
  return (
    why && {
      reason: why.reason,
      message: why.message.replace(/(?<=\.) .*/s, ""),
      suggestions: why.suggestions.slice(0, 1),
    }
  );
}

interface Part {
  first_line: number;
  last_line: number;
  tokens: number | null;
  trail: string;
  text: string;
}

function readWhole(snapshot: Snapshot, item: number): Pick<Passage, "whole"> {
  if (snapshot.cached(conversationsOf).isChat[item]) return {};
  const sql = "SELECT first_line, last_line, tokens, trail, text FROM chunks WHERE item = ? ORDER BY id LIMIT 13";
  const parts = statement<Part>(snapshot.db, sql).all(item);
  if (
    parts.length < 2 ||
    parts.length > 12 ||
    sum(parts.map(({ tokens, text }) => tokens ?? loadTokenCounter()(text))) > wholeItemTokens
  )
    return {};
  const blocks = parts.map(({ trail, text }, index) =>
    trail && trail !== parts[index - 1]?.trail ? `## ${trail.replaceAll("\n", " › ")}\n${text}`.trimEnd() : text,
  );
  return { whole: { text: blocks.join("\n\n"), lines: [parts[0]?.first_line ?? 1, parts.at(-1)?.last_line ?? 1] } };
}

function recentSessions(
  snapshot: Snapshot,
  readContext: ReadContext,
  { all_projects }: ContextRequest,
  matches: readonly Passage[],
): RecentSession[] {
  const conditions = [
    { sql: "tier = 'record' AND type = 'session'", parameters: [] },
    ...buildFilters({ all_projects }, readContext.scope),
    ...notRatedWrong(readContext),
  ];
  return newestItems(snapshot, conditions, maxSessions).flatMap((item) => {
    const match = readPassage(snapshot, { item, score: 0 });
    const { path, title, date, snippet, source } = toResult(match, new Map(), summaryLength);
    if (source && matches.some((other) => isDeepStrictEqual(other.source, source))) return [];
    return { path, title: shortLabel(title), date, summary: snippet };
  });
}
