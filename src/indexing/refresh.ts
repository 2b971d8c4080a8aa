// Quick updates of the index around a read or a write. They index text and reuse cached vectors, but never run the
// model.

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
import { refreshProjectNames } from "./db/project-names.ts";
import { IndexWriter } from "./db/writer.ts";
import { withIndex } from "./open-indexes.ts";
import { invalidateIfAllowListChanged } from "./text/changes.ts";
import {
  filesPerTask,
  indexOnThisThread,
  indexText,
  removeFiles,
  type TextIndexingOptions,
} from "./text/index-text.ts";
import { findQueryManifest } from "./vectors/model-choice.ts";
import { restoreVectors } from "./vectors/vector-writer.ts";

/** History is left out because it is large, and its importer indexes whatever it writes. */
const handEditedTiers: Tier[] = ["knowledge", "record"];
const maxThreads = 4;
/** How long to wait for another process that is indexing. An index that was never complete is worth a longer wait. */
const lockTimeoutMs = { newIndex: 8000, completeIndex: 2000 };

/**
 * Indexes the files that have changed, before a read. Returns false if the answer may miss something, because another
 * process is indexing or the change is too large for `threads: 0`.
 */
export async function refreshIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  monitor: Monitor,
  overrides: Partial<TextIndexingOptions> = {},
): Promise<boolean> {
  invalidateIfAllowListChanged(index.db, scope.allowedSecrets);
  const isNew = !readMeta(index.db, "complete");
  const options = {
    tiers: isNew ? tiers : handEditedTiers,
    threads: Math.min(availableParallelism(), maxThreads),
    timeoutMs: isNew ? lockTimeoutMs.newIndex : lockTimeoutMs.completeIndex,
    mayInline: true,
    ...overrides,
    within: isNew ? undefined : overrides.within,
  };
  const lastChunk = readMeta(index.db, "lastChunk");
  try {
    await indexText(index, scope, options, monitor);
  } catch (error) {
    if (error instanceof AmsError && error.code === "BUSY") return false;
    throw error;
  }
  if (isNew) reuseVectors(index.db, settings);
  else if (readMeta(index.db, "lastChunk") !== lastChunk) reuseVectors(index.db, settings, lastChunk);
  return true;
}

/** Refreshes History as well. A pull or a restore may change it, which a person's edits seldom do. */
export function refreshAllTiers(context: Context): Promise<unknown> {
  return withIndex(context, (index) =>
    index.withRecovery(() => refreshIndex(index, context, context.monitor, { tiers })),
  );
}

/** Indexes the files that the caller has just written or removed, and looks at no others. */
export async function refreshFiles(db: Database, scope: Scope, changedPaths: Iterable<string>): Promise<void> {
  const paths = [...changedPaths];
  const notes = paths.filter((path) => markdownExtension.test(path) && locateFile(path, scope.user));
  const byPresence = groupBy(notes, (path) => existsSync(diskPathOf(scope, path)));
  const written = byPresence.get(true) ?? [];
  const removed = byPresence.get(false) ?? [];
  if (paths.some((path) => path.startsWith(`${projectsFolder}/`))) refreshProjectNames(db, scope);
  const writer = new IndexWriter(db, scope);
  removeFiles(writer, removed);
  for (const batch of toBatches(written, filesPerTask)) await indexOnThisThread(db, scope, batch, writer);
}

/** Restores vectors from the cache, which still has those of a note that was moved or of an index that was lost. */
export function reuseVectors(db: Database, settings: Settings, afterChunk?: number): number {
  const manifest = findQueryManifest(db, settings);
  return manifest ? restoreVectors(db, manifest, settings.home, afterChunk) : 0;
}
