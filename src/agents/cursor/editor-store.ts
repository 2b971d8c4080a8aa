import { join } from "node:path";
import { compareText } from "../../platform/collections.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { deliver } from "../transcripts/deliver.ts";
import { bounded, cellRow, hasTable, withForeignDatabase } from "../transcripts/foreign-database.ts";
import type { Row } from "../transcripts/json-lines.ts";
import type { Reading } from "../transcripts/reader.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import { instantIn, numberOf, parsedRow, rowOf, rowsOf, stringOf, textOf } from "../transcripts/values.ts";
import { repliesTo, typedIn } from "./messages.ts";
import { foldersByComposer, workspaceFolder } from "./workspaces.ts";

/** The editor replaces a row to change it, which gives it a new number. The time covers a version that does not. */
type Watermark = { row: number; updatedMs: number };
type Header = { composerId: string; workspaceId: unknown; lastUpdatedAt: unknown; value: unknown };

/** `globalStorage/state.vscdb`, where a chat is a "composer" and a message a "bubble". Its `ItemTable` holds credentials. */
export function readEditorStore(path: string, reading: Reading): Promise<Watermark | undefined> {
  return withForeignDatabase(path, async (db) => {
    if (!hasTable(db, "cursorDiskKV")) return undefined;
    const [user, headers] = [join(path, "..", ".."), headersIn(db)];
    const now = {
      row: selectValue<number>(db, "SELECT max(rowid) FROM cursorDiskKV") ?? 0,
      updatedMs: [...headers.values()].reduce(
        (newest, header) => Math.max(newest, numberOf(header.lastUpdatedAt) || 0),
        0,
      ),
    };
    const earlier = reading.resume as Watermark | undefined;
    let listed: Map<unknown, string> | undefined;
    for (const id of changedSince(db, headers, earlier && earlier.row <= now.row ? earlier : undefined)) {
      const header = headers.get(id);
      const [head, composer] = [parsedRow(header?.value), valueAt(db, `composerData:${id}`, reading)];
      let folder =
        stringOf(rowOf(rowOf(head.workspaceIdentifier ?? composer.workspaceIdentifier).uri).fsPath) ??
        (header && workspaceFolder(join(user, "workspaceStorage", textOf(header.workspaceId))));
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
      const parent = stringOf(rowOf(composer.subagentInfo ?? head.subagentInfo).parentComposerId);
      await deliver(reading, {
        id,
        parent: parent ? { id: parent, kind: "subagent" } : undefined,
        folder,
        title: stringOf(head.name) ?? stringOf(composer.name),
        started: instantIn(composer.createdAt),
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
  const idIn = (key: unknown) => textOf(key).split(":")[1] ?? "";
  const all = keysUnder(db, "composerData").map(idIn);
  if (!since) return all;
  const written = new Set(selectColumn(db, "SELECT key FROM cursorDiskKV WHERE rowid >= ?", since.row).map(idIn));
  return all.filter((id) => written.has(id) || numberOf(headers.get(id)?.lastUpdatedAt) > since.updatedMs);
}

function valueAt(db: Database, key: string, reading: Pick<Reading, "skip">): Row {
  return cellRow(selectValue(db, `SELECT ${bounded("value")} FROM cursorDiskKV WHERE key = ?`, key), key, reading);
}

const shownKeys = (id: string, composer: Row) =>
  rowsOf(composer.fullConversationHeadersOnly).map(({ bubbleId }) => `bubbleId:${id}:${textOf(bubbleId)}`);

const timeOf = ({ createdAt }: Row) => instantIn(createdAt) ?? "";

/** Those that the chat no longer lists, oldest first, but for copies of listed ones. Editing a prompt leaves them behind. */
function abandonedBubbles(db: Database, id: string, composer: Row, reading: Reading): Row[] {
  const shown = new Set(shownKeys(id, composer));
  const others = shown.size === 0 ? [] : keysUnder(db, `bubbleId:${id}`).filter((key) => !shown.has(key));
  if (others.length === 0) return [];
  const contentOf = ({ text, toolFormerData }: Row) => rowOf(toolFormerData).toolCallId ?? text;
  const listed = new Set(Array.from(shown, (key) => contentOf(valueAt(db, key, { skip() {} }))));
  return others
    .map((key): Row => ({ ...valueAt(db, key, reading), bubbleId: key }))
    .filter((bubble) => timeOf(bubble) !== "" && !listed.has(contentOf(bubble)))
    .sort((a, b) => compareText(timeOf(a), timeOf(b)));
}

/** Takes out of `abandoned` the exchanges that `prompt` replaced. */
function readAbandoned(abandoned: Row[], prompt: Row, list: TurnList, reading: Reading): void {
  const earlier = abandoned.splice(0, abandoned.findLastIndex((bubble) => timeOf(bubble) < timeOf(prompt)) + 1);
  const start = earlier.findIndex(({ type }) => type === 1);
  if (start < 0) return;
  for (const bubble of earlier.slice(start)) readBubble(bubble, list, reading);
  list.rewind(earlier[start]?.bubbleId);
}

function* bubblesOf(db: Database, id: string, composer: Row, reading: Reading): Generator<Row> {
  const inline = rowsOf(composer.conversation);
  const keys = shownKeys(id, composer);
  if (inline.length > 0) yield* inline;
  else for (const key of keys.length > 0 ? keys : keysUnder(db, `bubbleId:${id}`)) yield valueAt(db, key, reading);
}

function readBubble(bubble: Row, list: TurnList, reading: Reading): void {
  const [{ bubbleId, type, text, isSimulatedMsg, toolFormerData }, at] = [bubble, instantIn(bubble.createdAt)];
  if (!list.record(stringOf(bubbleId), at)) return;
  if (type === 1) list.prompt(isSimulatedMsg ? "" : typedIn(textOf(text)), at);
  else if (type === 2) list.answer(textOf(text), at);
  else if (typeof type === "number") reading.unknown(`bubble ${type}`);
  const { name, toolCallId, params, rawArgs, status, result, error, userDecision } = rowOf(toolFormerData);
  if (!name) return;
  const input = { ...parsedRow(rawArgs), ...parsedRow(params) };
  list.call(toolCallId, textOf(name), input, at);
  const { output, exitCode, exitCodeV2, answers } = parsedRow(result);
  const hasFailed = status === "error" || exitCode || exitCodeV2;
  if (userDecision === "rejected") list.rejected(toolCallId, "", at);
  else if (answers && list.isQuestion(toolCallId)) list.answered(toolCallId, repliesTo(input, rowsOf(answers)), at);
  else list.result(toolCallId, hasFailed ? textOf(output ?? error ?? result) : undefined, at);
}
