import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Database, selectValue } from "../../platform/sqlite/connection.ts";
import { describeReadError } from "../../store/walk.ts";
import { deliver } from "../transcripts/deliver.ts";
import { bounded, cellRow, withForeignDatabase } from "../transcripts/foreign-database.ts";
import type { Row } from "../transcripts/json-lines.ts";
import { filesUnder, type Skip } from "../transcripts/listing.ts";
import type { Reading } from "../transcripts/reader.ts";
import { sideDocument } from "../transcripts/side-files.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import { instantIn, rowsOf, stringOf, textOf } from "../transcripts/values.ts";

// The editor has a database for each folder that it has opened. Older versions kept chats, or the list of them, there.

export function workspaceDatabases(user: string, skip: Skip): string[] {
  return filesUnder(join(user, "workspaceStorage"), /^state\.vscdb$/, 1, skip);
}

/** Undefined for a remote one, or a window with no folder. */
export function workspaceFolder(storage: string): string | undefined {
  try {
    return fileURLToPath(textOf(sideDocument(join(storage, "workspace.json")).folder));
  } catch {
    return undefined;
  }
}

function item(db: Database, key: string, reading: Reading): Row {
  return cellRow(selectValue(db, `SELECT ${bounded("value")} FROM ItemTable WHERE key = ?`, key), key, reading);
}

export async function foldersByComposer(user: string, reading: Reading): Promise<Map<unknown, string>> {
  const folders = new Map<unknown, string>();
  for (const path of workspaceDatabases(user, () => {})) {
    const folder = workspaceFolder(dirname(path));
    if (!folder) continue;
    await withForeignDatabase(path, async (db) => {
      for (const { composerId } of rowsOf(item(db, "composer.composerData", reading).allComposers))
        folders.set(composerId, folder);
    }).catch((error) => reading.skip(`the list of chats for ${folder}: ${describeReadError(error)}`));
  }
  return folders;
}

export async function readWorkspace(path: string, reading: Reading): Promise<void> {
  const folder = workspaceFolder(dirname(path));
  if (!reading.wants(folder)) return;
  const { tabs } = await withForeignDatabase(path, async (db) =>
    item(db, "workbench.panel.aichat.view.aichat.chatdata", reading),
  );
  for (const { tabId, chatTitle, lastSendTime, bubbles } of rowsOf(tabs)) {
    const [id, list] = [stringOf(tabId), new TurnList()];
    for (const { type, text, rawText } of rowsOf(bubbles))
      list[type === "user" ? "prompt" : "answer"](stringOf(text) ?? textOf(rawText));
    if (id)
      await deliver(reading, {
        id,
        folder,
        title: stringOf(chatTitle),
        started: instantIn(lastSendTime),
        turns: list.turns,
      });
  }
}
