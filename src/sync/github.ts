import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import { messageOf, systemCodeOf } from "../platform/errors.ts";
import { checkRemote, stripCredentials } from "../platform/git-url.ts";

async function gh(...args: string[]): Promise<string> {
  // This runs outside the user's code, which gh would otherwise take as the repository in question.
  const running = promisify(execFile)("gh", args, {
    cwd: tmpdir(),
    env: { ...process.env, GH_PROMPT_DISABLED: "1" },
    timeout: 60_000,
  });
  running.child.stdin?.end();
  return (await running).stdout;
}

export const ghNotInstalled = "the GitHub CLI (gh) is not installed";

export function hasGitHubCli(): Promise<boolean> {
  return gh("--version").then(
    () => true,
    () => false,
  );
}

export function gitHubNameOf(user: string, repository: string): string {
  return `ams-${user}-${repository}`.replace(/[^\w.-]+/g, "-");
}

/** Makes an empty private repository. Nothing is pushed. */
export async function createOnGitHub(name: string): Promise<{ url: string } | { reason: string }> {
  try {
    const url = /https:\/\/\S+/.exec(await gh("repo", "create", name, "--private"))?.[0];
    return url
      ? { url: checkRemote(url.replace(/(\.git)?$/, ".git")) }
      : { reason: "gh did not print the new repository's URL" };
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return { reason: ghNotInstalled };
    const output = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    return { reason: `gh failed: ${stripCredentials(output).split("\n")[0]}` };
  }
}
