// `ams log` and `ams restore`.
import { requireAuthority } from "../knowledge/authority.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { recordDirectChange, whyReviewRequired } from "../review/write-note.ts";
import { listVersions, readVersionAt } from "../store/git/versions.ts";
import { filterUncommitted } from "../store/git/worktree.ts";
import { parseNotePath, resolveReadPaths } from "../store/notes/note-path.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { decodeText } from "../text/encoding.ts";
import { actorOf, openStore, withWriteContext } from "../transactions/write-context.ts";

export async function listNoteVersions({ path, limit }: { path: string; limit: number }, context: Context) {
  const store = await openStore(context, context.scope);
  for (const note of resolveReadPaths(store, path)) {
    const versions = (await listVersions(store, note.file, limit)).map(({ file, ...version }) => version);
    if (versions.length > 0 || store.has(note.file))
      return { path: note.path, versions, uncommitted: (await filterUncommitted(store, [note.file])).length > 0 };
  }
  throw new AmsError(
    "NOT_FOUND",
    `There is no note ${JSON.stringify(path)}, and git has had none.`,
    "Use a path from `ams search`; for an attached repository's note, add --repo NAME.",
  );
}

export async function restoreVersion(input: { path: string; at: string; agent?: string }, context: Context) {
  const store = await openStore(context, context.scope);
  const { path, at, agent } = store.sanitize(input);
  const target = parseNotePath(store, path);
  const actor = actorOf(context, store.scope, agent);
  // A person at a terminal is the review that a shared note needs.
  const reason = actor.relayed && whyReviewRequired({ store, actor }, target);
  if (reason) throw new AmsError("PERSON_REQUIRED", reason, "Ask the user to run `ams restore` in a terminal.");
  store.requireWritable();
  const { rev, bytes } = await readVersionAt(store, target.file, at);
  const restored = decodeText(bytes).text;
  store.rejectSecrets(restored, "That version");

  return withWriteContext(context, { agent, replaces: [target.file] }, async (writeContext) => {
    const shortRev = rev.slice(0, 8);
    const changed = !writeContext.store.read(target.file)?.equals(bytes);
    if (changed) {
      requireAuthority(writeContext, `ams restore ${target.path} --at ${shortRev}`, [[target.file, () => restored]]);
      await writeContext.store.write(target.file, bytes);
      await recordDirectChange(writeContext, "restore", target, bytes);
    }
    const message = `Restore ${target.path} to ${shortRev} (${describeActor(actor)})`;
    return { result: { path: target.path, rev, changed }, message };
  });
}
