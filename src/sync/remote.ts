import { AmsError } from "../platform/errors.ts";
import type { Git, GitResult } from "../platform/git.ts";
import { stripCredentials } from "../platform/git-url.ts";
import { forgetAudience } from "./audience.ts";
import { forgetSeen } from "./forced-push.ts";

/** A repository's `origin`. */
export class Remote {
  private constructor(
    private readonly git: Git,
    /** The URL without credentials, which is safe to show. */
    readonly url: string,
    private readonly env: Record<string, string>,
  ) {}

  static async of(git: Git): Promise<Remote | undefined> {
    const config = git.exists ? await git.config() : undefined;
    const url = config?.get("remote.origin.url");
    if (!url) return undefined;
    // ssh prompts on the terminal whatever git is told. Another program under GIT_SSH may not take these flags.
    const ssh =
      process.env.GIT_SSH_COMMAND ?? config?.get("core.sshcommand") ?? (process.env.GIT_SSH ? undefined : "ssh");
    return new Remote(
      git,
      stripCredentials(url),
      ssh ? { GIT_SSH_COMMAND: `${ssh} -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=20` } : {},
    );
  }

  /** `url` has been through `checkRemote`. */
  static async set(git: Git, url: string): Promise<Remote> {
    const earlier = (await git.config()).get("remote.origin.url");
    if (earlier !== url) {
      // Removing the old remote also forgets its branches, which say nothing of the new one.
      if (earlier) await git.run(["remote", "remove", "origin"]);
      await forgetSeen(git);
      forgetAudience(git);
      await git.run(["remote", "add", "--", "origin", url]);
    }
    return (await Remote.of(git)) as Remote;
  }

  async fetch(): Promise<void> {
    const args = ["fetch", "--verbose", "--progress", "--prune", "--no-tags", "--no-recurse-submodules", "origin"];
    const result = await this.git.tryRun(args, { env: this.env });
    if (!result.ok) throw this.#failure("fetched from", result);
  }

  /** Returns false if the remote has new commits. */
  async push(local: string, branch: string): Promise<boolean> {
    const args = [
      "push",
      "--porcelain",
      "--progress",
      "--set-upstream",
      "origin",
      `refs/heads/${local}:refs/heads/${branch}`,
    ];
    const result = await this.git.tryRun(args, { env: this.env });
    if (result.ok) return true;
    const isBehind = /fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value/;
    if (isBehind.test(result.text + result.problem)) return false;
    throw this.#failure("pushed to", result);
  }

  /** Picks the remote branch to sync `local` with, as last fetched. It has no `tip` until someone pushes. */
  async branchFor(local: string): Promise<{ name: string; tip?: string; allTips: string[] }> {
    const refs = await this.git.run([
      "for-each-ref",
      "--format=%(refname:lstrip=3) %(objectname)",
      "refs/remotes/origin",
    ]);
    const branches = refs
      .split("\n")
      .map((line) => line.split(" "))
      .filter(([name, tip]) => tip && name !== "HEAD");
    const preferred = [local, "main", "master"]
      .map((preferredName) => branches.find(([name]) => name === preferredName))
      .find(Boolean);
    const [name = local, tip] = preferred ?? (branches.length === 1 ? branches[0] : undefined) ?? [];
    return { name, tip, allTips: branches.flatMap(([, commit]) => commit ?? []) };
  }

  #failure(verb: string, { problem, text }: GitResult): AmsError {
    const fix = /denied|authentication|Username|Password|Host key|401|403/i.test(problem)
      ? "AMS never asks for a password. Set up git's credential helper or an ssh key, and try the URL with `git ls-remote`."
      : "Check the network and the URL; `ams sync --remote URL` changes it.";
    const refusal = /\[remote rejected\].*/.exec(text)?.[0];
    return new AmsError("SYNC_FAILED", `${this.url} could not be ${verb}: ${refusal ?? problem}`, fix);
  }
}
