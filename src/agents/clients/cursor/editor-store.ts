import { join } from "node:path";
import { compareText } from "../../../platform/collections.ts";
import { type Database, selectColumn, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asText,
  asTimestamp,
  type JsonObject,
  parseObject,
} from "../../json-values.ts";
import { bounded, cellRow, hasTable, withForeignDatabase } from "../../transcripts/client-database.ts";
import { emitChat, type ReadRequest } from "../../transcripts/reader.ts";
import { TurnList } from "../../transcripts/turn-list.ts";
import { repliesTo, typedIn } from "./messages.ts";
import { foldersByComposer, workspaceFolder } from "./workspaces.ts";

/** The editor replaces a row to change it, which gives it a new number. The time covers a version that does not. */
type Watermark = { row: number; updatedMs: number };
type Header = { composerId: string; workspaceId: unknown; lastUpdatedAt: unknown; value: unknown };

/** `globalStorage/state.vscdb`, where a chat is a "composer" and a message a "bubble". Its `ItemTable` holds credentials. */
export function readEditorStore(path: string, reading: ReadRequest): Promise<Watermark | undefined> {
  return withForeignDatabase(path, async (db) => {
    if (!hasTable(db, "cursorDiskKV")) return undefined;
    const [user, headers] = [join(path, "..", ".."), headersIn(db)];
    const now = {
      row: selectValue<number>(db, "SELECT max(rowid) FROM cursorDiskKV") ?? 0,
      updatedMs: [...headers.values()].reduce(
        (newest, header) => Math.max(newest, asNumber(header.lastUpdatedAt) || 0),
        0,
      ),
    };
    const earlier = reading.resume as Watermark | undefined;
    let listed: Map<unknown, string> | undefined;
    for (const id of changedSince(db, headers, earlier && earlier.row <= now.row ? earlier : undefined)) {
      const header = headers.get(id);
      const [head, composer] = [parseObject(header?.value), valueAt(db, `composerData:${id}`, reading)];
      let folder =
        asString(asObject(asObject(head.workspaceIdentifier ?? composer.workspaceIdentifier).uri).fsPath) ??
        (header && workspaceFolder(join(user, "workspaceStorage", asText(header.workspaceId))));
      if (!folder) {
        listed ??= await foldersByComposer(user, reading);
        folder = listed.get(id);
      }
      if (!reading.wants(folder)) continue;
      const list = new TurnList();
      const abandoned = abandonedBubbles(db, id, composer, reading);
      for (const bubble of bubblesOf(db, id, composer, reading)) {
        if (bubble.type === 1) readAbandoned(abandoned, bubble, list, reading);
        readBubble(bubble, list, reading);
      }
      const parent = asString(asObject(composer.subagentInfo ?? head.subagentInfo).parentComposerId);
      await emitChat(reading, {
        id,
        parent: parent ? { id: parent, kind: "subagent" } : undefined,
        folder,
        title: asString(head.name) ?? asString(composer.name),
        started: asTimestamp(composer.createdAt),
        turns: list.turns,
        times: list.times,
      });
    }
    return now;
  });
}

function headersIn(db: Database): Map<string, Header> {
  const sql = "SELECT composerId, workspaceId, lastUpdatedAt, CAST(value AS TEXT) AS value FROM composerHeaders";
  const headers = hasTable(db, "composerHeaders") ? statement<Header>(db, sql).all() : [];
  return new Map(headers.map((header) => [header.composerId, header]));
}

/** A range, since `LIKE` would not use the index. */
function keysUnder(db: Database, prefix: string): string[] {
  const sql = "SELECT key FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY rowid";
  return selectColumn(db, sql, `${prefix}:`, `${prefix};`);
}

function changedSince(db: Database, headers: Map<string, Header>, since: Watermark | undefined): string[] {
  const idIn = (key: unknown) => asText(key).split(":")[1] ?? "";
  const all = keysUnder(db, "composerData").map(idIn);
  if (!since) return all;
  const written = new Set(selectColumn(db, "SELECT key FROM cursorDiskKV WHERE rowid >= ?", since.row).map(idIn));
  return all.filter((id) => written.has(id) || asNumber(headers.get(id)?.lastUpdatedAt) > since.updatedMs);
}

