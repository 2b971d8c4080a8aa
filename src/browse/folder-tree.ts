import { groupBy } from "../platform/collections.ts";
import { type Database, selectValue, statement } from "../platform/sqlite/connection.ts";
import { allOf, inProject, type SqlCondition } from "../search/filters.ts";
import type { ReadContext } from "../transactions/read-context.ts";

interface FileRow {
  /** The id of the file's first item. Unlike a path, it tells a user's note from a shared note of the same name. */
  id: string;
  path: string;
  title: string;
  items: number;
}

/** Lists one level of the notes that this project sees. Chats are left out, because the timeline shows them. */
export function listNoteFolder({ db, scope }: ReadContext, request: { folder?: string; limit: number }) {
  const { limit } = request;
  const folder = resolveFolderName(db, request.folder?.replace(/^\/+|\/+$/g, "") ?? "");
  const prefix = folder && `${folder}/`;
  const { sql, parameters } = allOf([
    { sql: "tier != 'history'", parameters: [] },
    ...(folder ? [underFolder(folder)] : []),
    ...(scope.project ? [inProject(scope.project)] : []),
  ]);
  // Because of min(), SQLite takes the other columns from each file's first item.
  const selectFiles = `
    SELECT key AS id, path, title, count(*) AS items, min(line) FROM items WHERE ${sql} GROUP BY file ORDER BY path, file`;
  const allFiles = statement<FileRow>(db, selectFiles).all(...parameters);

  const bySubfolder = groupBy(allFiles, ({ path }) => /^[^/]*(?=\/)/.exec(path.slice(prefix.length))?.[0]);
  const ownFiles = bySubfolder.get(undefined) ?? [];
  return {
    folder,
    folders: [...bySubfolder].flatMap(([name, files]) => (name ? { path: prefix + name, files: files.length } : [])),
    files: ownFiles.slice(0, limit).map(({ id, path, title, items }) => ({ id, path, title, items })),
    more_files: Math.max(0, ownFiles.length - limit),
  };
}

/** Returns the Unicode form of the name that the index has. A name that came from a Mac may be decomposed. */
function resolveFolderName(db: Database, name: string): string {
  function hasItems(form: string) {
    const { sql, parameters } = underFolder(form);
    return selectValue(db, `SELECT 1 FROM items WHERE ${sql}`, ...parameters);
  }
  return [name, name.normalize("NFC"), name.normalize("NFD")].find(hasItems) ?? name;
}

/** "0" is the character after "/". */
function underFolder(folder: string): SqlCondition {
  return { sql: "path > ? AND path < ?", parameters: [`${folder}/`, `${folder}0`] };
}
