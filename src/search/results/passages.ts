// Reads the text of a hit as a `Passage`, and turns a passage into the `SearchResult` that callers see.

import { sumBy, uniq } from "es-toolkit";
import { statement } from "../../platform/sqlite/connection.ts";
import { findMatches, makeSnippet, type TermWeights } from "../../text/analysis/snippet.ts";
import { type DatedTurn, unpackTurns } from "../../text/chat/chat-chunks.ts";
import { turnLabels } from "../../text/chat/turn.ts";
import { toNfc } from "../../text/plain-text.ts";
import { type ItemRecord, readItemRecord, readItemSummary } from "../reader/items.ts";
import { outdatedItems, successorsOf } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { SearchResult } from "../schemas.ts";
import type { Hit, Passage } from "../types.ts";

export const defaultSnippetLength = 240;

interface ChunkRow {
  item: number;
  firstLine: number;
  lastLine: number;
  /** The headings above the chunk, one on each line. */
  headingPath: string;
  contextPrefix: string;
  text: string;
  turns: string | null;
}

/** In a chat, `termWeights` choose which turn to show. */
export function readPassage(snapshot: Snapshot, hit: Hit, termWeights: TermWeights = new Map()): Passage {
  const chunk = readChunk(snapshot, hit);
  // The chunk may belong to another item of the hit's conversation.
  const { item, firstLine, lastLine, headingPath, contextPrefix, text } = chunk;
  const record = readItemRecord(snapshot.db, item);
  return {
    ...readItemSummary(snapshot, item),
    ...pickDetailMarks(record),
    record,
    score: hit.score,
    // A chunk with no text shows its last heading.
    text: text || (contextPrefix.split("\n").at(-1) ?? ""),
    contextPrefix: text && contextPrefix,
    lines: [firstLine, lastLine],
    ...(headingPath && { heading: formatHeadingPath(headingPath) }),
    ...readStatus(snapshot, hit.item),
    ...narrowToTurn(chunk, termWeights, hit),
  };
}

export function formatHeadingPath(headingPath: string): string {
  return headingPath.replaceAll("\n", " › ");
}

/**
 * Reads the chunk that matched. If none did, or that chunk is only a title, it reads the item's first chunk with text.
 */
function readChunk({ db, idOfChunk }: Snapshot, { item, chunk }: Hit): ChunkRow {
  const select = `
    SELECT item, first_line AS firstLine, last_line AS lastLine, trail AS headingPath, lead AS contextPrefix, text, turns
    FROM chunks`;
  const matched =
    chunk === undefined ? undefined : statement<ChunkRow>(db, `${select} WHERE id = ?`).get(idOfChunk[chunk]);
  if (matched?.text || matched?.headingPath) return matched;
  return statement<ChunkRow>(db, `${select} WHERE item = ? ORDER BY tokens IS 0, id LIMIT 1`).get(item) as ChunkRow;
}

export function readStatus(snapshot: Snapshot, item: number): Pick<SearchResult, "status" | "superseded_by"> {
  const status = snapshot.cachedPerProject(outdatedItems).get(item);
  const successor = snapshot.cachedPerProject(successorsOf).get(item);
  return { ...(status && { status }), ...(successor && { superseded_by: readItemSummary(snapshot, successor).id }) };
}

/** For a chunk of a chat, returns the fields of the turn that matches best. The whole exchange becomes `whole`. */
function narrowToTurn(chunk: ChunkRow, termWeights: TermWeights, { substring }: Hit): Partial<Passage> {
  const turns = chunk.turns ? unpackTurns(chunk.text, chunk.turns) : [];
  const turnWithSubstring =
    substring && turns.find(({ text }) => toNfc(text).toLowerCase().includes(substring.toLowerCase()));
  const turn = turnWithSubstring || findBestTurn(turns, termWeights);
  if (!turn) return {};
  return {
    text: turn.text,
    lines: [...turn.lines],
    heading: turnLabels[turn.kind],
    ...(turn.at && { date: turn.at }),
    ...(turns.length > 1 && { whole: { text: formatExchange(turns), lines: [chunk.firstLine, chunk.lastLine] } }),
  };
}

/** Returns the turn that has the most of the query. A tie goes to the earlier turn. */
function findBestTurn(turns: readonly DatedTurn[], termWeights: TermWeights): DatedTurn | undefined {
  if (turns.length < 2 || termWeights.size === 0) return turns[0];
  const scores = turns.map(({ text }) => {
    const matchedTerms = uniq(findMatches(text, termWeights).flatMap(({ terms }) => terms));
    return sumBy(matchedTerms, (term) => termWeights.get(term) ?? 0);
  });
  return turns[scores.indexOf(Math.max(...scores))];
}

function formatExchange(turns: readonly DatedTurn[]): string {
  return turns.map(({ kind, text }) => `${turnLabels[kind]}: ${text}`).join("\n\n");
}

export function toResult(
  passage: Passage,
  termWeights: TermWeights = new Map(),
  snippetLength = defaultSnippetLength,
): SearchResult {
  const { id, path, scope, tier, type, title, date, score, text, lines, heading } = passage;
  return {
    id,
    path,
    scope,
    tier,
    type,
    title,
    date,
    score: roundScore(score),
    snippet: makeSnippet(text, termWeights, snippetLength),
    lines,
    ...(heading && { heading }),
    ...pickMarks(passage),
  };
}

/** Marks are the optional fields of a result. Responses list them in this order. */
const markNames = [
  "source",
  "status",
  "superseded_by",
  "pinned",
  "repository",
  "outcome",
  "confidence",
  "expires_at",
  "drift",
  "drift_files",
  "flagged",
  "found_by",
] as const;
type ResultMarks = Pick<SearchResult, (typeof markNames)[number]>;

/** Copies only the marks that are set. */
export function pickMarks(from: ResultMarks): ResultMarks {
  return Object.fromEntries(markNames.flatMap((name) => (from[name] === undefined ? [] : [[name, from[name]]])));
}

/** Returns the marks that come from an item's front matter or marker. */
export function pickDetailMarks({ details: { expires_at, outcome, confidence } }: ItemRecord): ResultMarks {
  return pickMarks({ expires_at, outcome, confidence });
}

export function roundScore(score: number): number {
  return Number(score.toPrecision(4));
}
