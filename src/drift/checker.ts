import { statSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { type Checkout, resolveGitDir } from "../config/projects/checkout.ts";
import { stampFromStats } from "../platform/fs/stamp.ts";
import { missingFileHash } from "../text/notes/citations.ts";
import { Answers } from "./cache.ts";
import type { Citation } from "./citations.ts";
import { hashFile, type SeenFile } from "./file-hash.ts";
import { hashesAt, whereItWent } from "./git-history.ts";

export const drifts = ["drifted", "gone"] as const;
export const fileStates = ["changed", "gone", "moved", "missing"] as const;

export interface DriftedFile {
  path: string;
  /** `moved` is a rename and no more. Of a `missing` file, there was no time to ask git whether it was renamed. */
  state: (typeof fileStates)[number];
  /** Its new path. */
  now?: string;
}

export interface Drift {
  drift?: (typeof drifts)[number];
  drift_files?: DriftedFile[];
}

/** A citation that a stat does not clear. Without a hash, it is held against the file as of a moment. */
interface Suspect extends Pick<Citation, "path" | "hash" | "isListed"> {
  readonly asOf: number;
}

/** With what its file was: null if nothing says. */
type Known = Suspect & { readonly was: string | null };

/** Holds citations against one checkout. Most cost a stat. */
export class DriftChecker {
  #answers: Answers | undefined;
  #spentMs = 0;

  /** Once git has taken `timeoutMs`, where a missing file went is left to a later call. */
  constructor(
    private readonly checkout: Checkout,
    private readonly home: string,
    private readonly timeoutMs = Number.POSITIVE_INFINITY,
  ) {}

  /** For each item, given its citations. */
  checkItems(items: readonly (readonly Citation[])[]): Drift[] {
    const found = this.#inspect(items.flat());
    return items.map((citations) => {
      const drift_files = citations.flatMap((citation) => found.get(citation) ?? []);
      const has = (state: DriftedFile["state"]) => drift_files.some((file) => file.state === state);
      const drift = has("gone") ? "gone" : has("changed") ? "drifted" : undefined;
      return { ...(drift && { drift }), ...(drift_files.length > 0 && { drift_files }) };
    });
  }

  /** Where each cited file is now, and its hash. */
  locateFiles(citations: readonly Citation[]): { path: string; now: string; hash: string }[] {
    const found = this.#inspect(citations);
    return citations.flatMap((citation) => {
      const { state, now = citation.path } = found.get(citation) ?? {};
      const hash = state === "gone" ? missingFileHash : hashFile(this.checkout.folder, now)?.hashes[0];
      return hash ? { path: citation.path, now, hash } : [];
    });
  }

  #inspect(citations: readonly Citation[]): Map<Citation, DriftedFile | undefined> {
    const { folder } = this.checkout;
    const files = new Map(uniq(citations.map(({ path }) => path)).map((path) => [path, hashFile(folder, path)]));
    const suspects = citations.flatMap((citation) => {
      const suspect = this.#suspect(citation, files.get(citation.path));
      return suspect ? { citation, suspect } : [];
    });
    const committed = this.#committedHashes(suspects.flatMap(({ suspect }) => (suspect.hash ? [] : suspect)));
    const found = new Map(
      suspects.map(({ citation, suspect }) => {
        const known = { ...suspect, was: suspect.hash ?? committed.get(suspect) ?? null };
        const file = files.get(citation.path);
        return [citation, file ? changeTo(file, known) : this.#fateOf(known)];
      }),
    );
    this.#answers?.save();
    return found;
  }

  #suspect(citation: Citation, file: SeenFile | undefined): Suspect | undefined {
    const { path, hash, isForAnyProject, isListed, wasAbsent, written, verified, edition } = citation;
    if (file ? hash && file.hashes.includes(hash) : isThere(join(this.checkout.folder, path))) return undefined;
    if (!file && wasAbsent && !isListed) return undefined;
    const isRecorded = hash !== undefined && !isForAnyProject;
    // A pin or an append saves a note too. Only a new text, or a verification, may clear a doubt that was once raised.
    const answers = this.#openAnswers();
    const first = answers.get(edition);
    const asOf = Math.max(verified, Math.min(written, Number(first ?? written)));
    if (file && !isRecorded && file.modified <= asOf) return undefined;
    if (!first) answers.set(edition, String(written));
    return { path, hash: isRecorded ? hash : undefined, isListed, asOf };
  }

  #committedHashes(suspects: readonly Suspect[]): Map<Suspect, string | null | undefined> {
    if (suspects.length === 0 || !this.checkout.git) return new Map();
    const answers = this.#openAnswers();
    const questionOf = ({ asOf, path }: Suspect) => `${Math.floor(asOf / 1000)} ${path}`;
    const open = suspects.filter((suspect) => answers.get(questionOf(suspect)) === undefined);
    const hashes = open.length > 0 ? hashesAt(this.checkout, open) : [];
    for (const [index, suspect] of open.entries()) answers.set(questionOf(suspect), hashes[index] ?? null);
    return new Map(suspects.map((suspect) => [suspect, answers.get(questionOf(suspect))]));
  }

  #fateOf({ path, was, isListed }: Known): DriftedFile | undefined {
    if (!was && !isListed) return undefined; // it may never have been a file
    const now = this.#newPathOf(path, was ?? undefined);
    if (!now) return { path, state: now === null ? "gone" : "missing" };
    const hasChanged = was && !hashFile(this.checkout.folder, now)?.hashes.includes(was);
    return { path, state: hasChanged ? "changed" : "moved", now };
  }

  /** Null if it has none, and undefined if there was no time to find out. */
  #newPathOf(path: string, hash: string | undefined): string | null | undefined {
    const { folder, git } = this.checkout;
    if (!git) return null;
    // A commit, a checkout or a `git mv` each rewrite git's index.
    const index = statSync(join(resolveGitDir(git.root), "index"), { throwIfNoEntry: false });
    const answers = this.#openAnswers();
    const [whereTo, isGone] = [`${hash} ${path}`, `${index && stampFromStats(index)} ${hash} ${path}`];
    const known = answers.get(whereTo);
    if (known && hashFile(folder, known)) return known;
    if (answers.get(isGone) === null) return null;
    if (this.#spentMs > this.timeoutMs) return undefined;
    const began = performance.now();
    const now = whereItWent(folder, path, hash) ?? null;
    this.#spentMs += performance.now() - began;
    answers.set(now ? whereTo : isGone, now);
    return now;
  }

  #openAnswers(): Answers {
    this.#answers ??= Answers.about(this.checkout.folder, this.home);
    return this.#answers;
  }
}

/** With nothing to compare it to, a file that was there then and has been saved since counts as changed. */
function changeTo({ hashes, created }: SeenFile, { path, was, asOf }: Known): DriftedFile | undefined {
  const hasChanged = was ? !hashes.includes(was) : created > 0 && created <= asOf;
  return hasChanged ? { path, state: "changed" } : undefined;
}

/** A folder, or a file that cannot be read, has not gone. */
function isThere(absolute: string): boolean {
  try {
    return statSync(absolute, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
