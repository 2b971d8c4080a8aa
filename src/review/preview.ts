import { AmsError } from "../platform/errors.ts";
import { itemsOf } from "../store/approved-items.ts";
import { type Decision, hashOf, targetsOf } from "../store/candidate.ts";
import { parseNotePath } from "../store/note-path.ts";
import { openNote, placing } from "../store/notes.ts";
import { Proposals } from "../store/proposals.ts";
import { isMarker } from "../text/markdown/markers.ts";
import { diffLines } from "../text/merge/line-diff.ts";
import { screenFile } from "../text/secrets/screen.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { rewriteOf } from "./write.ts";

/** What approving a candidate would do to the text of each target. One that only moves an item changes no text. */
export function previewApproval(
  writeContext: Omit<WriteContext, "actor">,
  { id, content }: { id: string; content?: string },
) {
  const { store } = writeContext;
  const candidate = new Proposals(store).candidate(id);
  if (!candidate)
    throw new AmsError("NOT_FOUND", `No candidate has the id ${JSON.stringify(id)}.`, "`ams review` lists them.");
  const targets = targetsOf(candidate);
  const approval: Decision = {
    ...{ id, decision: "approve", at: new Date().toISOString(), content, target_paths: targets },
    ...{ by: store.scope.user, through: "page", relayed: false, content_hash: hashOf(content ?? candidate.content) },
  };
  const shown = (text: string) =>
    screenFile(text, store.scope.allowedSecrets)
      .text.split(/(?<=\n)/)
      .filter((line) => !isMarker(line.trimEnd()))
      .join("");
  const edits = candidate.rewrites
    ? [rewriteOf(writeContext, candidate, approval)]
    : itemsOf(store, candidate, approval).map(placing);
  const changes = edits.map(([file, edit], position) => {
    const { text } = openNote(store, file);
    return {
      path: parseNotePath(store, targets[position] ?? "").path,
      is_new: !store.has(file),
      hunks: diffLines(shown(text), shown(edit(text))),
    };
  });
  return { id, changes };
}
