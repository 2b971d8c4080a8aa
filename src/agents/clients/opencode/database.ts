import { type Database, selectColumn, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { asString, parseObject } from "../../json-values.ts";
import { bounded, cellRow, hasTable, withForeignDatabase } from "../../transcripts/client-database.ts";
import { emitChat, type ReadRequest } from "../../transcripts/reader.ts";
import { SlashCommands } from "./commands.ts";
import { chatOf, type Message, type Session } from "./session.ts";
import { secondVersionMessages, upgradedMs } from "./version-2.ts";

// Version 1 has the tables `session`, `message` and `part`, and version 2 `session_v2`, `session_message` and `session_part`.
// An upgrade copies the sessions with their ids, and leaves the old tables. Others hold credentials, and are not read.

/** The newest change, and each table's last row, which catches a chat that was brought in with old times. */
type Watermark = { updatedMs: number; rows: Record<string, number> };

/** The tables that show a change, each with its column that names the session. */
const watched = {
  session: "id",
  part: "session_id",
  session_v2: "id",
  session_message: "session_id",
  session_part: "session_id",
};

const columnsOf = (db: Database, table: string) =>
  selectColumn<string>(db, "SELECT name FROM pragma_table_info(?)", table);

export function readDatabase(path: string, reading: ReadRequest): Promise<Watermark> {
  return withForeignDatabase(path, async (db) => {
    const { now, changed } = changesSince(db, reading.resume as Partial<Watermark> | undefined);
    const isSecond = hasTable(db, "session_v2");
    const first = isSecond && !hasTable(db, "session") ? undefined : sessionsIn(db, "session", changed);
    const second = isSecond ? sessionsIn(db, "session_v2", changed) : undefined;
    const commands = new SlashCommands();
    for (const session of new Map([...(first ?? []), ...(second ?? [])]).values()) {
      if (!reading.wants(asString(session.directory))) continue;
      const isCopied = second?.has(session.id);
      // Version 1 may still be in use beside version 2.
      const own = first?.has(session.id) ? messagesOf(db, session.id, isCopied ? upgradedMs(db) : 0, reading) : [];
      const messages = isCopied ? interleaved(secondVersionMessages(db, session.id, reading), own) : own;
      const authorOf = (ms: number) =>
        (first && authorIn(db, "session", "message", ms)) ??
        (second && authorIn(db, "session_v2", "session_message", ms));
      await emitChat(reading, chatOf(session, messages, { authorOf, commands }, reading));
    }
    return now;
  });
}

/** `changed` has the ids of the sessions to read again, unless that is all of them. */
function changesSince(db: Database, earlier: Partial<Watermark> = {}): { now: Watermark; changed?: string[] } {
  const now: Watermark = { updatedMs: 0, rows: {} };
  let changed: string[] | undefined = [];
  for (const [table, session] of Object.entries(watched)) {
    const columns = columnsOf(db, table);
    if (!columns.includes(session) || !columns.includes("time_updated")) continue;
    const newest = (column: string) => selectValue<number>(db, `SELECT max(${column}) FROM ${table}`) ?? 0;
    const [row, earlierRow] = [newest("rowid"), earlier.rows?.[table]];
    now.rows[table] = row;
    now.updatedMs = Math.max(now.updatedMs, newest("time_updated"));
    if (earlierRow === undefined || earlierRow > row) changed = undefined;
    const sql = `SELECT DISTINCT ${session} FROM ${table} WHERE time_updated >= ? OR rowid > ?`;
    changed = changed?.concat(selectColumn<string>(db, sql, earlier.updatedMs, earlierRow));
  }
  return { now, changed: earlier.rows && changed };
}

function sessionsIn(db: Database, table: string, ids: readonly string[] | undefined): Map<string, Session> {
  const columns = columnsOf(db, table);
  const optional = (column: string) => (columns.includes(column) ? column : "NULL");
  const rows = statement<Session & { revert: unknown }>(
    db,
    `SELECT id, parent_id AS parentId, directory, title, time_created AS createdMs,
       ${optional("fork_session_id")} AS forkOf, ${optional("revert")} AS revert
     FROM ${table} WHERE @ids IS NULL OR id IN (SELECT value FROM json_each(@ids)) ORDER BY time_created`,
  ).all({ ids: ids ? JSON.stringify(ids) : null });
  return new Map(rows.map(({ revert, ...row }) => [row.id, { ...row, undoneFrom: parseObject(revert).messageID }]));
}

function* messagesOf(db: Database, session: string, sinceMs: number, reading: ReadRequest): Generator<Message> {
  const listed = "SELECT id FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id";
  for (const id of selectColumn<string>(db, listed, session, sinceMs)) {
    const message = statement<{ createdMs: number; cell: unknown }>(
      db,
      `SELECT time_created AS createdMs, ${bounded("data")} AS cell FROM message WHERE id = ?`,
    ).get(id);
    const cells = () => selectColumn(db, `SELECT ${bounded("data")} FROM part WHERE message_id = ? ORDER BY id`, id);
    if (message)
      yield {
        id,
        createdMs: message.createdMs,
        data: cellRow(message.cell, `message ${id}`, reading),
        parts: () => cells().map((cell) => cellRow(cell, `a part of message ${id}`, reading)),
      };
  }
}

/** Each of `others` goes before the first of `messages` that is later. */
function* interleaved(messages: Iterable<Message>, others: Iterable<Message>): Generator<Message> {
  const waiting = [...others];
  for (const message of messages) {
    const due = waiting.findLastIndex(({ createdMs }) => createdMs < message.createdMs);
    yield* waiting.splice(0, due + 1);
    yield message;
  }
  yield* waiting;
}

function authorIn(db: Database, sessions: string, messages: string, createdMs: number): string | undefined {
  return selectValue(
    db,
    `SELECT id FROM ${sessions} WHERE time_created <= @createdMs
     AND EXISTS (SELECT 1 FROM ${messages} WHERE session_id = ${sessions}.id AND time_created = @createdMs)`,
    { createdMs },
  );
}
