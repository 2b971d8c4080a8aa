import { requireAuthority } from "../knowledge/authority.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { listActions, planRevert, type UndoableAction } from "../store/git/actions.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { NoteEdit } from "../store/notes/edit.ts";
import { decodeText } from "../text/encoding.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import { openStore } from "../transactions/write-context.ts";
import { type UndoableWrite, withUndoableWrite } from "./undoable-write.ts";

/** Reverts the action whose commit starts with `rev`, or else the latest one that has not been undone. */
export function undoAction(context: Context, { rev, agent }: { rev?: string; agent?: string }) {
  return withUndoableWrite(context, { action: "undo", agent }, async (writeContext) => {
    const action = await findAction(writeContext.store, rev);
    const files = await revertFiles(writeContext, action);
    return {
      result: { undone: { ...action, undone: true }, files },
      message: `Undo ${action.name} ${action.rev.slice(0, 8)}`,
      undoes: action.rev,
    };
  });
}

export async function listUndoableActions(context: Context): Promise<UndoableAction[]> {
  return listActions(await openStore(context, context.scope));
}

async function findAction(store: MemoryStore, rev?: string): Promise<UndoableAction> {
  const actions = await listActions(store);
  const action = actions.find((listed) =>
    rev === undefined ? !listed.undone : listed.rev.startsWith(rev.toLowerCase()),
  );
  if (action) return action;
  const message = rev === undefined ? "There is nothing to undo." : `None of your recent actions is ${rev}.`;
  throw new AmsError("NOT_FOUND", message, "`ams undo --list` shows them; `ams restore` brings back any note.");
}

/** Returns the files that changed. Reverting an action a second time changes nothing. */
async function revertFiles(writeContext: UndoableWrite, action: UndoableAction): Promise<string[]> {
  const { store } = writeContext;
  if (action.undone) return [];
  const reverts = await planRevert(store, action);
  const notes = reverts.filter(({ path }) => markdownExtension.test(path));
  const edits = notes.map(({ path, content }): NoteEdit => [path, () => (content ? decodeText(content).text : "")]);
  requireAuthority(writeContext, `ams undo ${action.rev.slice(0, 8)}`, edits);
  for (const { path } of reverts) {
    const reason = writeContext.whyUncommitted(path);
    if (reason) throw new AmsError("SYNC_CONFLICT", `${path} cannot be replaced: ${reason}.`, "Run `ams doctor`.");
  }
  // Writes come before removals, so that a crash leaves an item in two places rather than in none.
  for (const { path, content } of reverts) if (content) await store.write(path, content);
  for (const { path, content } of reverts) if (!content) store.remove(path);
  return reverts.map(({ path }) => path);
}
