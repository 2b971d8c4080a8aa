import { join } from "node:path";
import { uniq } from "es-toolkit";
import { resolveGitDir } from "../../config/projects/checkout.ts";
import { tempFileSuffix } from "../../platform/fs/durable.ts";
import type { Git } from "../../platform/git.ts";
import type { MemoryStore } from "../memory-store.ts";
import type { Problem } from "../walk.ts";
import { identityFor } from "./commit.ts";
import { recordPathsOf, withholdsRecordsOf } from "./withheld.ts";
import { reasonToHold } from "./worktree.ts";

const ref = "refs/ams/records";

/**
 * Commits the user's withheld Records to a ref that is never pushed, so that git keeps what a sweep removes and `undo`
 * can bring it back. `rev` is the new commit, if anything changed. The caller holds both locks.
 */
export async function commitLocalRecords(store: MemoryStore, git: Git): Promise<{ rev?: string; held: Problem[] }> {
  const { user, allowedSecrets } = store.scope;
  if (!withholdsRecordsOf(git.root, user)) return { held: [] };
  const env = { GIT_INDEX_FILE: join(resolveGitDir(git.root), "ams-records-index") };
  const paths = recordPathsOf(user).filter((path) => path !== store.userPath("history/"));
  const listed = uniq(await git.list(["ls-files", "-z", "--others", "--modified", "--", ...paths], { env }));
  await store.clearDrafts(listed.filter((path) => path.endsWith(tempFileSuffix)));
  const changes = listed
    .filter((path) => !path.endsWith(tempFileSuffix))
    .map((path) => ({ path, reason: reasonToHold(join(git.root, path), allowedSecrets) }));
  const held = changes.flatMap(({ path, reason }) => (reason ? { path, reason } : []));
  const input = changes.map(({ path, reason }) => (reason ? "" : `${path}\0`)).join("");
  if (input) await git.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { env, input });

  const tree = await git.run(["write-tree"], { env });
  const [parent, earlier] = (await git.run(["for-each-ref", "--format=%(objectname) %(tree)", ref])).split(" ");
  if (tree === earlier) return { held };
  const commit = ["commit-tree", tree, ...(parent ? ["-p", parent] : []), "-m", "Save records on this machine"];
  const rev = await git.run(commit, { env: await identityFor(store, git) });
  await git.run(["update-ref", ref, rev]);
  return { rev, held };
}
