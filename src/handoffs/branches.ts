import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, resolveGitDir } from "../config/projects/checkout.ts";
import type { ChatSpan } from "../importing/chats/cursors.ts";

interface BranchSwitch {
  /** In milliseconds. git records only the second, so this is the end of that second. */
  readonly at: number;
  readonly from: string;
  readonly to: string;
}

/** Reads a checkout's branches from git's reflog. Few clients record a chat's branch, and none follows a switch. */
export class Branches {
  /** Undefined on a detached head, or outside git. */
  readonly current: string | undefined;
  readonly #gitDir: string | undefined;
  #switches: BranchSwitch[] | undefined;

  constructor({ git }: Checkout) {
    this.#gitDir = git && resolveGitDir(git.root);
    this.current = realBranch(/^ref: refs\/heads\/(.+)$/m.exec(this.#read("HEAD"))?.[1]);
  }

  /** Returns the branch that a chat ended on. */
  atEndOf({ began, ended, branch }: ChatSpan): string | undefined {
    this.#switches ??= Array.from(
      this.#read("logs/HEAD").matchAll(/> (\d+) [+-]\d{4}\tcheckout: moving from (\S+) to (\S+)$/gm),
      ([, seconds, from = "", to = ""]) => ({ at: 1000 * Number(seconds) + 999, from, to }),
    );
    const beganMs = Date.parse(began);
    const endedMs = Date.parse(ended);
    const lastDuring = this.#switches.findLast(({ at }) => at - 999 > beganMs && at <= endedMs);
    const firstAfter = this.#switches.find(({ at }) => at > endedMs);
    return realBranch(lastDuring?.to ?? realBranch(branch) ?? firstAfter?.from ?? this.current);
  }

  #read(name: string): string {
    const path = this.#gitDir && join(this.#gitDir, name);
    return path && existsSync(path) ? readFileSync(path, "utf8") : "";
  }
}

/** A detached head is no branch, and nor is the placeholder of a repository that keeps its references in a table. */
const realBranch = (branch: string | undefined) =>
  /^(HEAD|\.invalid|[\da-f]{40,})$/.test(branch ?? "") ? undefined : branch;

/** An unknown branch matches any branch. */
export const isSameBranch = (a: string | undefined, b: string | undefined) => !a || !b || a === b;
