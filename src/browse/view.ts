import { selectColumn } from "../platform/sqlite/connection.ts";
import {
  findItemRecords,
  type ItemRecord,
  type ItemSummary,
  readItemRecord,
  readItemSummary,
} from "../search/reader/items.ts";
import { findBacklinks, followLink } from "../search/reader/link-graph.ts";
import { type Snapshot, withScopedSnapshot } from "../search/reader/snapshot.ts";
import { annotate } from "../search/results/annotate.ts";
import { pickMarks } from "../search/results/passages.ts";
import { parseChat } from "../text/chat/chat-file.ts";
import { readLines, splitIntoPieces, splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { isMarker } from "../text/markdown/markers.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem, inFile } from "./find-item.ts";
import { describeItem, readRedactedFile, requireFile } from "./item-content.ts";
import type { FileView } from "./schemas.ts";

const maxBacklinks = 200;

/** Shows a person the whole file that an item is in. With `from`, the target is a link in that item. */
export function viewFile(readContext: ReadContext, { target, from }: { target: string; from?: string }): FileView {
  const { db, scope } = readContext;
  return withScopedSnapshot(readContext, (snapshot) => {
    const row = from ? followLink(readContext, target, findItem(readContext, from)) : findItem(readContext, target);
    const record = readItemRecord(db, row);
    requireFile(readContext, record);
    const text = readRedactedFile(scope, record.file);
    const chat = record.tier === "history" ? parseChat(text) : undefined;

    const summary = readItemSummary(snapshot, row);
    const records = findItemRecords(db, [inFile(record.file)]);
    const annotated = annotate(
      readContext,
      records.map((inSameFile) => ({ record: inSameFile })),
    );
    const items = annotated.map((item) => describeItem(snapshot, item));
    return {
      ...summary,
      items,
      passages: chat ? [] : splitNote(text, record.file, items),
      turns: (chat?.turns ?? []).map(({ lines: [line], ...turn }) => ({ ...turn, line })),
      ...(chat?.header.subagent_of && { subagent_of: chat.header.subagent_of }),
      conversation: listConversationFiles(snapshot, summary),
      backlinks: listBacklinks(snapshot, records),
    };
  });
}

/**
 * Splits a note into its marked items and the text between them. Front matter and markers become blank lines, so that
 * line numbers stay true.
 */
function splitNote(text: string, file: string, items: FileView["items"]): FileView["passages"] {
  const itemsById = new Map(items.map((item) => [item.id, item]));
  const frontMatterLines = readLines(text).frontMatter.lineCount;
  let nextLine = 1;
  return splitIntoPieces(text, file).flatMap(({ id, text: pieceText }) => {
    const firstLine = nextLine;
    const lines = splitKeepingLineEnds(pieceText);
    nextLine += lines.length;
    const isHidden = (line: string, index: number) =>
      firstLine + index <= frontMatterLines || (id && isMarker(line.trimEnd()));
    const shownText = lines.map((line, index) => (isHidden(line, index) ? "\n" : line)).join("");
    if (!shownText.trim()) return [];
    const { status, superseded_by, flagged } = itemsById.get(id ?? fileItemId(file)) ?? {};
    return { ...(id && { id }), line: firstLine, text: shownText, ...pickMarks({ status, superseded_by, flagged }) };
  });
}

function listConversationFiles(snapshot: Snapshot, { source }: ItemSummary): FileView["conversation"] {
  if (!source) return [];
  const sql = "SELECT id FROM items WHERE session = ? AND agent = ? ORDER BY tier, length(path), path";
  return selectColumn<number>(snapshot.db, sql, source.session_id, source.agent).map((item) =>
    readReference(snapshot, item),
  );
}

function listBacklinks(snapshot: Snapshot, records: readonly ItemRecord[]): FileView["backlinks"] {
  const rows = records.map(({ row }) => row);
  return [...findBacklinks(snapshot, rows)]
    .slice(0, maxBacklinks)
    .map(([from, kind]) => ({ ...readReference(snapshot, from), kind }));
}

function readReference(snapshot: Snapshot, item: number) {
  const { id, path, title, tier } = readItemSummary(snapshot, item);
  return { id, path, title, tier };
}
