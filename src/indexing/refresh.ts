import { availableParallelism } from "node:os";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { knownManifest } from "../embedding/catalogue.ts";
import type { Manifest } from "../embedding/manifest.ts";
import { type Tier, tiers } from "../ledger/layout.ts";
import { AmsError } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";
import type { Database } from "../platform/sqlite.ts";
import { type IndexFile, readMeta } from "./index-file.ts";
import { modelToSearchWith } from "./model-choice.ts";
import { runPassOne } from "./pass-one.ts";
import { restoreVectors } from "./vector-writer.ts";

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
  const lastChunk = readMeta(index.db, "lastChunk");
  try {
    await runPassOne(index, scope, options, monitor);
  } catch (error) {
    if (error instanceof AmsError && error.code === "BUSY") return false;
    throw error;
  }
  if (isNew || readMeta(index.db, "lastChunk") !== lastChunk) {
    // The cache still has the vectors of a note that was moved, or of an index that was lost.
    const manifest = usableManifest(index.db, settings);
    if (manifest) restoreVectors(index.db, manifest, settings.home, isNew ? 0 : lastChunk);
  }
  return true;
}

/** A wrong model setting must not stop a keyword search. Whatever needs the model reports it. */
function usableManifest(db: Database, settings: Settings): Manifest | undefined {
  try {
    const name = modelToSearchWith(db, settings);
    return name === undefined ? undefined : knownManifest(name, settings.modelDir);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}
