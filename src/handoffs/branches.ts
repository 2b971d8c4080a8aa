import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, resolveGitDir } from "../config/projects/checkout.ts";
import type { ChatSpan } from "../importing/chats/cursors.ts";

interface Move {
  /** In milliseconds; git keeps only the second. */
  readonly at: number;
  readonly from: string;
  readonly to: string;
}

/** The branches that a checkout has been on, from git's own files. Few clients record a branch, and none follows it. */
export class Branches {
  /** Undefined on no branch, or with no git. */
  readonly current: string | undefined;
  readonly #folder: string | undefined;
  #moves: Move[] | undefined;

  constructor({ git }: Checkout) {
    this.#folder = git && resolveGitDir(git.root);
    this.current = named(/^ref: refs\/heads\/(.+)$/m.exec(this.#read("HEAD"))?.[1]);
  }

  /** The one that a chat ended on. */
  of({ began, ended, branch }: ChatSpan): string | undefined {
    this.#moves ??= Array.from(
      this.#read("logs/HEAD").matchAll(/> (\d+) [+-]\d{4}\tcheckout: moving from (\S+) to (\S+)$/gm),
      ([, seconds, from = "", to = ""]) => ({ at: 1000 * Number(seconds) + 999, from, to }),
    );
    const [first, last] = [Date.parse(began), Date.parse(ended)];
    const during = this.#moves.findLast(({ at }) => at - 999 > first && at <= last);
    return named(during?.to ?? named(branch) ?? this.#moves.find(({ at }) => at > last)?.from ?? this.current);
  }

  #read(name: string): string {
    const path = this.#folder && join(this.#folder, name);
    return path && existsSync(path) ? readFileSync(path, "utf8") : "";
  }
}

/** A detached head is no branch, and nor is the placeholder of a repository that keeps its references in a table. */
const named = (branch: string | undefined) =>
  /^(HEAD|\.invalid|[\da-f]{40,})$/.test(branch ?? "") ? undefined : branch;

/** Where either is unknown, nothing speaks against it. */
export const isSameBranch = (a: string | undefined, b: string | undefined) => !a || !b || a === b;
