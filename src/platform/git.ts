/** Makes `folder` a git repository of its own, on branch main. */
export async function initGitRepository(folder: string): Promise<void> {
  const { simpleGit } = await import("simple-git");
  // Only what git needs to start: an inherited GIT_DIR would point it at the user's code repository.
  const { PATH, HOME, USERPROFILE, SystemRoot } = process.env;
  await simpleGit(folder).env({ PATH, HOME, USERPROFILE, SystemRoot }).init(["--initial-branch=main"]);
}
