import { type Database, selectColumn, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { asObject, asObjects, asText, asTypeName, type JsonObject } from "../../json-values.ts";
import { bounded, cellRow, hasTable } from "../../transcripts/client-database.ts";
import type { ReadRequest } from "../../transcripts/reader.ts";
import type { Message } from "./session.ts";

// The messages of opencode 2, in the shape that version 1 gave them.

const passedOver = /^(system|skill|idle|.*-switched)$/;
/** A call that the person refuses has only their reason as its error, and so it differs from these only in its words. */
const clientsRefusal = /^(Permission denied: |This non-interactive run cannot ask)/;
const ownTool = /\btools\.ams\.memory_\w+/;
const subagentPreamble = "You are a subagent spawned by another session.\n";

/** When version 2 finished copying the sessions of version 1. */
export function upgradedMs(db: Database): number {
  const sql = "SELECT time_updated FROM kv WHERE key = 'migration.v1-v2'";
  return (hasTable(db, "kv") && selectValue<number>(db, sql)) || Number.POSITIVE_INFINITY;
}

export function* secondVersionMessages(db: Database, session: string, reading: ReadRequest): Generator<Message> {
  const hasParts = hasTable(db, "session_part");
  for (const id of selectColumn<string>(
    db,
    "SELECT id FROM session_message WHERE session_id = ? ORDER BY seq",
    session,
  )) {
    const row = statement<{ type: string; createdMs: number; cell: unknown }>(
      db,
      `SELECT type, time_created AS createdMs, ${bounded("data")} AS cell FROM session_message WHERE id = ?`,
    ).get(id);
    if (!row || passedOver.test(row.type)) continue;
    const parts = () => {
      const data = cellRow(row.cell, `message ${id}`, reading);
      if (row.type !== "assistant") return partsOf(row.type, data, reading);
      // An answer's blocks are rows of their own where it has any, and else in the message.
      const blocks = hasParts ? blocksOf(db, id, reading) : [];
      return (blocks.length > 0 ? blocks : asObjects(data.content)).map((one) =>
        one.type === "tool" ? toolOf(one) : one,
      );
    };
    yield { id, createdMs: row.createdMs, data: { role: row.type }, parts };
  }
}

function blocksOf(db: Database, message: string, reading: ReadRequest): JsonObject[] {
  return statement<{ type: string; id: unknown; cell: unknown }>(
    db,
    `SELECT type, call_id AS id, ${bounded("data")} AS cell FROM session_part WHERE message_id = ? ORDER BY ordinal`,
  )
    .all(message)
    .map(({ cell, ...columns }) => ({ ...columns, ...cellRow(cell, `a part of message ${message}`, reading) }));
}

function partsOf(type: string, { text, metadata, command, reason }: JsonObject, reading: ReadRequest): JsonObject[] {
  switch (type) {
    case "user":
      // The agent wrote a scheduled prompt for itself.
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
      reading.onUnknownType(asTypeName(type));
      return [];
  }
}

function toolOf({ id, name, state, time }: JsonObject): JsonObject {
  const { status, input, content, error, metadata } = asObject(state);
  const [{ type, message }, output] = [asObject(error), asText(content)];
  const said = asText(message ?? error);
  const isReason = type === "permission.rejected" && !clientsRefusal.test(said);
  return {
    type: "tool",
    callID: id,
    // The tools of MCP servers are called from code, and what AMS printed must not come back as memory.
    tool: ownTool.exec(asText(asObject(input).code))?.[0] ?? name,
    state: {
      status: status === "streaming" ? "pending" : status,
      ...{ input, output, metadata, time: { start: asObject(time).created } },
      error: isReason ? `The user rejected it with the following feedback: ${said}` : `${said}\n${output}`,
      wasStopped: type === "aborted" && !/^The user (declined|dismissed)/.test(said),
    },
  };
}
