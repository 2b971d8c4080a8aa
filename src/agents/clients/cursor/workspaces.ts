import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Database, selectValue } from "../../../platform/sqlite/connection.ts";
import { describeReadError } from "../../../store/walk.ts";
import { asObjects, asString, asText, asTimestamp, type JsonObject } from "../../json-values.ts";
import { bounded, cellRow, withForeignDatabase } from "../../transcripts/client-database.ts";
import { emitChat, type ReadRequest } from "../../transcripts/reader.ts";
import { sideDocument } from "../../transcripts/side-files.ts";
import { findFiles, type OnSkippedPath } from "../../transcripts/sources.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

// The editor has a database for each folder that it has opened. Older versions kept chats, or the list of them, there.

export function workspaceDatabases(user: string, skip: OnSkippedPath): string[] {
  return findFiles(join(user, "workspaceStorage"), /^state\.vscdb$/, 1, skip);
}

/** Undefined for a remote one, or a window with no folder. */
export function workspaceFolder(storage: string): string | undefined {
  try {
    return fileURLToPath(asText(sideDocument(join(storage, "workspace.json")).folder));
  } catch {
    return undefined;
  }
}

function item(db: Database, key: string, reading: ReadRequest): JsonObject {
  return cellRow(selectValue(db, `SELECT ${bounded("value")} FROM ItemTable WHERE key = ?`, key), key, reading);
}

export async function foldersByComposer(user: string, reading: ReadRequest): Promise<Map<unknown, string>> {
  const folders = new Map<unknown, string>();
  for (const path of workspaceDatabases(user, () => {})) {
    const folder = workspaceFolder(dirname(path));
    if (!folder) continue;
    await withForeignDatabase(path, async (db) => {
      for (const { composerId } of asObjects(item(db, "composer.composerData", reading).allComposers))
        folders.set(composerId, folder);
    }).catch((error) => reading.onSkip(`the list of chats for ${folder}: ${describeReadError(error)}`));
  }
  return folders;
}

export async function readWorkspace(path: string, reading: ReadRequest): Promise<void> {
  const folder = workspaceFolder(dirname(path));
  if (!reading.wants(folder)) return;
  const { tabs } = await withForeignDatabase(path, async (db) =>
    item(db, "workbench.panel.aichat.view.aichat.chatdata", reading),
  );
  for (const { tabId, chatTitle, lastSendTime, bubbles } of asObjects(tabs)) {
    const [id, list] = [asString(tabId), new TurnList()];
    for (const { type, text, rawText } of asObjects(bubbles))
      list[type === "user" ? "addPrompt" : "addAnswer"](asString(text) ?? asText(rawText));
    if (id)
      await emitChat(reading, {
        id,
        folder,
        title: asString(chatTitle),
        started: asTimestamp(lastSendTime),
        turns: list.turns,
      });
  }
}
