import { splitAttached } from "../ledger/layout.ts";
import { Ledger } from "../ledger/ledger.ts";
import { readablePaths } from "../ledger/note-path.ts";
import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { selectColumn } from "../platform/sqlite.ts";
import { parseChat } from "../text/chat.ts";
import { linesOf, piecesOf } from "../text/sections.ts";
import { appraise } from "./appraise.ts";
import { evidenceNotice } from "./context.ts";
import { textOfFile } from "./file-text.ts";
import { findItem, namesTheFile } from "./find-item.ts";
import { recordOf } from "./item-record.ts";
import type { Memory } from "./memory.ts";
import { type Overhead, overheadOf, tokensOf } from "./overhead.ts";
import { type Lines, pageOf } from "./page.ts";
import { detailsToShow, type ItemSummary, marksOf, type Result, standingOf, summaryOf } from "./results.ts";
import { withScopedSnapshot } from "./snapshot.ts";

export interface ReadRequest {
  readonly target: string;
  /** `12`, `12-40` or `12-`. */
  readonly lines?: string;
  /** Characters of the first line to pass over. */
  readonly offset?: number;
  readonly max_tokens: number;
}

export interface Reading extends Omit<Result, "score" | "snippet"> {
  notice: string;
  total_lines: number;
  text: string;
  /** The request that goes on from here. */
  next?: { target: string; lines?: string; offset?: number };
  memory_prompt_overhead: Overhead;
}

/** The index says what may be read, so only what a search could find; the text comes from the file. */
export function readItem(memory: Memory, request: ReadRequest): Reading {
  const { db, scope, settings } = memory;
  const { target, max_tokens } = request;
  const ledger = new Ledger(scope, settings.home);
  refuseOutside(ledger, target);
  const { item, file, laterPart } = withScopedSnapshot(memory, (snapshot) => {
    const row = findItem(memory, target);
    const record = recordOf(db, row);
    const [doubts = {}] = appraise(memory, [{ record }]);
    const item = {
      ...summaryOf(snapshot, row),
      ...standingOf(snapshot, row),
      ...detailsToShow(record),
      ...marksOf(doubts),
    };
    return { item, file: record.file, laterPart: partAfter(memory, item) };
  });
  // History is not watched, so its file may have gone, or become a link, since it was indexed.
  if (!splitAttached(file).attached && !ledger.has(file))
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
    fits: (part) => tokensOf({ text: part }, settings.tokenizer) <= max_tokens,
  });
  const next = rest
    ? { target, lines: rest.lines.join("-"), ...(rest.offset && { offset: rest.offset }) }
    : laterPart && page.lines[1] === lines.length && { target: laterPart };
  return {
    ...item,
    notice: evidenceNotice,
    ...page,
    total_lines: lines.length,
    ...(next && { next }),
    memory_prompt_overhead: overheadOf({ text: page.text }, settings.tokenizer),
  };
}

function refuseOutside(ledger: Ledger, target: string): void {
  try {
    readablePaths(ledger, target);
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
  for (const piece of piecesOf(text, file)) {
    const count = linesOf(piece.text).length;
    if (piece.id === id) return [first, first + count - 1];
    first += count;
  }
  return undefined;
}

/** The file in which a long chat goes on. */
function partAfter({ db }: Memory, { source, tier, path }: ItemSummary): string | undefined {
  if (!source || tier !== "history") return undefined;
  const sql = "SELECT path FROM items WHERE session = ? AND agent = ? AND tier = 'history' ORDER BY length(path), path";
  const parts = selectColumn<string>(db, sql, source.session_id, source.agent);
  return parts[parts.indexOf(path) + 1];
}
