import { Git } from "../../src/platform/git.ts";

const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [`GIT_${role}_NAME`, `GIT_${role}_EMAIL`]);

/** Makes the folder a repository if it is none. */
export async function commitEverything(folder: string): Promise<void> {
  const git = new Git(folder);
  if (!git.exists) await git.init();
  await git.run(["add", "--all"]);
  await git.run(["commit", "--message=Change"], { env: Object.fromEntries(identity.map((name) => [name, "bench"])) });
}
