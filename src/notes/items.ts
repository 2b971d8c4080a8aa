import { uniq } from "es-toolkit";
import { findItems } from "../browse/find-item.ts";
import { requireAuthority } from "../knowledge/authority.ts";
import { AmsError } from "../platform/errors.ts";
import { randomId } from "../platform/hash.ts";
import { whyReviewRequired } from "../review/write-note.ts";
import type { ItemRecord } from "../search/reader/items.ts";
import { locateFile, sharedFolder } from "../store/layout.ts";
import { editNotes } from "../store/notes/edit.ts";
import { type ItemEdit, toNoteEdits, whyReadOnly } from "../store/notes/item-edits.ts";
import { hashContent } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { UndoableWrite } from "../undo/undoable-write.ts";

// Finds the items that a command names, and changes or removes them inside an undoable write.

/** Returns the reason why nothing may be removed from this file, if any. Git must keep whatever is removed. */
export function whyNotRemovable(writeContext: UndoableWrite, file: string): string | undefined {
  const needsReview = writeContext.actor.relayed && file.startsWith(`${sharedFolder}/`);
  return (
    whyReadOnly(writeContext.store, file) ??
    writeContext.whyUncommitted(file) ??
    (needsReview && whyReviewRequired(writeContext, { isShared: true })
      ? "it is shared, so a person must do this on a terminal"
      : undefined)
  );
}

/** Applies the edits to Knowledge, and records whose decision that was. Returns false if nothing changed. */
export async function applyItemEdits(writeContext: UndoableWrite, edits: readonly ItemEdit[]): Promise<boolean> {
  const { store, actor, action } = writeContext;
  if (edits.length === 0) return false;
  const noteEdits = toNoteEdits(store, edits);
  requireAuthority(writeContext, `ams ${action}`, noteEdits);
  if (!(await editNotes(store, noteEdits))) return false;
  await new Proposals(store).recordDecision({
    id: randomId(14),
    decision: "write",
    at: new Date().toISOString(),
    ...actor,
    content_hash: hashContent(JSON.stringify(edits)),
    target_paths: uniq(edits.map(({ file }) => locateFile(file, store.scope.user)?.path ?? file)),
  });
  return true;
}

/** Resolves ids, titles and paths to distinct items. A path stands for every item in that note. */
export function findTargets(readContext: ReadContext, references: readonly string[]): ItemRecord[] {
  const records = references.flatMap((reference) => findItems(readContext, reference));
  return [...new Map(records.map((record) => [record.row, record])).values()];
}

export function requireKnowledge(records: readonly ItemRecord[]): void {
  const notKnowledge = records.find(({ tier }) => tier !== "knowledge");
  const fix = "Give a note or an approved item; `ams remember` proposes one.";
  if (notKnowledge)
    throw new AmsError("INVALID_INPUT", `${notKnowledge.path} is a record of what happened, not Knowledge.`, fix);
}
