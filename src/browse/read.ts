import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { selectColumn } from "../platform/sqlite/connection.ts";
import { countPayloadTokens, measureOverhead } from "../search/budget/overhead.ts";
import { loadRatings, summarizeFeedback } from "../search/feedback.ts";
import { isRetired } from "../search/filters.ts";
import { findItemRecords, type ItemRecord, type ItemSummary, readItemRecord } from "../search/reader/items.ts";
import { type Snapshot, withScopedSnapshot } from "../search/reader/snapshot.ts";
import { annotate, evidenceNotice } from "../search/results/annotate.ts";
import { pickMarks, readStatus } from "../search/results/passages.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { resolveReadPaths } from "../store/notes/note-path.ts";
import { parseChat } from "../text/chat/chat-file.ts";
import { splitIntoPieces, splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { fileItemId, isWholeFile } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem, inFile, refersToFile, rejectRetired } from "./find-item.ts";
import { describeItem, readRedactedFile, requireFile } from "./item-content.ts";
import { cutPage, type LineRange, type TextPage } from "./pagination.ts";
import type { ReadInput, ReadResponse } from "./schemas.ts";

type ItemWarning = NonNullable<ReadResponse["doubtful_items"]>[number];

/** Reads one page of an item for an agent, within `max_tokens`. */
export function readItem(readContext: ReadContext, input: ReadInput): ReadResponse {
  const { scope, settings } = readContext;
  const { target } = input;
  rejectPathOutsideMemory(readContext, target);
  const { record, item, nextPart, itemWarnings } = lookUpItem(readContext, target);
  requireFile(readContext, record);

  rejectRetired(record);

  const text = blankRetiredItems(readContext, record.file, readRedactedFile(scope, record.file));
  const lines = text.replace(/\n$/, "").split("\n");
  const mayBeMarkedItem = item.tier === "knowledge" && !refersToFile(target, record.file);
  const itemRange = mayBeMarkedItem ? findMarkedItemRange(text, record) : undefined;
  const [first, last] = input.lines ? parseLineRange(input.lines) : (itemRange ?? [1, lines.length]);
  if (first > lines.length)
    throw new AmsError("INVALID_INPUT", `lines: ${item.path} ends at line ${lines.length}.`, "Ask for earlier lines.");

  const chat = item.tier === "history" ? parseChat(text) : undefined;
  const page = cutPage(lines, {
    range: [first, Math.min(last, lines.length)],
    offset: input.offset,
    turns: chat?.turns.map((turn) => turn.lines) ?? [],
    fits: (part) => countPayloadTokens({ text: part }, settings.tokenizer) <= input.max_tokens,
  });
  const next = buildNextRequest(target, page, page.lines[1] === lines.length ? nextPart : undefined);
  // An item that is read alone has its marks in the response's own fields.
  const isItemAlone = itemRange && !input.lines;
  const doubtful_items = isItemAlone
    ? []
    : itemWarnings.filter(({ line }) => line >= page.lines[0] && line <= page.lines[1]);
  return {
    ...item,
    notice: evidenceNotice,
    lines: page.lines,
    text: page.text,
    total_lines: lines.length,
    ...(doubtful_items.length > 0 && { doubtful_items }),
    ...(next && { next }),
    memory_prompt_overhead: measureOverhead({ text: page.text }, settings.tokenizer),
  };
}

function rejectPathOutsideMemory({ scope, settings }: ReadContext, target: string): void {
  try {
    resolveReadPaths(new MemoryStore(scope, settings.home), target);
  } catch (error) {
    // The target is too long to be a file's name, but it may still be a title.
    if (systemCodeOf(error) !== "ENAMETOOLONG") throw error;
  }
}

/** A path leads to the first item of its note. If that item is retired, the note's other items can still be read. */
function findItemToRead(readContext: ReadContext, target: string): ItemRecord {
  const record = readItemRecord(readContext.db, findItem(readContext, target));
  if (!record.details.retired_at || !refersToFile(target, record.file)) return record;
  return findItemRecords(readContext.db, [inFile(record.file)]).find(({ details }) => !details.retired_at) ?? record;
}

/** Takes the text of retired items out of a note, and keeps the line numbers of the other items. */
function blankRetiredItems({ db }: ReadContext, file: string, text: string): string {
  const retired = new Set(findItemRecords(db, [inFile(file), { sql: isRetired, parameters: [] }]).map(({ id }) => id));
  if (retired.size === 0) return text;
  return splitIntoPieces(text, file)
    .map((piece) => (retired.has(piece.id ?? fileItemId(file)) ? piece.text.replace(/[^\n]/g, "") : piece.text))
    .join("");
}

function lookUpItem(readContext: ReadContext, target: string) {
  return withScopedSnapshot(readContext, (snapshot) => {
    const record = findItemToRead(readContext, target);
    const [annotated = { record }] = annotate(readContext, [{ record }]);
    const item = describeItem(snapshot, annotated);
    return {
      record,
      item,
      nextPart: findNextPart(snapshot, item),
      itemWarnings: findItemWarnings(readContext, snapshot, record.file),
    };
  });
}

/** Lists the file's marked items that are outdated or flagged, because the file's own text does not say so. */
function findItemWarnings(readContext: ReadContext, snapshot: Snapshot, file: string): ItemWarning[] {
  const ratings = loadRatings(readContext);
  return findItemRecords(readContext.db, [inFile(file)]).flatMap((record) => {
    const flagged = summarizeFeedback(record, ratings).complaint?.signal;
    const marks = pickMarks({ ...readStatus(snapshot, record.row), flagged });
    return !isWholeFile(record) && Object.keys(marks).length > 0 ? { id: record.id, line: record.line, ...marks } : [];
  });
}

/** Returns the path of the file in which a long chat continues. */
function findNextPart({ db }: Snapshot, { source, tier, path }: ItemSummary): string | undefined {
  if (!source || tier !== "history") return undefined;
  const sql = "SELECT path FROM items WHERE session = ? AND agent = ? AND tier = 'history' ORDER BY length(path), path";
  const parts = selectColumn<string>(db, sql, source.session_id, source.agent);
  return parts[parts.indexOf(path) + 1];
}

function buildNextRequest(target: string, { rest }: TextPage, nextPart: string | undefined): ReadResponse["next"] {
  if (rest) return { target, lines: rest.lines.join("-"), ...(rest.offset && { offset: rest.offset }) };
  return nextPart ? { target: nextPart } : undefined;
}

/** Parses `12`, `12-40` or `12-`. */
function parseLineRange(range: string): LineRange {
  const [first, last = first] = range.split("-").map((line) => Number(line || Number.POSITIVE_INFINITY));
  if (first && last && first <= last) return [first, last];
  throw new AmsError("INVALID_INPUT", `lines: ${range} ends before it starts.`, "Swap the two.");
}

function findMarkedItemRange(text: string, { file, id }: ItemRecord): LineRange | undefined {
  let first = 1;
  for (const piece of splitIntoPieces(text, file)) {
    const lineCount = splitKeepingLineEnds(piece.text).length;
    if (piece.id === id) return [first, first + lineCount - 1];
    first += lineCount;
  }
  return undefined;
}
