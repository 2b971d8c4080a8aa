import type { Database } from "../../platform/sqlite/connection.ts";

const withExtension = new WeakSet<Database>();

/** Loads sqlite-vec, which a keyword search does without. */
export async function enableVectors(db: Database): Promise<void> {
  if (withExtension.has(db)) return;
  (await import("sqlite-vec")).load(db);
  // Measuring reads hundreds of rows from all over the file, and mapping it saves copying a page for each.
  db.pragma("mmap_size = 2000000000");
  withExtension.add(db);
}
