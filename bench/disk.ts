import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { sum } from "../src/platform/collections.ts";
import { type Database, selectValue } from "../src/platform/sqlite.ts";

export function megabytesIn(folder: string): number {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return sum(entries.map((entry) => (entry.isFile() ? statSync(join(entry.parentPath, entry.name)).size : 0))) / 1e6;
}

/** An index's folder against the text of its chunks, as it is once the last process has closed it. */
export function measureDisk(db: Database) {
  db.pragma("wal_checkpoint(TRUNCATE)");
  const text_mb =
    (selectValue<number>(db, "SELECT total(octet_length(lead) + octet_length(text)) FROM chunks") ?? 0) / 1e6;
  const index_mb = megabytesIn(dirname(db.name));
  const vectors = selectValue<number>(db, "SELECT count(*) FROM vectors") ?? 0;
  return { text_mb, index_mb, vectors, times_text: index_mb / text_mb };
}
