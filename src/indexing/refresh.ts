import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { chunk as toBatches } from "es-toolkit";
import { projectsFolder } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import type { Context } from "../operations/operation.ts";
import { groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";
import type { Database } from "../platform/sqlite/connection.ts";
import { diskPathOf, locateFile, type Tier, tiers } from "../store/layout.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import { type IndexFile, readMeta } from "./db/index-file.ts";
import { catchUpWithProjects } from "./db/project-names.ts";
import { IndexWriter } from "./db/writer.ts";
import { withIndex } from "./open-indexes.ts";
import { followAllowList } from "./text/changes.ts";
import { indexOnThisThread, indexText, type TextIndexingOptions } from "./text/index-text.ts";
import { findQueryManifest } from "./vectors/model-choice.ts";
import { restoreVectors } from "./vectors/vector-writer.ts";

/** History is large, and changes only when its importer says so. */
const tiersThatPeopleEdit: Tier[] = ["knowledge", "record"];

/**
 * Catches up with the files before a read, by keyword only: it never runs the model.
 * False if another process is busy doing the same, or it is too much for `threads: 0`: an answer may miss something.
 */
export async function refreshIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  monitor: Monitor,
  overrides: Partial<TextIndexingOptions> = {},
): Promise<boolean> {
  followAllowList(index.db, scope.allowedSecrets);
  const isNew = !readMeta(index.db, "complete");
  const threads = Math.min(availableParallelism(), 4);
  const options = {
    tiers: isNew ? tiers : tiersThatPeopleEdit,
    threads,
    timeoutMs: isNew ? 8000 : 2000,
    mayInline: true,
    ...overrides,
    ...(isNew && { within: undefined }),
  };
  const lastChunk = readMeta(index.db, "lastChunk");
  try {
    await indexText(index, scope, options, monitor);
  } catch (error) {
    if (error instanceof AmsError && error.code === "BUSY") return false;
    throw error;
  }
  if (isNew || readMeta(index.db, "lastChunk") !== lastChunk) reuseVectors(index.db, settings, isNew ? 0 : lastChunk);
  return true;
}

/** Catches up with files that the caller has just written or removed, and looks at no other. */
export async function refreshFiles(db: Database, scope: Scope, paths: Iterable<string>): Promise<void> {
  const all = [...paths];
  const notes = all.filter((path) => markdownExtension.test(path) && locateFile(path, scope.user));
  const byPresence = groupBy(notes, (path) => existsSync(diskPathOf(scope, path)));
  const [written, removed] = [byPresence.get(true) ?? [], byPresence.get(false) ?? []];
  if (all.some((path) => path.startsWith(`${projectsFolder}/`))) catchUpWithProjects(db, scope);
  const writer = new IndexWriter(db, scope);
  for (const batch of toBatches(removed, 500)) writer.remove(batch);
  for (const batch of toBatches(written, 100)) await indexOnThisThread(db, scope, batch, writer);
}

/** The cache still has the vectors of a note that was moved, or of an index that was lost. */
export function reuseVectors(db: Database, settings: Settings, afterChunk?: number): number {
  const manifest = findQueryManifest(db, settings);
  return manifest ? restoreVectors(db, manifest, settings.home, afterChunk) : 0;
}

/** After a pull or a restore, which unlike a person's edit may touch History too. */
export function refreshAllTiers(context: Context): Promise<unknown> {
  return withIndex(context, (index) =>
    index.withRecovery(() => refreshIndex(index, context, context.monitor, { tiers })),
  );
}
