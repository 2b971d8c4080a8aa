import { AmsError } from "../platform/errors.ts";
import { selectColumn } from "../platform/sqlite/connection.ts";
import { findItemRecords, type ItemRecord, readItemRecord, readItemSummary } from "../search/reader/items.ts";
import { backlinksTo, followLink } from "../search/reader/link-graph.ts";
import { type Snapshot, withScopedSnapshot } from "../search/reader/snapshot.ts";
import { annotate } from "../search/results/annotate.ts";
import { detailsToShow, marksOf, readStatus } from "../search/results/passages.ts";
import { splitAttached } from "../store/layout.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { parseChat } from "../text/chat/chat-file.ts";
import { readLines, splitIntoPieces, splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { isMarker } from "../text/markdown/markers.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { textOfFile } from "./file-text.ts";
import { findItem } from "./find-item.ts";

const maxBacklinks = 200;

/** The whole file that an item is in, for a person. The index says what may be read, as it does for an agent. */
export function viewFile(readContext: ReadContext, { target, from }: { target: string; from?: string }) {
  const { db, scope, settings } = readContext;
  return withScopedSnapshot(readContext, (snapshot) => {
    const { file, path, row, tier } = readItemRecord(
      db,
      from ? followLink(readContext, target, findItem(readContext, from)) : findItem(readContext, target),
    );
    if (!splitAttached(file).attached && !new MemoryStore(scope, settings.home).has(file))
      throw new AmsError("NOT_FOUND", `${path} has been deleted.`, "Run `ams index`.");
    const text = textOfFile(scope, file);
    const records = findItemRecords(db, [{ sql: "file = ?", parameters: [file] }]);
    const items = annotate(
      readContext,
      records.map((record) => ({ record })),
    ).map(({ record, ...doubts }) => ({
      ...readItemSummary(snapshot, record.row),
      ...readStatus(snapshot, record.row),
      ...detailsToShow(record),
      ...marksOf(doubts),
    }));
    const itemsById = new Map(items.map((one) => [one.id, one]));
    function marksOfPassage(id: string) {
      const { status, superseded_by, flagged } = itemsById.get(id) ?? {};
      return marksOf({ status, superseded_by, flagged });
    }
    const item = readItemSummary(snapshot, row);
    const chat = tier === "history" ? parseChat(text) : undefined;
    const bySession = "SELECT id FROM items WHERE session = ? AND agent = ? ORDER BY tier, length(path), path";
    const ofSession = item.source ? selectColumn<number>(db, bySession, item.source.session_id, item.source.agent) : [];
    return {
      ...item,
      items,
      passages: chat
        ? []
        : passagesOf(text, file).map((passage) => ({ ...passage, ...marksOfPassage(passage.id ?? fileItemId(file)) })),
      turns: (chat?.turns ?? []).map(({ lines: [line], ...turn }) => ({ ...turn, line })),
      ...(chat?.header.subagent_of && { subagent_of: chat.header.subagent_of }),
      conversation: ofSession.map((part) => referenceTo(snapshot, part)),
      backlinks: backlinksOf(snapshot, records),
    };
  });
}

/** Front matter and markers become blank lines, so that line numbers stay true. */
function passagesOf(text: string, file: string) {
  const frontMatterLines = readLines(text).frontMatter.lineCount;
  let next = 1;
  return splitIntoPieces(text, file).flatMap(({ id, text: piece }) => {
    const [line, lines] = [next, splitKeepingLineEnds(piece)];
    next += lines.length;
    const isHidden = (one: string, index: number) =>
      line + index <= frontMatterLines || (id && isMarker(one.trimEnd()));
    const shown = lines.map((one, index) => (isHidden(one, index) ? "\n" : one)).join("");
    return shown.trim() ? { ...(id && { id }), line, text: shown } : [];
  });
}

function backlinksOf(snapshot: Snapshot, records: readonly ItemRecord[]) {
  const rows = records.map(({ row }) => row);
  return [...backlinksTo(snapshot, rows)]
    .slice(0, maxBacklinks)
    .map(([from, kind]) => ({ ...referenceTo(snapshot, from), kind }));
}

function referenceTo(snapshot: Snapshot, item: number) {
  const { id, path, title, tier } = readItemSummary(snapshot, item);
  return { id, path, title, tier };
}
