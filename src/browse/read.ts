import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { selectColumn } from "../platform/sqlite/connection.ts";
import { countPayloadTokens, measureOverhead, type Overhead } from "../search/budget/overhead.ts";
import { loadRatings, summarizeFeedback } from "../search/feedback.ts";
import { findItemRecords, type ItemSummary, readItemRecord, readItemSummary } from "../search/reader/items.ts";
import { type Snapshot, withScopedSnapshot } from "../search/reader/snapshot.ts";
import { annotate, evidenceNotice } from "../search/results/annotate.ts";
import { detailsToShow, marksOf, readStatus, type SearchResult } from "../search/results/passages.ts";
import { splitAttached } from "../store/layout.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { resolveReadPaths } from "../store/notes/note-path.ts";
import { parseChat } from "../text/chat/chat-file.ts";
import { splitIntoPieces, splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { textOfFile } from "./file-text.ts";
import { findItem, namesTheFile } from "./find-item.ts";
import { type Lines, pageOf } from "./pagination.ts";

export interface ReadRequest {
  readonly target: string;
  /** `12`, `12-40` or `12-`. */
  readonly lines?: string;
  /** Characters of the first line to pass over. */
  readonly offset?: number;
  readonly max_tokens: number;
}

type DoubtfulItem = Pick<SearchResult, "id" | "status" | "superseded_by" | "flagged"> & { line: number };

export interface Reading extends Omit<SearchResult, "score" | "snippet"> {
  notice: string;
  total_lines: number;
  text: string;
  /** The marked items in `text` that are superseded, deprecated or flagged. */
  doubtful_items?: DoubtfulItem[];
  /** The request that goes on from here. */
  next?: { target: string; lines?: string; offset?: number };
  memory_prompt_overhead: Overhead;
}

/** The index says what may be read, so only what a search could find; the text comes from the file. */
export function readItem(readContext: ReadContext, request: ReadRequest): Reading {
  const { db, scope, settings } = readContext;
  const { target, max_tokens } = request;
  const store = new MemoryStore(scope, settings.home);
  refuseOutside(store, target);
  const { item, file, laterPart, doubtful } = withScopedSnapshot(readContext, (snapshot) => {
    const row = findItem(readContext, target);
    const record = readItemRecord(db, row);
    const [doubts = {}] = annotate(readContext, [{ record }]);
    const item = {
      ...readItemSummary(snapshot, row),
      ...readStatus(snapshot, row),
      ...detailsToShow(record),
      ...marksOf(doubts),
    };
    const doubtful = doubtfulItemsOf(readContext, snapshot, record.file);
    return { item, file: record.file, laterPart: partAfter(readContext, item), doubtful };
  });
  // History is not watched, so its file may have gone, or become a link, since it was indexed.
  if (!splitAttached(file).attached && !store.has(file))
    throw new AmsError("NOT_FOUND", `${item.path} has been deleted.`, "Run `ams index`.");

  const text = textOfFile(scope, file);
  const lines = text.replace(/\n$/, "").split("\n");
  const own =
    item.tier === "knowledge" && !namesTheFile(target, file) ? linesOfMarkedItem(text, file, item.id) : undefined;
  const [first, last] = request.lines ? toLines(request.lines) : (own ?? [1, lines.length]);
  if (first > lines.length)
    throw new AmsError("INVALID_INPUT", `lines: ${item.path} ends at line ${lines.length}.`, "Ask for earlier lines.");

  const { rest, ...page } = pageOf(lines, {
    wanted: [first, Math.min(last, lines.length)],
    offset: request.offset,
    turns: item.tier === "history" ? (parseChat(text)?.turns.map((turn) => turn.lines) ?? []) : [],
    fits: (part) => countPayloadTokens({ text: part }, settings.tokenizer) <= max_tokens,
  });
  const next = rest
    ? { target, lines: rest.lines.join("-"), ...(rest.offset && { offset: rest.offset }) }
    : laterPart && page.lines[1] === lines.length && { target: laterPart };
  const doubtful_items =
    own && !request.lines ? [] : doubtful.filter(({ line }) => line >= page.lines[0] && line <= page.lines[1]);
  return {
    ...item,
    notice: evidenceNotice,
    ...page,
    total_lines: lines.length,
    ...(doubtful_items.length > 0 && { doubtful_items }),
    ...(next && { next }),
    memory_prompt_overhead: measureOverhead({ text: page.text }, settings.tokenizer),
  };
}

/** A note's own text does not say that another item has replaced one of its marked items. */
function doubtfulItemsOf(readContext: ReadContext, snapshot: Snapshot, file: string): DoubtfulItem[] {
  const ratings = loadRatings(readContext);
  return findItemRecords(readContext.db, [{ sql: "file = ?", parameters: [file] }]).flatMap((record) => {
    const marks = marksOf({
      ...readStatus(snapshot, record.row),
      flagged: summarizeFeedback(record, ratings).complaint?.signal,
    });
    return !isWholeFile(record) && Object.keys(marks).length > 0 ? { id: record.id, line: record.line, ...marks } : [];
  });
}

function refuseOutside(store: MemoryStore, target: string): void {
  try {
    resolveReadPaths(store, target);
  } catch (error) {
    // No file has such a name, but a title may.
    if (systemCodeOf(error) !== "ENAMETOOLONG") throw error;
  }
}

function toLines(range: string): Lines {
  const [first, last = first] = range.split("-").map((line) => Number(line || Number.POSITIVE_INFINITY));
  if (first && last && first <= last) return [first, last];
  throw new AmsError("INVALID_INPUT", `lines: ${range} ends before it starts.`, "Swap the two.");
}

function linesOfMarkedItem(text: string, file: string, id: string): Lines | undefined {
  let first = 1;
  for (const piece of splitIntoPieces(text, file)) {
    const count = splitKeepingLineEnds(piece.text).length;
    if (piece.id === id) return [first, first + count - 1];
    first += count;
  }
  return undefined;
}

/** The file in which a long chat goes on. */
function partAfter({ db }: ReadContext, { source, tier, path }: ItemSummary): string | undefined {
  if (!source || tier !== "history") return undefined;
  const sql = "SELECT path FROM items WHERE session = ? AND agent = ? AND tier = 'history' ORDER BY length(path), path";
  const parts = selectColumn<string>(db, sql, source.session_id, source.agent);
  return parts[parts.indexOf(path) + 1];
}
