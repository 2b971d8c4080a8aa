import { requireAuthority } from "../knowledge/authority.ts";
import { AmsError } from "../platform/errors.ts";
import { listActions, planRevert, type UndoableAction } from "../store/git/actions.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { NoteEdit } from "../store/notes/edit.ts";
import { decodeText } from "../text/encoding.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import type { UndoableWrite } from "./undoable-write.ts";

/** The one that `rev` starts, or else the latest that still stands. */
export async function findAction(store: MemoryStore, rev?: string): Promise<UndoableAction> {
  const actions = await listActions(store);
  const action = actions.find((one) => (rev === undefined ? !one.undone : one.rev.startsWith(rev.toLowerCase())));
  if (action) return action;
  const message = rev === undefined ? "There is nothing to undo." : `None of your recent actions is ${rev}.`;
  throw new AmsError("NOT_FOUND", message, "`ams undo --list` shows them; `ams restore` brings back any note.");
}

/** Returns the files that it changed. Safe to repeat. */
export async function undoAction(writeContext: UndoableWrite, action: UndoableAction): Promise<string[]> {
  const { store } = writeContext;
  if (action.undone) return [];
  const reversal = await planRevert(store, action);
  const notes = reversal.filter(({ path }) => markdownExtension.test(path));
  const edits = notes.map(({ path, content }): NoteEdit => [path, () => (content ? decodeText(content).text : "")]);
  requireAuthority(writeContext, `ams undo ${action.rev.slice(0, 8)}`, edits);
  for (const { path } of reversal) {
    const reason = writeContext.whyUncommitted(path);
    if (reason) throw new AmsError("SYNC_CONFLICT", `${path} cannot be replaced: ${reason}.`, "Run `ams doctor`.");
  }
  // What comes back goes first, so that a crash leaves an item twice rather than nowhere.
  for (const { path, content } of reversal) if (content) await store.write(path, content);
  for (const { path, content } of reversal) if (!content) store.remove(path);
  return reversal.map(({ path }) => path);
}
