// Reads the databases of Cursor's editor, which calls a chat a "composer" and a message a "bubble".
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compareText } from "../../../platform/collections.ts";
import { type Database, selectColumn, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { describeReadError } from "../../../store/walk.ts";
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
import { hasTable, jsonCellSql, parseJsonCell, withClientDatabase } from "../../transcripts/client-database.ts";
import { chatParent, emitChat, type OnSkippedPath, type ReadRequest } from "../../transcripts/reader.ts";
import { readSidecarJson } from "../../transcripts/sidecar-files.ts";
import { findFiles } from "../../transcripts/sources.ts";
import { TurnList } from "../../transcripts/turn-list.ts";
import { dropAutomaticPrompt, resolveAnswers } from "./messages.ts";

/**
 * This is stored in import cursors. The editor changes a row by replacing it, which gives it a new rowid. The time
 * covers any version that updates rows in place.
 */
type Watermark = { row: number; updatedMs: number };

type ComposerHeader = { composerId: string; workspaceId: unknown; lastUpdatedAt: unknown; value: unknown };

const userBubble = 1;
const assistantBubble = 2;

/** Reads `globalStorage/state.vscdb`. Its `ItemTable` holds credentials, and is never read. */
export function readGlobalDatabase(path: string, request: ReadRequest): Promise<Watermark | undefined> {
  return withClientDatabase(path, async (db) => {
    if (!hasTable(db, "cursorDiskKV")) return undefined;
    const editorFolder = join(path, "..", "..");
    const headers = readHeaders(db);
    const watermark = readWatermark(db, headers);
    const previous = request.resume as Watermark | undefined;
    const since = previous && previous.row <= watermark.row ? previous : undefined;
    let workspaceFolders: Map<unknown, string> | undefined;

    for (const id of findChangedComposers(db, headers, since)) {
      const header = headers.get(id);
      const summary = parseObject(header?.value);
      const composer = readValue(db, `composerData:${id}`, request);
      const workspace = asObject(summary.workspaceIdentifier ?? composer.workspaceIdentifier);
      let folder =
        asString(asObject(workspace.uri).fsPath) ??
        (header && readWorkspaceFolder(join(editorFolder, "workspaceStorage", asText(header.workspaceId))));
      if (!folder) {
        workspaceFolders ??= await mapComposersToFolders(editorFolder, request);
        folder = workspaceFolders.get(id);
      }
      if (!request.wants(folder)) continue;

      const { turns, times } = readComposerTurns(db, id, composer, request);
      const subagentOf = asString(asObject(composer.subagentInfo ?? summary.subagentInfo).parentComposerId);
      const title = asString(summary.name) ?? asString(composer.name);
      const started = asTimestamp(composer.createdAt);
      await emitChat(request, { id, parent: chatParent({ subagentOf }), folder, title, started, turns, times });
    }
    return watermark;
  });
}

function readHeaders(db: Database): Map<string, ComposerHeader> {
  const sql = "SELECT composerId, workspaceId, lastUpdatedAt, CAST(value AS TEXT) AS value FROM composerHeaders";
  const headers = hasTable(db, "composerHeaders") ? statement<ComposerHeader>(db, sql).all() : [];
  return new Map(headers.map((header) => [header.composerId, header]));
}

function readWatermark(db: Database, headers: Map<string, ComposerHeader>): Watermark {
  let updatedMs = 0;
  for (const { lastUpdatedAt } of headers.values()) updatedMs = Math.max(updatedMs, asNumber(lastUpdatedAt) || 0);
  return { row: selectValue<number>(db, "SELECT max(rowid) FROM cursorDiskKV") ?? 0, updatedMs };
}

function findChangedComposers(db: Database, headers: Map<string, ComposerHeader>, since?: Watermark): string[] {
  const composerIdOf = (key: unknown) => asText(key).split(":")[1] ?? "";
  const ids = listKeys(db, "composerData").map(composerIdOf);
  if (!since) return ids;
  const newKeys = selectColumn(db, "SELECT key FROM cursorDiskKV WHERE rowid >= ?", since.row);
  const idsWithNewRows = new Set(newKeys.map(composerIdOf));
  return ids.filter((id) => idsWithNewRows.has(id) || asNumber(headers.get(id)?.lastUpdatedAt) > since.updatedMs);
}

/** Lists the keys that start with `prefix:`. It selects a range, since `LIKE` would not use the index. */
function listKeys(db: Database, prefix: string): string[] {
  const sql = "SELECT key FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY rowid";
  return selectColumn(db, sql, `${prefix}:`, `${prefix};`);
}

function readValue(
  db: Database,
  key: string,
  request: Pick<ReadRequest, "onSkip">,
  table = "cursorDiskKV",
): JsonObject {
  return parseJsonCell(
    selectValue(db, `SELECT ${jsonCellSql("value")} FROM ${table} WHERE key = ?`, key),
    key,
    request,
  );
}

function readComposerTurns(db: Database, id: string, composer: JsonObject, request: ReadRequest): TurnList {
  const list = new TurnList();
  const abandonedBubbles = findAbandonedBubbles(db, id, composer, request);
  for (const bubble of readBubbles(db, id, composer, request)) {
    if (bubble.type === userBubble) addReplacedBubbles(abandonedBubbles, bubble, list, request);
    addBubble(bubble, list, request);
  }
  return list;
}

/** The keys of the bubbles that the chat shows now. */
const listedBubbleKeys = (id: string, composer: JsonObject) =>
  asObjects(composer.fullConversationHeadersOnly).map(({ bubbleId }) => `bubbleId:${id}:${asText(bubbleId)}`);

const bubbleTime = ({ createdAt }: JsonObject) => asTimestamp(createdAt) ?? "";

/** Older versions keep the bubbles inside the composer. */
function* readBubbles(db: Database, id: string, composer: JsonObject, request: ReadRequest): Generator<JsonObject> {
  const inlineBubbles = asObjects(composer.conversation);
  if (inlineBubbles.length > 0) return yield* inlineBubbles;
  const keys = listedBubbleKeys(id, composer);
  for (const key of keys.length > 0 ? keys : listKeys(db, `bubbleId:${id}`)) yield readValue(db, key, request);
}

/** Editing a prompt leaves bubbles that the chat no longer lists. Returns them oldest first, without copies of listed ones. */
function findAbandonedBubbles(db: Database, id: string, composer: JsonObject, request: ReadRequest): JsonObject[] {
  const listedKeys = new Set(listedBubbleKeys(id, composer));
  const otherKeys = listedKeys.size === 0 ? [] : listKeys(db, `bubbleId:${id}`).filter((key) => !listedKeys.has(key));
  if (otherKeys.length === 0) return [];
  const contentOf = ({ text, toolFormerData }: JsonObject) => asObject(toolFormerData).toolCallId ?? text;
  const listedContent = new Set(Array.from(listedKeys, (key) => contentOf(readValue(db, key, { onSkip() {} }))));
  return otherKeys
    .map((key): JsonObject => ({ ...readValue(db, key, request), bubbleId: key }))
    .filter((bubble) => bubbleTime(bubble) !== "" && !listedContent.has(contentOf(bubble)))
    .sort((a, b) => compareText(bubbleTime(a), bubbleTime(b)));
}

/** Takes the exchanges that `prompt` replaced out of `abandoned`, and adds them as rewound turns. */
function addReplacedBubbles(abandoned: JsonObject[], prompt: JsonObject, list: TurnList, request: ReadRequest): void {
  const lastEarlier = abandoned.findLastIndex((bubble) => bubbleTime(bubble) < bubbleTime(prompt));
  const replaced = abandoned.splice(0, lastEarlier + 1);
  const start = replaced.findIndex(({ type }) => type === userBubble);
  if (start < 0) return;
  for (const bubble of replaced.slice(start)) addBubble(bubble, list, request);
  list.rewindTo(replaced[start]?.bubbleId);
}

function addBubble(bubble: JsonObject, list: TurnList, request: ReadRequest): void {
  const { bubbleId, type, text, isSimulatedMsg, toolFormerData, createdAt } = bubble;
  const at = asTimestamp(createdAt);
  if (!list.beginRecord(asString(bubbleId), at)) return;
  if (type === userBubble) list.addPrompt(isSimulatedMsg ? "" : dropAutomaticPrompt(asText(text)), at);
  else if (type === assistantBubble) list.addAnswer(asText(text), at);
  else if (typeof type === "number") request.onUnknownType(`bubble ${type}`);
  addToolUse(asObject(toolFormerData), list, at);
}

function addToolUse(toolUse: JsonObject, list: TurnList, at?: string): void {
  const { name, toolCallId, params, rawArgs, status, result, error, userDecision } = toolUse;
  if (!name) return;
  const input = { ...parseObject(rawArgs), ...parseObject(params) };
  list.addToolCall(toolCallId, asText(name), input, at);
  const { output, exitCode, exitCodeV2, answers } = parseObject(result);
  const hasFailed = status === "error" || exitCode || exitCodeV2;
  if (userDecision === "rejected") list.addRejection(toolCallId, "", at);
  else if (answers && list.isQuestion(toolCallId))
    list.addReplies(toolCallId, resolveAnswers(input, asObjects(answers)), at);
  else list.addToolResult(toolCallId, hasFailed ? asText(output ?? error ?? result) : undefined, at);
}

// The editor also has a database for each folder that it has opened. Older versions kept chats, or a list of them, there.

export function findWorkspaceDatabases(editorFolder: string, onSkip?: OnSkippedPath): string[] {
  return findFiles(join(editorFolder, "workspaceStorage"), /^state\.vscdb$/, 1, onSkip);
}

export async function readWorkspaceDatabase(path: string, request: ReadRequest): Promise<void> {
  const folder = readWorkspaceFolder(dirname(path));
  if (!request.wants(folder)) return;
  const { tabs } = await readWorkspaceItem(path, "workbench.panel.aichat.view.aichat.chatdata", request);
  for (const { tabId, chatTitle, lastSendTime, bubbles } of asObjects(tabs)) {
    const id = asString(tabId);
    if (!id) continue;
    const list = new TurnList();
    for (const { type, text, rawText } of asObjects(bubbles)) {
      const content = asString(text) ?? asText(rawText);
      if (type === "user") list.addPrompt(content);
      else list.addAnswer(content);
    }
    const started = asTimestamp(lastSendTime);
    await emitChat(request, { id, folder, title: asString(chatTitle), started, turns: list.turns });
  }
}

async function mapComposersToFolders(editorFolder: string, request: ReadRequest): Promise<Map<unknown, string>> {
  const folders = new Map<unknown, string>();
  for (const path of findWorkspaceDatabases(editorFolder)) {
    const folder = readWorkspaceFolder(dirname(path));
    if (!folder) continue;
    try {
      const { allComposers } = await readWorkspaceItem(path, "composer.composerData", request);
      for (const { composerId } of asObjects(allComposers)) folders.set(composerId, folder);
    } catch (error) {
      request.onSkip(`the list of chats for ${folder}: ${describeReadError(error)}`);
    }
  }
  return folders;
}

const readWorkspaceItem = (path: string, key: string, request: ReadRequest) =>
  withClientDatabase(path, async (db) => readValue(db, key, request, "ItemTable"));

/** Returns undefined for a remote workspace, or a window without a folder. */
function readWorkspaceFolder(storageFolder: string): string | undefined {
  try {
    return fileURLToPath(asText(readSidecarJson(join(storageFolder, "workspace.json")).folder));
  } catch {
    return undefined;
  }
}
