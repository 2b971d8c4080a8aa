import { groupBy } from "../platform/collections.ts";
import { selectValue, statement } from "../platform/sqlite/connection.ts";
import { allOf, inProject } from "../search/filters.ts";
import type { ReadContext } from "../transactions/read-context.ts";

interface IndexedFile {
  /** Of its first item. Unlike a path, it tells a user's note from a shared one of the same name. */
  id: string;
  path: string;
  title: string;
  items: number;
}

/** One level of the notes that this project sees. Chats are on the timeline instead. */
export function listFolder({ db, scope }: ReadContext, request: { folder?: string; limit: number }) {
  const asked = request.folder?.replace(/^\/+|\/+$/g, "") ?? "";
  // A name that came from a Mac may be decomposed.
  const holdsNotes = (name: string) =>
    selectValue(db, "SELECT 1 FROM items WHERE path > ? AND path < ?", `${name}/`, `${name}0`);
  const folder = [asked, asked.normalize("NFC"), asked.normalize("NFD")].find(holdsNotes) ?? asked;
  const prefix = folder && `${folder}/`;
  const { sql, parameters } = allOf([
    { sql: "tier != 'history'", parameters: [] },
    ...(prefix ? [{ sql: "path > ? AND path < ?", parameters: [prefix, `${folder}0`] }] : []), // "0" follows "/"
    ...(scope.project ? [inProject(scope.project)] : []),
  ]);
  // With min(), SQLite takes the other columns from that same row.
  const select = `SELECT key AS id, path, title, count(*) AS items, min(line) FROM items WHERE ${sql} GROUP BY file ORDER BY path, file`;
  const below = groupBy(
    statement<IndexedFile>(db, select).all(...parameters),
    ({ path }) => /^[^/]*(?=\/)/.exec(path.slice(prefix.length))?.[0],
  );
  const here = below.get(undefined) ?? [];
  const { limit } = request;
  return {
    folder,
    folders: [...below].flatMap(([name, files]) => (name ? { path: prefix + name, files: files.length } : [])),
    files: here.slice(0, limit).map(({ id, path, title, items }) => ({ id, path, title, items })),
    more_files: Math.max(0, here.length - limit),
  };
}
