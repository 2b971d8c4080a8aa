import { statement } from "../../platform/sqlite/connection.ts";
import type { FileLocation, Tier } from "../../store/layout.ts";
import { makeSnippet, type TermWeights } from "../../text/analysis/snippet.ts";
import { unpackTurns } from "../../text/chat/chat-chunks.ts";
import { type ChatRef, turnLabels } from "../../text/chat/turn.ts";
import type { ItemDetails } from "../../text/notes/metadata.ts";
import { toNfc } from "../../text/plain-text.ts";
import { matchingTurn, transcriptOf } from "../matching-turn.ts";
import type { RetiredStatus } from "../ranking/boosts.ts";
import type { Step } from "../ranking/threshold.ts";
import type { Scored } from "../ranking/top-k.ts";
import { type ItemRecord, readItemRecord, readItemSummary } from "../reader/items.ts";
import { retiredItems, successorsOf } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Warnings } from "./annotate.ts";

export interface SearchResult extends Warnings, Pick<ItemDetails, "expires_at" | "outcome" | "confidence"> {
  id: string;
  path: string;
  scope: FileLocation["scope"];
  tier: Tier;
  type: string;
  title: string;
  date: string;
  score: number;
  snippet: string;
  lines: [number, number];
  /** The trail of headings above the snippet; in a chat, whose turn it is. */
  heading?: string;
  /** Of an imported chat or its summary. */
  source?: ChatRef;
  status?: RetiredStatus;
  /** The id of the item that replaced it. */
  superseded_by?: string;
  pinned?: true;
  /** The attached repository that it is in. */
  repository?: string;
  /** The step of the cascade that accepted it. */
  found_by?: Step;
}

interface StoredChunk {
  item: number;
  first_line: number;
  last_line: number;
  trail: string;
  lead: string;
  text: string;
  turns: string | null;
}

/** All that is needed to show an item, once its snapshot has closed. */
export interface Passage extends Omit<SearchResult, "snippet"> {
  readonly record: ItemRecord;
  /** Of its best chunk. */
  readonly text: string;
  /** The title and headings that a model reads before the text. */
  readonly lead: string;
  /** More than `text`, to be given where there is room: the exchange around a turn, or all of a short item. */
  readonly whole?: Pick<Passage, "text" | "lines">;
}

export const snippetLength = 240;

/** The chunk that matched; the item's opening if none did, or if that one is a bare heading. */
function chunkOf({ db, idOfChunk }: Snapshot, { item, chunk }: Scored): StoredChunk {
  const select = "SELECT item, first_line, last_line, trail, lead, text, turns FROM chunks";
  const matched =
    chunk === undefined ? undefined : statement<StoredChunk>(db, `${select} WHERE id = ?`).get(idOfChunk[chunk]);
  if (matched?.text || matched?.trail) return matched;
  return statement<StoredChunk>(db, `${select} WHERE item = ? ORDER BY tokens IS 0, id LIMIT 1`).get(
    item,
  ) as StoredChunk;
}

/** In a chat, `weights` choose the turn to show. */
export function readPassage(snapshot: Snapshot, hit: Scored, weights: TermWeights = new Map()): Passage {
  const chunk = chunkOf(snapshot, hit);
  const { item, first_line, last_line, trail, lead, text } = chunk;
  const record = readItemRecord(snapshot.db, item);
  return {
    ...readItemSummary(snapshot, item),
    ...detailsToShow(record),
    record,
    score: hit.score,
    text: text || (lead.split("\n").at(-1) ?? ""),
    lead: text && lead,
    lines: [first_line, last_line],
    ...(trail && { heading: trail.replaceAll("\n", " › ") }),
    ...readStatus(snapshot, hit.item),
    ...turnToShow(chunk, weights, hit),
  };
}

export function detailsToShow({ details: { expires_at, outcome, confidence } }: ItemRecord): Marks {
  return marksOf({ expires_at, outcome, confidence });
}

export function readStatus(snapshot: Snapshot, item: number): Pick<SearchResult, "status" | "superseded_by"> {
  const status = snapshot.cachedPerProject(retiredItems).get(item);
  const successor = snapshot.cachedPerProject(successorsOf).get(item);
  return { ...(status && { status }), ...(successor && { superseded_by: readItemSummary(snapshot, successor).id }) };
}

function turnToShow(chunk: StoredChunk, weights: TermWeights, { literal }: Scored): Partial<Passage> {
  const turns = chunk.turns ? unpackTurns(chunk.text, chunk.turns) : [];
  const quoting = literal && turns.find(({ text }) => toNfc(text).toLowerCase().includes(literal.toLowerCase()));
  const turn = quoting || matchingTurn(turns, weights);
  if (!turn) return {};
  return {
    text: turn.text,
    lines: [...turn.lines],
    heading: turnLabels[turn.kind],
    ...(turn.at && { date: turn.at }),
    ...(turns.length > 1 && { whole: { text: transcriptOf(turns), lines: [chunk.first_line, chunk.last_line] } }),
  };
}

export function toResult(match: Passage, weights: TermWeights = new Map(), length = snippetLength): SearchResult {
  const { id, path, scope, tier, type, title, date, score, text, lines, heading } = match;
  return {
    ...{ id, path, scope, tier, type, title, date },
    score: rounded(score),
    snippet: makeSnippet(text, weights, length),
    lines,
    ...(heading && { heading }),
    ...marksOf(match),
  };
}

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
type Marks = Pick<SearchResult, (typeof markNames)[number]>;

/** Only those that it has. */
export function marksOf(marks: Marks): Marks {
  return Object.fromEntries(markNames.flatMap((name) => (marks[name] === undefined ? [] : [[name, marks[name]]])));
}

export function rounded(score: number): number {
  return Number(score.toPrecision(4));
}
