import { findItem } from "../browse/find-item.ts";
import { listProjects } from "../config/projects/projects.ts";
import { gitLogPath } from "../importing/bootstrap/git-history.ts";
import { type DocumentId, keyOfDocument, parseSummaryPath } from "../importing/documents/summary-store.ts";
import { AmsError } from "../platform/errors.ts";
import { selectColumn, selectValue, statement } from "../platform/sqlite/connection.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { Candidate } from "../store/proposals/candidate.ts";
import { chatFileName, History } from "../store/records/history.ts";
import { chatTombstone, documentTombstone } from "../store/records/tombstones.ts";
import type { ChatRef } from "../text/chat/turn.ts";
import { toLinkName } from "../text/markdown/links.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { type Erasure, removal, removalOfCandidates, removalOfHandoffs } from "./erasure.ts";

type Row = { file: string; tier: string; scope: string; title: string; agent: string | null; session: string | null };

/** A conversation with its summary and its subagents, a document's summary, or any other record. */
export function planForgetItem(store: MemoryStore, readContext: ReadContext, reference: string): Erasure {
  const { db } = readContext;
  const item =
    selectValue<number>(db, "SELECT id FROM items WHERE session = ?", reference) ?? findItem(readContext, reference);
  const row = statement<Row>(db, "SELECT file, tier, scope, title, agent, session FROM items WHERE id = ?").get(
    item,
  ) as Row;
  if (row.tier === "knowledge" || row.scope !== "user") {
    const fix = "Take an approval back with `ams reopen ID`, edit the note, or use `ams forget --match TEXT`.";
    throw new AmsError("INVALID_INPUT", `${JSON.stringify(reference)} is not a chat or a record of yours.`, fix);
  }
  const family =
    row.agent && row.session ? familyOf(store, readContext, { agent: row.agent, session_id: row.session }) : [];
  const sql =
    "SELECT file, tier, title FROM items WHERE session = ? AND agent = ? AND scope = 'user' ORDER BY tier DESC, path";
  const rows =
    family.length > 0
      ? family.flatMap(({ session_id, agent }) => statement<Row>(db, sql).all(session_id, agent))
      : [row];
  const sources = new Set(rows.map(({ file }) => fileItemId(file)));
  const document = parseSummaryPath(row.file);
  const quotesIt = ({ source = "", details }: Pick<Candidate, "source" | "details">) =>
    [source, ...(details?.sources ?? [])].some((id) => sources.has(id));
  const isDropped = document ? cameFrom(store, document) : quotesIt;
  return {
    steps: [
      ...removalOfCandidates(store, isDropped),
      ...removalOfHandoffs(store, family),
      ...rows.map(({ file, tier, title }) => removal(store, file, tier === "history" ? "chat" : "record", title)),
    ],
    marks: document ? [documentTombstone(document)] : family.map(chatTombstone),
    isDropped,
  };
}

/** A fork is a chat of its own, and stays. */
function familyOf(store: MemoryStore, readContext: ReadContext, chat: ChatRef, seen = new Set<string>()): ChatRef[] {
  if (seen.has(chat.session_id)) return [];
  seen.add(chat.session_id);
  const sql = "SELECT file FROM links JOIN items ON id = item WHERE name = ? AND tier = 'history' AND agent = ?";
  const children = selectColumn<string>(
    readContext.db,
    sql,
    toLinkName(chatFileName(chat.session_id)),
    chat.agent,
  ).flatMap((file) => {
    const header = new History(store).readPart(file)?.header;
    return header?.subagent_of === chat.session_id ? familyOf(store, readContext, header, seen) : [];
  });
  return [chat, ...children];
}

type Sourced = { readonly source?: string; readonly project?: string };

/** Whether a finding or a candidate came from the document, or the git log, that a summary stands for. */
export function cameFrom(store: MemoryStore, { project, key }: DocumentId): (one: Sourced) => boolean {
  const ids = listProjects(store.root).find(({ keys }) => keys.includes(project))?.keys ?? [project];
  return ({ source = "", project: own = "" }) =>
    ids.includes(own) &&
    keyOfDocument(source.startsWith("commit:") ? gitLogPath : source.replace(/^file:/, "")) === key;
}
