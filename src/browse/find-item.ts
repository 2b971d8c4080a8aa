import { isAbsolute, relative } from "node:path";
import { AmsError } from "../platform/errors.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { allOf, inProject } from "../search/filters.ts";
import { findItemRecords, type ItemRecord, readItemRecord } from "../search/reader/items.ts";
import { userMemoryFolder } from "../store/layout.ts";
import { exactLinkName, toLinkName } from "../text/markdown/links.ts";
import type { ReadContext } from "../transactions/read-context.ts";

/** The item that a user means: by id or session id, by path in their folder, by path in the repository, or by any other name. */
export function findItem({ db, scope }: ReadContext, reference: string): number {
  const path = (isAbsolute(reference) ? relative(scope.repository.root, reference) : reference).replace(
    /^\.(memory)?[/\\]/,
    "",
  );
  const bySession = "SELECT id FROM items WHERE session = ? ORDER BY tier, length(path), path";
  const conversation = selectValue<number>(db, bySession, reference);
  if (conversation !== undefined) return conversation;
  const seen = allOf(scope.project ? [inProject(scope.project)] : []);
  const byName = `
    SELECT id FROM names JOIN items ON id = item WHERE name = ?
    ORDER BY key != ?, NOT (${seen.sql}), scope DESC, path != ?, path, line`;
  for (const name of [
    exactLinkName(`${userMemoryFolder(scope.user)}/${path}`),
    exactLinkName(path),
    toLinkName(path),
  ]) {
    const item = selectValue<number>(db, byName, name, reference, ...seen.parameters, path);
    if (item !== undefined) return item;
  }
  const fix = "Use a path or an id from `ams search` or `ams recent`.";
  throw new AmsError("NOT_FOUND", `No item has the path, id or title ${JSON.stringify(reference)}.`, fix);
}

/** As against one item in it. */
export function namesTheFile(reference: string, file: string): boolean {
  const name = toLinkName(reference).replace(/^\.(memory)?\//, "");
  return toLinkName(`/${file}`).endsWith(`/${name}`) || name.endsWith(toLinkName(`/${file}`));
}

/** One item, or for a path, those of its file that are seen from this project. */
export function findItems(readContext: ReadContext, reference: string): ItemRecord[] {
  const { db, scope } = readContext;
  const found = readItemRecord(db, findItem(readContext, reference));
  if (found.id === reference || !namesTheFile(reference, found.file)) return [found];
  const inFile = { sql: "file = ?", parameters: [found.file] };
  const seen = scope.project ? findItemRecords(db, [inFile, inProject(scope.project)]) : [];
  return seen.length > 0 ? seen : findItemRecords(db, [inFile]);
}

/** The same, where acting on several by mistake would do harm. */
export function findOneItem(readContext: ReadContext, reference: string): ItemRecord {
  const [first, ...others] = findItems(readContext, reference) as [ItemRecord, ...ItemRecord[]];
  if (others.length === 0) return first;
  const ids = [first, ...others.slice(0, 4)].map(({ id }) => id).join(", ");
  const fix = `Give the id of one, as \`ams search\` shows it: ${ids}${others.length > 4 ? ", …" : "."}`;
  throw new AmsError("INVALID_INPUT", `${first.path} holds ${others.length + 1} items.`, fix);
}