function valueAt(db: Database, key: string, reading: Pick<ReadRequest, "onSkip">): JsonObject {
  return cellRow(selectValue(db, `SELECT ${bounded("value")} FROM cursorDiskKV WHERE key = ?`, key), key, reading);
}

const shownKeys = (id: string, composer: JsonObject) =>
  asObjects(composer.fullConversationHeadersOnly).map(({ bubbleId }) => `bubbleId:${id}:${asText(bubbleId)}`);

const timeOf = ({ createdAt }: JsonObject) => asTimestamp(createdAt) ?? "";

/** Those that the chat no longer lists, oldest first, but for copies of listed ones. Editing a prompt leaves them behind. */
function abandonedBubbles(db: Database, id: string, composer: JsonObject, reading: ReadRequest): JsonObject[] {
  const shown = new Set(shownKeys(id, composer));
  const others = shown.size === 0 ? [] : keysUnder(db, `bubbleId:${id}`).filter((key) => !shown.has(key));
  if (others.length === 0) return [];
  const contentOf = ({ text, toolFormerData }: JsonObject) => asObject(toolFormerData).toolCallId ?? text;
  const listed = new Set(Array.from(shown, (key) => contentOf(valueAt(db, key, { onSkip() {} }))));
  return others
    .map((key): JsonObject => ({ ...valueAt(db, key, reading), bubbleId: key }))
    .filter((bubble) => timeOf(bubble) !== "" && !listed.has(contentOf(bubble)))
    .sort((a, b) => compareText(timeOf(a), timeOf(b)));
}

/** Takes out of `abandoned` the exchanges that `prompt` replaced. */
function readAbandoned(abandoned: JsonObject[], prompt: JsonObject, list: TurnList, reading: ReadRequest): void {
  const earlier = abandoned.splice(0, abandoned.findLastIndex((bubble) => timeOf(bubble) < timeOf(prompt)) + 1);
  const start = earlier.findIndex(({ type }) => type === 1);
  if (start < 0) return;
  for (const bubble of earlier.slice(start)) readBubble(bubble, list, reading);
  list.rewindTo(earlier[start]?.bubbleId);
}

function* bubblesOf(db: Database, id: string, composer: JsonObject, reading: ReadRequest): Generator<JsonObject> {
  const inline = asObjects(composer.conversation);
  const keys = shownKeys(id, composer);
  if (inline.length > 0) yield* inline;
  else for (const key of keys.length > 0 ? keys : keysUnder(db, `bubbleId:${id}`)) yield valueAt(db, key, reading);
}

function readBubble(bubble: JsonObject, list: TurnList, reading: ReadRequest): void {
  const [{ bubbleId, type, text, isSimulatedMsg, toolFormerData }, at] = [bubble, asTimestamp(bubble.createdAt)];
  if (!list.beginRecord(asString(bubbleId), at)) return;
  if (type === 1) list.addPrompt(isSimulatedMsg ? "" : typedIn(asText(text)), at);
  else if (type === 2) list.addAnswer(asText(text), at);
  else if (typeof type === "number") reading.onUnknownType(`bubble ${type}`);
  const { name, toolCallId, params, rawArgs, status, result, error, userDecision } = asObject(toolFormerData);
  if (!name) return;
  const input = { ...parseObject(rawArgs), ...parseObject(params) };
  list.addToolCall(toolCallId, asText(name), input, at);
  const { output, exitCode, exitCodeV2, answers } = parseObject(result);
  const hasFailed = status === "error" || exitCode || exitCodeV2;
  if (userDecision === "rejected") list.addRejection(toolCallId, "", at);
  else if (answers && list.isQuestion(toolCallId))
    list.addReplies(toolCallId, repliesTo(input, asObjects(answers)), at);
  else list.addToolResult(toolCallId, hasFailed ? asText(output ?? error ?? result) : undefined, at);
}
