// Finds the item that a user refers to, and reads its file.

import { isAbsolute, relative } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { allOf, inProject, type SqlCondition } from "../search/filters.ts";
import { findItemRecords, type ItemRecord, readItemRecord } from "../search/reader/items.ts";
import { userMemoryFolder } from "../store/layout.ts";
import { exactLinkName, toLinkName } from "../text/markdown/links.ts";
import type { ReadContext } from "../transactions/read-context.ts";

/**
 * Returns the row of the item with this session id, path in the user's folder, path in the repository, id or other
 * name.
 */
export function findItem({ db, scope }: ReadContext, reference: string): number {
  const bySession = "SELECT id FROM items WHERE session = ? ORDER BY tier, length(path), path";
  const conversation = selectValue<number>(db, bySession, reference);
  if (conversation !== undefined) return conversation;

  const relativePath = isAbsolute(reference) ? relative(scope.repository.root, reference) : reference;
  const path = relativePath.replace(/^\.(memory)?[/\\]/, "");
  const visible = allOf(scope.project ? [inProject(scope.project)] : []);
  // Of several items with one name, this prefers an exact id, then this project's, then the user's own, then an exact
  // path.
  const byName = `
    SELECT id FROM names JOIN items ON id = item WHERE name = ?
    ORDER BY key != ?, NOT (${visible.sql}), scope DESC, path != ?, path, line`;
  const names = [exactLinkName(`${userMemoryFolder(scope.user)}/${path}`), exactLinkName(path), toLinkName(path)];
  for (const name of names) {
    const item = selectValue<number>(db, byName, name, reference, ...visible.parameters, path);
    if (item !== undefined) return item;
  }
  const fix = "Use a path or an id from `ams search` or `ams recent`.";
  throw new AmsError("NOT_FOUND", `No item has the path, id or title ${JSON.stringify(reference)}.`, fix);
}

/** Whether the reference names the whole file, as opposed to one item in it. */
export function refersToFile(reference: string, file: string): boolean {
  const name = toLinkName(reference).replace(/^\.(memory)?\//, "");
  const fileName = toLinkName(`/${file}`);
  return fileName.endsWith(`/${name}`) || name.endsWith(fileName);
}

/** Returns the item that the reference names. For a path, it returns the file's items, preferring this project's. */
export function findItems(readContext: ReadContext, reference: string): ItemRecord[] {
  const { db, scope } = readContext;
  const record = readItemRecord(db, findItem(readContext, reference));
  if (record.id === reference || !refersToFile(reference, record.file)) return [record];
  const visible = scope.project ? findItemRecords(db, [inFile(record.file), inProject(scope.project)]) : [];
  return visible.length > 0 ? visible : findItemRecords(db, [inFile(record.file)]);
}

/** Refuses a path whose file has several items. It is for commands that would do harm by acting on the wrong one. */
export function findOneItem(readContext: ReadContext, reference: string): ItemRecord {
  const records = findItems(readContext, reference) as [ItemRecord, ...ItemRecord[]];
  if (records.length === 1) return records[0];
  const maxListed = 5;
  const ids = records.slice(0, maxListed).map(({ id }) => id);
  const fix = `Give the id of one, as \`ams search\` shows it: ${ids.join(", ")}${records.length > maxListed ? ", …" : "."}`;
  throw new AmsError("INVALID_INPUT", `${records[0].path} holds ${records.length} items.`, fix);
}

export function inFile(file: string): SqlCondition {
  return { sql: "file = ?", parameters: [file] };
}

export function rejectRetired({ id, path, details: { retired_at, retired_reason } }: ItemRecord): void {
  if (!retired_at) return;
  const message = `${id} in ${path} was retired${retired_reason ? `: ${retired_reason}` : "."}`;
  throw new AmsError(
    "NOT_FOUND",
    message,
    "Do not rely on it. A person can bring it back with `ams retire ID --restore`.",
  );
}
