import { findItem } from "../browse/find-item.ts";
import { listProjects } from "../config/projects/projects.ts";
import { gitLogPath } from "../importing/bootstrap/git-history.ts";
import { type DocumentId, keyOfDocument, parseSummaryPath } from "../importing/documents/summary-store.ts";
import { AmsError } from "../platform/errors.ts";
import { type Database, selectColumn, selectValue, statement } from "../platform/sqlite/connection.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { Candidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { chatFileName, History } from "../store/records/history.ts";
import { chatTombstone, documentTombstone } from "../store/records/tombstones.ts";
import type { ChatRef } from "../text/chat/turn.ts";
import { toLinkName } from "../text/markdown/links.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { type Erasure, planHandoffRemovals, planRemoval } from "./erasure.ts";

interface IndexedItem {
  file: string;
  tier: string;
  scope: string;
  title: string;
  agent: string | null;
  session: string | null;
}

/** A fact in the import backlog, or a candidate. */
type DerivedEntry = Pick<Candidate, "source" | "project" | "details">;

/**
 * Plans the removal of a chat with its summary and its subagents' chats, of a document's summary, or of any other
 * record.
 */
export function planForgetItem(store: MemoryStore, readContext: ReadContext, reference: string): Erasure {
  const { db } = readContext;
  const item = findOwnRecord(readContext, reference);
  const chats =
    item.agent && item.session ? listWithSubagents(store, db, { agent: item.agent, session_id: item.session }) : [];
  const items = chats.length > 0 ? chats.flatMap((chat) => listChatItems(db, chat)) : [item];
  const document = parseSummaryPath(item.file);
  const isDerived = document ? createDocumentFilter(store, document) : createItemFilter(items);

  const proposals = new Proposals(store);
  const candidates = proposals.listPending().filter(isDerived);
  return {
    steps: [
      ...candidates.map(({ id, content }) => planRemoval(store, proposals.candidateFileOf(id), "candidate", content)),
      ...planHandoffRemovals(store, chats),
      ...items.map(({ file, tier, title }) => planRemoval(store, file, tier === "history" ? "chat" : "record", title)),
    ],
    tombstones: document ? [documentTombstone(document)] : chats.map(chatTombstone),
    sharedNotes: [],
    shouldDropFact: isDerived,
  };
}

/** `reference` is a session id, an item id or a path. */
function findOwnRecord(readContext: ReadContext, reference: string): IndexedItem {
  const { db } = readContext;
  const id =
    selectValue<number>(db, "SELECT id FROM items WHERE session = ?", reference) ?? findItem(readContext, reference);
  const sql = "SELECT file, tier, scope, title, agent, session FROM items WHERE id = ?";
  const item = statement<IndexedItem>(db, sql).get(id) as IndexedItem;
  if (item.tier !== "knowledge" && item.scope === "user") return item;
  const fix = "Take an approval back with `ams reopen ID`, edit the note, or use `ams forget --match TEXT`.";
  throw new AmsError("INVALID_INPUT", `${JSON.stringify(reference)} is not a chat or a record of yours.`, fix);
}

/** Returns the chat and, recursively, its subagents' chats. A fork is a chat of its own, and is left out. */
function listWithSubagents(store: MemoryStore, db: Database, chat: ChatRef, visited = new Set<string>()): ChatRef[] {
  if (visited.has(chat.session_id)) return [];
  visited.add(chat.session_id);
  const sql = "SELECT file FROM links JOIN items ON id = item WHERE name = ? AND tier = 'history' AND agent = ?";
  const linkingFiles = selectColumn<string>(db, sql, toLinkName(chatFileName(chat.session_id)), chat.agent);
  const subagents = linkingFiles.flatMap((file) => {
    const header = new History(store).readPart(file)?.header;
    return header?.subagent_of === chat.session_id ? listWithSubagents(store, db, header, visited) : [];
  });
  return [chat, ...subagents];
}

/** Returns the chat's summary, and then its History files. */
function listChatItems(db: Database, { session_id, agent }: ChatRef): IndexedItem[] {
  const sql =
    "SELECT file, tier, title FROM items WHERE session = ? AND agent = ? AND scope = 'user' ORDER BY tier DESC, path";
  return statement<IndexedItem>(db, sql).all(session_id, agent);
}

/** Returns a test for whether a fact or a candidate came from one of the items. */
function createItemFilter(items: readonly IndexedItem[]): (entry: DerivedEntry) => boolean {
  const itemIds = new Set(items.map(({ file }) => fileItemId(file)));
  return ({ source = "", details }) => [source, ...(details?.sources ?? [])].some((id) => itemIds.has(id));
}

/** Returns a test for whether a fact or a candidate came from the document, which may be the git log. */
function createDocumentFilter(store: MemoryStore, document: DocumentId): (entry: DerivedEntry) => boolean {
  const projectKeys = listProjects(store.root).find(({ keys }) => keys.includes(document.project))?.keys ?? [
    document.project,
  ];
  return ({ source = "", project = "" }) => {
    const path = source.startsWith("commit:") ? gitLogPath : source.replace(/^file:/, "");
    return projectKeys.includes(project) && keyOfDocument(path) === document.key;
  };
}
