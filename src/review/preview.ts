import { itemsOf } from "../ledger/approved-items.ts";
import { type Decision, hashOf, targetsOf } from "../ledger/candidate.ts";
import { parseNotePath } from "../ledger/note-path.ts";
import { openNote, placing } from "../ledger/notes.ts";
import { Proposals } from "../ledger/proposals.ts";
import { AmsError } from "../platform/errors.ts";
import { diffLines } from "../text/line-diff.ts";
import { isMarker } from "../text/markers.ts";
import { screenFile } from "../text/screen.ts";
import type { Desk } from "./desk.ts";
import { rewriteOf } from "./write.ts";

/** What approving a candidate would do to the text of each target. One that only moves an item changes no text. */
export function previewApproval(desk: Omit<Desk, "witness">, { id, content }: { id: string; content?: string }) {
  const { ledger } = desk;
  const candidate = new Proposals(ledger).candidate(id);
  if (!candidate)
    throw new AmsError("NOT_FOUND", `No candidate has the id ${JSON.stringify(id)}.`, "`ams review` lists them.");
  const targets = targetsOf(candidate);
  const approval: Decision = {
    ...{ id, decision: "approve", at: new Date().toISOString(), content, target_paths: targets },
    ...{ by: ledger.scope.user, through: "page", relayed: false, content_hash: hashOf(content ?? candidate.content) },
  };
  const shown = (text: string) =>
    screenFile(text, ledger.scope.allowedSecrets)
      .text.split(/(?<=\n)/)
      .filter((line) => !isMarker(line.trimEnd()))
      .join("");
  const edits = candidate.rewrites
    ? [rewriteOf(desk, candidate, approval)]
    : itemsOf(ledger, candidate, approval).map(placing);
  const changes = edits.map(([file, edit], position) => {
    const { text } = openNote(ledger, file);
    return {
      path: parseNotePath(ledger, targets[position] ?? "").path,
      is_new: !ledger.has(file),
      hunks: diffLines(shown(text), shown(edit(text))),
    };
  });
  return { id, changes };
}
