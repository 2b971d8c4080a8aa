import { availableParallelism } from "node:os";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { chooseModel, vectorSpaceOf } from "../embedding/manifest.ts";
import { VectorCache } from "../embedding/vector-cache.ts";
import { type Tier, tiers } from "../ledger/layout.ts";
import { AmsError } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";
import { type IndexFile, readMeta } from "./index-file.ts";
import { runPassOne } from "./pass-one.ts";
import { enterSpace, reuseCachedVectors } from "./vector-writer.ts";

/** History is large, and changes only when its importer says so. */
const tiersThatPeopleEdit: Tier[] = ["knowledge", "record"];

/**
 * Catches up with the files before a read, by keyword only: it never runs the model.
 * False if another process is busy doing the same, so that the answer may miss something.
 */
export async function refreshIndex(
  index: IndexFile,
  { scope, settings }: { scope: Scope; settings: Settings },
  monitor: Monitor,
): Promise<boolean> {
  const isNew = !readMeta(index.db, "complete");
  const threads = Math.min(availableParallelism(), 4);
  const options = isNew
    ? { tiers, threads, patienceMs: 8000 }
    : { tiers: tiersThatPeopleEdit, threads, patienceMs: 2000 };
  const lastChunk = readMeta(index.db, "lastChunk") ?? 0;
  try {
    await runPassOne(index, scope, options, monitor);
  } catch (error) {
    if (error instanceof AmsError && error.code === "BUSY") return false;
    throw error;
  }
  if (isNew || (readMeta(index.db, "lastChunk") ?? 0) > lastChunk)
    restoreVectors(index, settings, isNew ? 0 : lastChunk);
  return true;
}

/** The cache still has the vectors of a note that was moved, or of an index that was lost. */
function restoreVectors({ db }: IndexFile, settings: Settings, afterChunk: number): void {
  const manifest = chooseModel(settings.model);
  if (!manifest) return;
  const space = vectorSpaceOf(manifest);
  if ((readMeta(db, "space") ?? space) !== space) return; // changing the model is for `ams index` to do
  const cache = new VectorCache(settings.home, space);
  try {
    enterSpace(db, space);
    reuseCachedVectors(db, space, cache, afterChunk);
  } finally {
    cache.close();
  }
}
