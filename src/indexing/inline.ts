import type { Scope } from "../config/scope.ts";
import { type Database, selectColumn } from "../platform/sqlite.ts";
import { taskFor } from "./plan.ts";
import type { IndexWriter } from "./writer.ts";

/**
 * Pass one for a few files, with no worker and no tokenizer. They are read inside the transaction, so the
 * items that the index is known to have are still there when the rest are written.
 */
export async function indexOnThisThread(
  db: Database,
  scope: Scope,
  paths: readonly string[],
  writer: IndexWriter,
): Promise<void> {
  const { parseOnThisThread } = await import("./parse-files.ts");
  const digestsOf = (path: string) =>
    selectColumn<string>(db, "SELECT digest FROM items WHERE file = ? AND digest IS NOT NULL", path);
  db.transaction(() => {
    const task = taskFor(db, scope, paths);
    const files = task.files.map((file) => ({ ...file, knownItems: new Set(digestsOf(file.path)) }));
    writer.write([parseOnThisThread({ ...task, files })]);
  }).immediate();
}
