// What `read`, `view` and `export` share. The index decides what may be read, so they show only what a search could
// find, but the text comes from the file itself.

import { readFileSync } from "node:fs";
import type { Scope } from "../config/scope.ts";
import { AmsError } from "../platform/errors.ts";
import { type ItemRecord, readItemSummary } from "../search/reader/items.ts";
import type { Snapshot } from "../search/reader/snapshot.ts";
import { pickDetailMarks, pickMarks, readStatus } from "../search/results/passages.ts";
import type { Warnings } from "../search/schemas.ts";
import { diskPathOf, splitAttached } from "../store/layout.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { decodeText } from "../text/encoding.ts";
import { screenFile } from "../text/secrets/screen.ts";
import type { ReadContext } from "../transactions/read-context.ts";

/** Returns an item's fields and marks, as a search result would have them. */
export function describeItem(snapshot: Snapshot, { record, ...warnings }: Warnings & { record: ItemRecord }) {
  return {
    ...readItemSummary(snapshot, record.row),
    ...readStatus(snapshot, record.row),
    ...pickDetailMarks(record),
    ...pickMarks(warnings),
  };
}

/** History is not watched, so a file may have been deleted, or replaced by a link, since it was indexed. */
export function requireFile({ scope, settings }: ReadContext, { file, path }: ItemRecord): void {
  if (splitAttached(file).attached || new MemoryStore(scope, settings.home).has(file)) return;
  throw new AmsError("NOT_FOUND", `${path} has been deleted.`, "Run `ams index`.");
}

/** Reads a file as the indexer did: with its secrets redacted, and with the same line numbers. */
export function readRedactedFile(scope: Scope, file: string): string {
  const { text } = decodeText(readFileSync(diskPathOf(scope, file)));
  return screenFile(text, scope.allowedSecrets).text;
}
