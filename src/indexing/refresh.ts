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
  try {
    await runPassOne(index, scope, options, monitor);
  } catch (error) {
    if (error instanceof AmsError && error.code === "BUSY") return false;
    throw error;
  }
  if (isNew) restoreVectors(index, settings);
  return true;
}

/** After an index was lost or damaged, its vectors are still in the cache. */
function restoreVectors({ db }: IndexFile, settings: Settings): void {
  const manifest = chooseModel(settings.model);
  if (!manifest) return;
  const space = vectorSpaceOf(manifest);
  const cache = new VectorCache(settings.home, space);
  try {
    enterSpace(db, space);
    reuseCachedVectors(db, space, cache);
  } finally {
    cache.close();
  }
}
