import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { AmsError } from "../../platform/errors.ts";
import { Git, parseBatchBlobs } from "../../platform/git.ts";
import { checkRemote } from "../../platform/git-url.ts";
import { fingerprint } from "../../platform/hash.ts";

export interface TreeEntry {
  readonly mode: string;
  readonly id: string;
  readonly size: number;
  readonly path: string;
}

export const gitModes = { folder: "040000", executable: "100755", link: "120000", submodule: "160000" };

/** Git takes this depth to mean the whole history. */
const fullDepth = 2 ** 31 - 1;

const isCommit = (ref: string) => /^[\da-f]{7,64}$/.test(ref);

/**
 * A cached copy of a source's git objects, which is safe to delete. It has no working tree, so none of the source's
 * filters, hooks or submodules can run. The caller must hold the skills lock.
 */
export class SourceMirror {
  readonly #git: Git;
  readonly #url: string;
  /** This file is absent while git is at work, so that a mirror left by a killed process is thrown away. */
  readonly #cleanMarker: string;

  constructor(home: string, url: string, signal?: AbortSignal) {
    this.#url = checkRemote(url);
    this.#git = new Git(join(home, "cache", "skill-sources", fingerprint(this.#url).slice(0, 16)), signal);
    this.#cleanMarker = join(this.#git.root, "sound");
  }

  /** Fetches what is new, and returns the commit that `ref` now names. */
  async fetch(ref = "HEAD"): Promise<string> {
    const git = this.#git;
    if (existsSync(this.#cleanMarker)) {
      rmSync(this.#cleanMarker);
    } else {
      rmSync(git.root, { recursive: true, force: true });
      mkdirSync(git.root, { recursive: true });
      await git.init();
    }
    const local = `refs/sources/${fingerprint(ref).slice(0, 16)}`;
    const fetchRefs = (depth: number, ...refspecs: string[]) =>
      git.tryRun(["fetch", `--depth=${depth}`, "--no-tags", "--no-recurse-submodules", "--", this.#url, ...refspecs]);
    let result = await fetchRefs(1, `+${ref}:${local}`);
    let revision = local;
    const isUnknownRef = /couldn't find remote ref|not our ref|unadvertised object/.test(result.problem);
    // A bare repository's HEAD may name a branch that was never pushed, and not every server gives a commit by its id.
    if (isUnknownRef && ref === "HEAD") {
      result = await fetchRefs(1, `+refs/heads/main:${local}`);
    } else if (isUnknownRef && isCommit(ref)) {
      result = await fetchRefs(fullDepth, "+refs/heads/*:refs/all/*");
      revision = ref;
    }
    const commit = result.ok ? await git.tryRun(["rev-parse", "--verify", `${revision}^{commit}`]) : result;
    if (!commit.ok) {
      const missing = ref === "HEAD" ? "commit" : ref;
      const problem = isUnknownRef ? `it has no ${missing}` : commit.problem;
      throw new AmsError(
        "SYNC_FAILED",
        `${this.#url} could not be read: ${problem}`,
        "Check its address, or try later.",
      );
    }
    writeFileSync(this.#cleanMarker, "");
    return commit.text;
  }

  async list(commit: string): Promise<TreeEntry[]> {
    const listing = await this.#read(["ls-tree", "-r", "-t", "-l", "-z", commit]);
    return Array.from(
      listing.toString().matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g),
      ([, mode = "", id = "", size, path = ""]) => ({ mode, id, size: Number(size) || 0, path }),
    );
  }

  async blobs(entries: readonly TreeEntry[]): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    const ids = uniq(entries.map(({ id }) => id));
    if (ids.length === 0) return blobs;
    const found = parseBatchBlobs(await this.#read(["cat-file", "--batch"], `${ids.join("\n")}\n`));
    for (const [index, id] of ids.entries()) {
      const blob = found[index];
      if (!blob) throw this.#markDamaged(`it lacks ${id}`);
      blobs.set(id, blob);
    }
    return blobs;
  }

  async #read(args: readonly string[], input?: string): Promise<Buffer> {
    const { ok, bytes, problem } = await this.#git.tryRun(args, { input });
    if (ok) return bytes;
    throw this.#markDamaged(problem);
  }

  #markDamaged(problem: string): AmsError {
    rmSync(this.#cleanMarker, { force: true });
    return new AmsError("SYNC_FAILED", `The copy of ${this.#url} is damaged: ${problem}`, "Run the command again.");
  }
}
