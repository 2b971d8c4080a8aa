// Reads opencode's database. Version 1 has the tables `session`, `message` and `part`, and version 2 has `session_v2`,
// `session_message` and `session_part`. An upgrade copies the sessions with their ids, and leaves the old tables.
// Other tables hold credentials, and are never read.
import { type Database, selectColumn, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { asObject, asObjects, asString, asText, asTypeName, type JsonObject, parseObject } from "../../json-values.ts";
import { hasTable, jsonCellSql, parseJsonCell, withClientDatabase } from "../../transcripts/client-database.ts";
import { emitChat, type ReadRequest } from "../../transcripts/reader.ts";
import { buildOpencodeChat, type OpencodeMessage, type OpencodeSession } from "./messages.ts";
import { SlashCommands } from "./slash-commands.ts";

/**
 * This is stored in import cursors. It has the time of the newest change, and each table's last rowid, which catches a
 * chat that was imported into opencode with old times.
 */
type Watermark = { updatedMs: number; rows: Record<string, number> };

/** The tables that show a change, each with the column that names the session. */
const sessionColumnByTable = {
  session: "id",
  part: "session_id",
  session_v2: "id",
  session_message: "session_id",
  session_part: "session_id",
};

export function readOpencodeDatabase(path: string, request: ReadRequest): Promise<Watermark> {
  return withClientDatabase(path, async (db) => {
    const { watermark, changedIds } = findChanges(db, request.resume as Partial<Watermark> | undefined);
    const hasV2 = hasTable(db, "session_v2");
    const v1Sessions = hasV2 && !hasTable(db, "session") ? undefined : readSessions(db, "session", changedIds);
    const v2Sessions = hasV2 ? readSessions(db, "session_v2", changedIds) : undefined;
    const lookups = {
      findOriginalSession: (messageMs: number) =>
        (v1Sessions && findOriginalSession(db, "session", "message", messageMs)) ??
        (v2Sessions && findOriginalSession(db, "session_v2", "session_message", messageMs)),
      commands: new SlashCommands(),
    };

    for (const session of new Map([...(v1Sessions ?? []), ...(v2Sessions ?? [])]).values()) {
      if (!request.wants(asString(session.directory))) continue;
      const { id } = session;
      const isInV2 = v2Sessions?.has(id);
      // Version 1 may still be in use beside version 2, so its messages since the upgrade count too.
      const isInV1 = v1Sessions?.has(id);
      const sinceMs = isInV1 && isInV2 ? readUpgradeMs(db) : 0;
      const v1Messages = isInV1 ? readV1Messages(db, id, sinceMs, request) : [];
      const messages = isInV2 ? mergeByTime(readV2Messages(db, id, request), v1Messages) : v1Messages;
      await emitChat(request, buildOpencodeChat(session, messages, lookups, request));
    }
    return watermark;
  });
}

const listColumns = (db: Database, table: string) =>
  selectColumn<string>(db, "SELECT name FROM pragma_table_info(?)", table);

/** `changedIds` are the sessions to read again. It is undefined if all sessions must be read. */
function findChanges(db: Database, previous: Partial<Watermark> = {}): { watermark: Watermark; changedIds?: string[] } {
  const watermark: Watermark = { updatedMs: 0, rows: {} };
  let changedIds: string[] | undefined = [];
  for (const [table, sessionColumn] of Object.entries(sessionColumnByTable)) {
    const columns = listColumns(db, table);
    if (!columns.includes(sessionColumn) || !columns.includes("time_updated")) continue;
    const selectMax = (column: string) => selectValue<number>(db, `SELECT max(${column}) FROM ${table}`) ?? 0;
    const lastRow = selectMax("rowid");
    const previousLastRow = previous.rows?.[table];
    watermark.rows[table] = lastRow;
    watermark.updatedMs = Math.max(watermark.updatedMs, selectMax("time_updated"));
    if (previousLastRow === undefined || previousLastRow > lastRow) changedIds = undefined;
    const sql = `SELECT DISTINCT ${sessionColumn} FROM ${table} WHERE time_updated >= ? OR rowid > ?`;
    changedIds = changedIds?.concat(selectColumn<string>(db, sql, previous.updatedMs, previousLastRow));
  }
  return { watermark, changedIds: previous.rows && changedIds };
}

function readSessions(db: Database, table: string, ids: readonly string[] | undefined): Map<string, OpencodeSession> {
  const columns = listColumns(db, table);
  const orNull = (column: string) => (columns.includes(column) ? column : "NULL");
  const rows = statement<OpencodeSession & { revert: unknown }>(
    db,
    `SELECT id, parent_id AS parentId, directory, title, time_created AS createdMs,
       ${orNull("fork_session_id")} AS forkOf, ${orNull("revert")} AS revert
     FROM ${table} WHERE @ids IS NULL OR id IN (SELECT value FROM json_each(@ids)) ORDER BY time_created`,
  ).all({ ids: ids ? JSON.stringify(ids) : null });
  return new Map(
    rows.map(({ revert, ...row }) => [row.id, { ...row, firstUndoneMessageId: parseObject(revert).messageID }]),
  );
}

function findOriginalSession(db: Database, sessionTable: string, messageTable: string, createdMs: number) {
  const sql = `SELECT id FROM ${sessionTable} WHERE time_created <= @createdMs
    AND EXISTS (SELECT 1 FROM ${messageTable} WHERE session_id = ${sessionTable}.id AND time_created = @createdMs)`;
  return selectValue<string>(db, sql, { createdMs });
}

/** When version 2 finished copying the sessions of version 1. */
function readUpgradeMs(db: Database): number {
  const sql = "SELECT time_updated FROM kv WHERE key = 'migration.v1-v2'";
  return (hasTable(db, "kv") && selectValue<number>(db, sql)) || Number.POSITIVE_INFINITY;
}

/** Puts each of `extras` before the first of `messages` that is later. */
function* mergeByTime(messages: Iterable<OpencodeMessage>, extras: Iterable<OpencodeMessage>) {
  const remaining = [...extras];
  for (const message of messages) {
    const lastEarlier = remaining.findLastIndex(({ createdMs }) => createdMs < message.createdMs);
    yield* remaining.splice(0, lastEarlier + 1);
    yield message;
  }
  yield* remaining;
}

function* readV1Messages(
  db: Database,
  sessionId: string,
  sinceMs: number,
  request: ReadRequest,
): Generator<OpencodeMessage> {
  const selectIds = "SELECT id FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id";
  const selectMessage = `SELECT time_created AS createdMs, ${jsonCellSql("data")} AS cell FROM message WHERE id = ?`;
  const selectParts = `SELECT ${jsonCellSql("data")} FROM part WHERE message_id = ? ORDER BY id`;
  for (const id of selectColumn<string>(db, selectIds, sessionId, sinceMs)) {
    const row = statement<{ createdMs: number; cell: unknown }>(db, selectMessage).get(id);
    if (!row) continue;
    yield {
      id,
      createdMs: row.createdMs,
      data: parseJsonCell(row.cell, `message ${id}`, request),
      readParts: () =>
        selectColumn(db, selectParts, id).map((cell) => parseJsonCell(cell, `a part of message ${id}`, request)),
    };
  }
}

// The rest of this file converts the messages of version 2 to the shape that they have in version 1.

const ignoredV2Type = /^(system|skill|idle|.*-switched)$/;
/** A call that the user rejects has only their reason as its error. So only these words tell a denial by opencode apart. */
const denialByClient = /^(Permission denied: |This non-interactive run cannot ask)/;
const amsToolInCode = /\btools\.ams\.memory_\w+/;
const subagentPreamble = "You are a subagent spawned by another session.\n";

function* readV2Messages(db: Database, sessionId: string, request: ReadRequest): Generator<OpencodeMessage> {
  const selectIds = "SELECT id FROM session_message WHERE session_id = ? ORDER BY seq";
  const selectMessage = `SELECT type, time_created AS createdMs, ${jsonCellSql("data")} AS cell
    FROM session_message WHERE id = ?`;
  const hasPartTable = hasTable(db, "session_part");
  for (const id of selectColumn<string>(db, selectIds, sessionId)) {
    const row = statement<{ type: string; createdMs: number; cell: unknown }>(db, selectMessage).get(id);
    if (!row || ignoredV2Type.test(row.type)) continue;
    const readParts = () => {
      const data = parseJsonCell(row.cell, `message ${id}`, request);
      if (row.type !== "assistant") return toV1Parts(row.type, data, request);
      // An answer's blocks are either rows of their own, or inside the message.
      const blockRows = hasPartTable ? readV2Blocks(db, id, request) : [];
      const blocks = blockRows.length > 0 ? blockRows : asObjects(data.content);
      return blocks.map((block) => (block.type === "tool" ? toV1ToolPart(block) : block));
    };
    yield { id, createdMs: row.createdMs, data: { role: row.type }, readParts };
  }
}

function readV2Blocks(db: Database, messageId: string, request: ReadRequest): JsonObject[] {
  const sql = `SELECT type, call_id AS id, ${jsonCellSql("data")} AS cell
    FROM session_part WHERE message_id = ? ORDER BY ordinal`;
  return statement<{ type: string; id: unknown; cell: unknown }>(db, sql)
    .all(messageId)
    .map(({ cell, ...columns }) => ({ ...columns, ...parseJsonCell(cell, `a part of message ${messageId}`, request) }));
}

function toV1Parts(type: string, { text, metadata, command, reason }: JsonObject, request: ReadRequest): JsonObject[] {
  switch (type) {
    case "user":
      // A scheduled prompt counts as synthetic, since the agent wrote it for itself.
      return [
        { type: "text", text: asText(text).replace(subagentPreamble, ""), synthetic: asObject(metadata).schedule },
      ];
    case "synthetic":
      return [{ type: "text", text, synthetic: true }];
    case "compaction":
      return [{ type, auto: reason === "auto" }];
    case "shell":
      return [{ type: "tool", state: { input: { command } } }];
    default:
      request.onUnknownType(asTypeName(type));
      return [];
  }
}

function toV1ToolPart({ id, name, state, time }: JsonObject): JsonObject {
  const { status, input, content, error, metadata } = asObject(state);
  const { type: errorType, message } = asObject(error);
  const errorText = asText(message ?? error);
  const output = asText(content);
  const isUserFeedback = errorType === "permission.rejected" && !denialByClient.test(errorText);
  return {
    type: "tool",
    callID: id,
    // Version 2 calls MCP tools from code. Such a call is named after AMS's tool, so that its output is left out.
    tool: amsToolInCode.exec(asText(asObject(input).code))?.[0] ?? name,
    state: {
      status: status === "streaming" ? "pending" : status,
      input,
      output,
      metadata,
      time: { start: asObject(time).created },
      error: isUserFeedback
        ? `The user rejected it with the following feedback: ${errorText}`
        : `${errorText}\n${output}`,
      wasStopped: errorType === "aborted" && !/^The user (declined|dismissed)/.test(errorText),
    },
  };
}
