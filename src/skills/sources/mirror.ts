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

const isCommit = (ref: string) => /^[\da-f]{7,64}$/.test(ref);

/**
 * A source's objects, with no working tree: no filter, hook or submodule of it can run. It is safe to delete.
 * The caller holds the skills' lock.
 */
export class SourceMirror {
  readonly #git: Git;
  readonly #url: string;
  /** Absent while git is at work, so that whatever a kill left is thrown away. */
  readonly #soundMark: string;

  constructor(home: string, url: string, signal?: AbortSignal) {
    this.#url = checkRemote(url);
    this.#git = new Git(join(home, "cache", "skill-sources", fingerprint(this.#url).slice(0, 16)), signal);
    this.#soundMark = join(this.#git.root, "sound");
  }

  /** The commit that `ref` names now. It is one look-up, which brings only what is new. */
  async fetch(ref = "HEAD"): Promise<string> {
    const git = this.#git;
    if (existsSync(this.#soundMark)) {
      rmSync(this.#soundMark);
    } else {
      rmSync(git.root, { recursive: true, force: true });
      mkdirSync(git.root, { recursive: true });
      await git.init();
    }
    const local = `refs/sources/${fingerprint(ref).slice(0, 16)}`;
    const take = (depth: number, ...refspecs: string[]) =>
      git.tryRun(["fetch", `--depth=${depth}`, "--no-tags", "--no-recurse-submodules", "--", this.#url, ...refspecs]);
    let [result, name] = [await take(1, `+${ref}:${local}`), local];
    const isUnknown = /couldn't find remote ref|not our ref|unadvertised object/.test(result.problem);
    // A bare repository's HEAD may name a branch that was never pushed, and not every server gives a commit by its id.
    if (isUnknown && ref === "HEAD") result = await take(1, `+refs/heads/main:${local}`);
    else if (isUnknown && isCommit(ref)) [result, name] = [await take(2 ** 31 - 1, "+refs/heads/*:refs/all/*"), ref];
    const commit = result.ok ? await git.tryRun(["rev-parse", "--verify", `${name}^{commit}`]) : result;
    if (!commit.ok) {
      const problem = isUnknown ? `it has no ${ref === "HEAD" ? "commit" : ref}` : commit.problem;
      throw new AmsError(
        "SYNC_FAILED",
        `${this.#url} could not be read: ${problem}`,
        "Check its address, or try later.",
      );
    }
    writeFileSync(this.#soundMark, "");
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
      if (!blob) throw this.#damaged(`it lacks ${id}`);
      blobs.set(id, blob);
    }
    return blobs;
  }

  async #read(args: readonly string[], input?: string): Promise<Buffer> {
    const { ok, bytes, problem } = await this.#git.tryRun(args, { input });
    if (ok) return bytes;
    throw this.#damaged(problem);
  }

  #damaged(problem: string): AmsError {
    rmSync(this.#soundMark, { force: true });
    return new AmsError("SYNC_FAILED", `The copy of ${this.#url} is damaged: ${problem}`, "Run the command again.");
  }
}
