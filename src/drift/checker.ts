// An item has drifted when a project file that it cites has changed or gone since the item was written or verified.

import { statSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import * as z from "zod";
import { type Checkout, resolveGitDir } from "../config/projects/checkout.ts";
import { stampFromStats } from "../platform/fs/stamp.ts";
import { missingFileHash } from "../text/notes/citations.ts";
import { DriftCache } from "./cache.ts";
import type { Citation } from "./citations.ts";
import { type HashedFile, hashFile } from "./file-hash.ts";
import { followRenames, readHashesAt } from "./git-history.ts";

const DriftedFile = z.object({
  path: z.string(),
  /**
   * `moved` means renamed and otherwise unchanged. `missing` means that there was no time to ask git about a rename.
   */
  state: z.enum(["changed", "gone", "moved", "missing"]),
  /** The file's new path. */
  now: z.string().optional(),
});
export type DriftedFile = z.infer<typeof DriftedFile>;

export const Drift = z.object({
  drift: z.enum(["drifted", "gone"]).optional(),
  drift_files: z.array(DriftedFile).optional(),
});
export type Drift = z.infer<typeof Drift>;

/** What a cited file is compared with: the hash that the item recorded, or else the file as git had it at a time. */
interface Baseline extends Pick<Citation, "path" | "hash" | "isListed"> {
  readonly asOf: number;
}

/** Checks citations against one checkout. Most citations cost only a `stat`. */
export class DriftChecker {
  #openedCache: DriftCache | undefined;
  #gitTimeMs = 0;

  /** Once git has spent `gitTimeoutMs` following renames, the remaining missing files are left to a later check. */
  constructor(
    private readonly checkout: Checkout,
    private readonly home: string,
    private readonly gitTimeoutMs = Number.POSITIVE_INFINITY,
  ) {}

  /** Takes the citations of each item, and returns the drift of each item. */
  checkItems(items: readonly (readonly Citation[])[]): Drift[] {
    const driftedFiles = this.#check(items.flat());
    return items.map((citations) => toDrift(citations.flatMap((citation) => driftedFiles.get(citation) ?? [])));
  }

  /** Returns where each cited file is now, and its current hash. */
  locateFiles(citations: readonly Citation[]): { path: string; now: string; hash: string }[] {
    const driftedFiles = this.#check(citations);
    return citations.flatMap((citation) => {
      const { state, now = citation.path } = driftedFiles.get(citation) ?? {};
      const hash = state === "gone" ? missingFileHash : hashFile(this.checkout.folder, now)?.hashes[0];
      return hash ? { path: citation.path, now, hash } : [];
    });
  }

  #check(citations: readonly Citation[]): Map<Citation, DriftedFile | undefined> {
    const paths = uniq(citations.map(({ path }) => path));
    const files = new Map(paths.map((path) => [path, hashFile(this.checkout.folder, path)]));
    const toCompare = citations.flatMap((citation) => {
      const baseline = this.#findBaseline(citation, files.get(citation.path));
      return baseline ? { citation, baseline } : [];
    });
    const committedHashes = this.#readCommittedHashes(
      toCompare.flatMap(({ baseline }) => (baseline.hash ? [] : baseline)),
    );

    const driftedFiles = new Map<Citation, DriftedFile | undefined>();
    for (const { citation, baseline } of toCompare) {
      const resolved = { ...baseline, hash: baseline.hash ?? committedHashes.get(baseline) };
      const file = files.get(citation.path);
      driftedFiles.set(citation, file ? checkExistingFile(file, resolved) : this.#checkMissingFile(resolved));
    }
    this.#openedCache?.save();
    return driftedFiles;
  }

  /** Returns undefined if the citation is clearly still good, so that git need not be asked. */
  #findBaseline(citation: Citation, file: HashedFile | undefined): Baseline | undefined {
    const { path, hash, isForAnyProject, isListed, wasAbsent, written, verified, edition } = citation;
    if (file && hash && file.hashes.includes(hash)) return undefined;
    // A folder, or a file that cannot be read, has not gone.
    if (!file && exists(join(this.checkout.folder, path))) return undefined;
    if (!file && wasAbsent && !isListed) return undefined;

    // Pinning a note or appending to it changes its time too, but only a new text or a verification may clear drift.
    // So the time at which this text first drifted is cached.
    const firstWritten = this.#cache.get(edition);
    const asOf = Math.max(verified, Math.min(written, Number(firstWritten ?? written)));
    const hasOwnHash = hash !== undefined && !isForAnyProject;
    if (file && !hasOwnHash && file.modifiedAt <= asOf) return undefined;
    if (!firstWritten) this.#cache.set(edition, String(written));
    return { path, hash: hasOwnHash ? hash : undefined, isListed, asOf };
  }

  #readCommittedHashes(baselines: readonly Baseline[]): Map<Baseline, string | undefined> {
    if (baselines.length === 0 || !this.checkout.git) return new Map();
    const keyOf = ({ asOf, path }: Baseline) => `${Math.floor(asOf / 1000)} ${path}`;
    const uncached = baselines.filter((baseline) => this.#cache.get(keyOf(baseline)) === undefined);
    const hashes = uncached.length > 0 ? readHashesAt(this.checkout, uncached) : [];
    for (const [index, baseline] of uncached.entries()) this.#cache.set(keyOf(baseline), hashes[index] ?? null);
    return new Map(baselines.map((baseline) => [baseline, this.#cache.get(keyOf(baseline)) ?? undefined]));
  }

  #checkMissingFile({ path, hash, isListed }: Baseline): DriftedFile | undefined {
    // Text in backticks that only looks like a path may never have been a file.
    if (!hash && !isListed) return undefined;
    const now = this.#findNewPath(path, hash);
    if (!now) return { path, state: now === null ? "gone" : "missing" };
    const hasChanged = hash && !hashFile(this.checkout.folder, now)?.hashes.includes(hash);
    return { path, state: hasChanged ? "changed" : "moved", now };
  }

  /** Returns null if the file was not renamed, and undefined if there was no time to find out. */
  #findNewPath(path: string, hash: string | undefined): string | null | undefined {
    const { folder, git } = this.checkout;
    if (!git) return null;
    // A commit, a checkout and a `git mv` all rewrite git's index, so "gone" is cached only until that changes.
    const gitIndex = statSync(join(resolveGitDir(git.root), "index"), { throwIfNoEntry: false });
    const movedKey = `${hash} ${path}`;
    const goneKey = `${gitIndex && stampFromStats(gitIndex)} ${hash} ${path}`;
    const cachedPath = this.#cache.get(movedKey);
    if (cachedPath && hashFile(folder, cachedPath)) return cachedPath;
    if (this.#cache.get(goneKey) === null) return null;
    if (this.#gitTimeMs > this.gitTimeoutMs) return undefined;

    const startedAt = performance.now();
    const newPath = followRenames(folder, path, hash) ?? null;
    this.#gitTimeMs += performance.now() - startedAt;
    this.#cache.set(newPath ? movedKey : goneKey, newPath);
    return newPath;
  }

  get #cache(): DriftCache {
    this.#openedCache ??= DriftCache.open(this.checkout.folder, this.home);
    return this.#openedCache;
  }
}

/**
 * If there is no hash to compare with, a file that existed at the baseline's time and was saved since counts as
 * changed.
 */
function checkExistingFile({ hashes, createdAt }: HashedFile, { path, hash, asOf }: Baseline): DriftedFile | undefined {
  const hasChanged = hash ? !hashes.includes(hash) : createdAt > 0 && createdAt <= asOf;
  return hasChanged ? { path, state: "changed" } : undefined;
}

function toDrift(files: DriftedFile[]): Drift {
  if (files.some(({ state }) => state === "gone")) return { drift: "gone", drift_files: files };
  if (files.some(({ state }) => state === "changed")) return { drift: "drifted", drift_files: files };
  return files.length > 0 ? { drift_files: files } : {};
}

function exists(absolutePath: string): boolean {
  try {
    return statSync(absolutePath, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
