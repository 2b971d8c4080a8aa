import { statSync } from "node:fs";
import { uniq } from "es-toolkit";
import type { Scope } from "../config/scope.ts";
import type { IndexedDetails } from "../indexing/db/rows.ts";
import { diskPathOf } from "../store/layout.ts";
import { type DateText, toTimestamp } from "../text/dates/calendar.ts";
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

/** A project file that an item names. A team server sends these as JSON to the client that has the checkout. */
export interface Citation {
  readonly path: string;
  /** The file's hash when the item was written or verified, if that was recorded. */
  readonly hash?: string;
  /** True if the item belongs to no project. Its hash may then be of another project's file, and proves nothing. */
  readonly isForAnyProject: boolean;
  /** True if the item has hashes of other files but not of this one, which means that this file did not exist. */
  readonly wasAbsent: boolean;
  /** When the item was saved or approved, as far as its file tells, in milliseconds. */
  readonly written: number;
  /** When the item was last verified, or 0 if it never was. */
  readonly verified: number;
  /** Identifies the item and the version of its text. */
  readonly edition: string;
  /** True if an item of this project lists the path under `files:`, so that it must have been a file. */
  readonly isListed: boolean;
}

/** The fields of an indexed item that its citations depend on. */
interface CitingItem {
  readonly id: string;
  readonly file: string;
  readonly tier: string;
  readonly date: DateText;
  readonly version: string;
  readonly project: string | undefined;
  readonly isUnscoped: boolean;
  readonly details: IndexedDetails;
}

/** Returns the paths that an item lists under `files:`, followed by those that its text names. */
export function pathsCitedBy({ files = [], named = [] }: Pick<IndexedDetails, "files" | "named">): string[] {
  return uniq([...files.flatMap((file) => toCitedPath(file) ?? []), ...named]);
}

/** Only Knowledge has citations. An item of another project has none, because its files are not in this checkout. */
export function citationsOf(item: CitingItem, scope: Scope): Citation[] {
  const { details } = item;
  const paths = pathsCitedBy(details);
  if (paths.length === 0 || item.tier !== "knowledge" || !scope.project) return [];
  const isOfThisProject = scope.project.keys.includes(item.project ?? "");
  if (!isOfThisProject && !item.isUnscoped) return [];

  const hashes = parseCitedEntries(details.cited);
  const listedPaths = pathsCitedBy({ files: details.files });
  const written = findWrittenTime(item, scope) ?? Date.now();
  const verified = toTimestamp(details.verified) ?? 0;
  // An item that holds for every project does not mean this project's file when it mentions `package.json`.
  const isAboutThisCheckout = (path: string) => isOfThisProject || path.includes("/") || listedPaths.includes(path);
  return paths
    .filter((path) => hashes.get(path) !== missingFileHash && isAboutThisCheckout(path))
    .map((path) => ({
      path,
      hash: hashes.get(path),
      isForAnyProject: !isOfThisProject,
      wasAbsent: isOfThisProject && hashes.size > 0 && !hashes.has(path),
      written,
      verified,
      edition: `${item.id} ${item.version}`,
      isListed: isOfThisProject && listedPaths.includes(path),
    }));
}

function findWrittenTime(item: CitingItem, scope: Scope): number | undefined {
  if (!isWholeFile(item)) return toTimestamp(item.date);
  return statSync(diskPathOf(scope, item.file), { throwIfNoEntry: false })?.mtimeMs;
}

/**
 * Returns the `cited` entries to store with a new Knowledge item, or undefined if it cites no file of this checkout.
 */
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
