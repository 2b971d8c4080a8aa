import { statSync } from "node:fs";
import { uniq } from "es-toolkit";
import type { Scope } from "../config/scope.ts";
import type { IndexedDetails } from "../indexing/db/rows.ts";
import type { ItemRecord } from "../search/reader/items.ts";
import { diskPathOf } from "../store/layout.ts";
import { toTimestamp } from "../text/dates/calendar.ts";
import {
  findCitedPaths,
  missingFileHash,
  parseCitedEntries,
  toCitedEntry,
  toCitedPath,
} from "../text/notes/citations.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { hashFile } from "./file-hash.ts";

/** A project file that an item names. Plain data, for whichever machine has the checkout. */
export interface Citation {
  readonly path: string;
  /** What the file was, if that was written down. */
  readonly hash?: string;
  /** The hash may be of another project's file, so a difference proves nothing. */
  readonly isForAnyProject: boolean;
  /** The item has hashes of other files, so this was none at the time. */
  readonly wasAbsent: boolean;
  /** When the item was saved or approved, as far as its file tells. */
  readonly written: number;
  readonly verified: number;
  /** Stands for the item's text. */
  readonly edition: string;
  /** Listed under `files:` in this project, so it must have been a file. */
  readonly isListed: boolean;
}

export function pathsCitedBy({ files = [], named = [] }: Pick<IndexedDetails, "files" | "named">): string[] {
  return uniq([...files.flatMap((file) => toCitedPath(file) ?? []), ...named]);
}

/** None for another project's item, whose files are not here. */
export function citationsOf(record: ItemRecord, scope: Scope): Citation[] {
  const { tier, details } = record;
  const paths = pathsCitedBy(details);
  if (paths.length === 0 || tier !== "knowledge" || !scope.project) return [];
  const isOfThisProject = scope.project.keys.includes(record.project ?? "");
  if (!isOfThisProject && !record.isUnscoped) return [];
  const [hashes, listed] = [parseCitedEntries(details.cited), pathsCitedBy({ files: details.files })];
  const written = isWholeFile(record)
    ? statSync(diskPathOf(scope, record.file), { throwIfNoEntry: false })?.mtimeMs
    : toTimestamp(record.date);
  const isForAnyProject = !isOfThisProject;
  const times = { written: written ?? Date.now(), verified: toTimestamp(details.verified) ?? 0 };
  return (
    paths
      .filter((path) => hashes.get(path) !== missingFileHash)
      // What holds for every project is not about this one's `package.json`.
      .filter((path) => !isForAnyProject || path.includes("/") || listed.includes(path))
      .map((path) => ({
        path,
        hash: hashes.get(path),
        isForAnyProject,
        wasAbsent: !isForAnyProject && hashes.size > 0 && !hashes.has(path),
        ...times,
        edition: `${record.id} ${record.version}`,
        isListed: !isForAnyProject && listed.includes(path),
      }))
  );
}

/** The `cited` entries for a text that is entering Knowledge. Undefined unless it cites files of the checkout at hand. */
export function hashCitedFiles(
  { scope, settings: { checkout } }: ReadContext,
  { content, files, project }: { content: string; files?: readonly string[]; project?: string },
): string[] | undefined {
  if (!checkout || !project || !scope.project?.keys.includes(project.toLowerCase())) return undefined;
  const entries = pathsCitedBy({ files, named: findCitedPaths(content) }).flatMap((path) => {
    const file = hashFile(checkout.folder, path);
    return file ? toCitedEntry(path, file.hashes[0]) : [];
  });
  return entries.length > 0 ? entries : undefined;
}
