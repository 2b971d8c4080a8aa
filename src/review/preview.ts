import { itemsOf } from "../ledger/approved-items.ts";
import { type Decision, hashOf, targetsOf } from "../ledger/candidate.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { parseNotePath } from "../ledger/note-path.ts";
import { openNote } from "../ledger/notes.ts";
import { Proposals } from "../ledger/proposals.ts";
import { AmsError } from "../platform/errors.ts";
import { diffLines } from "../text/line-diff.ts";
import { isMarker } from "../text/markers.ts";
import { screenFile } from "../text/screen.ts";
import { setItem } from "../text/sections.ts";

/** What approving a candidate would do to the text of each target. One that only moves an item changes no text. */
export function previewApproval(ledger: Ledger, { id, content }: { id: string; content?: string }) {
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
  const changes = itemsOf(ledger, candidate, approval).map((item, position) => {
    const { text } = openNote(ledger, item.file);
    return {
      path: parseNotePath(ledger, targets[position] ?? "").path,
      is_new: !ledger.has(item.file),
      hunks: diffLines(shown(text), shown(setItem(text, item.file, item.id, item.text))),
    };
  });
  return { id, changes };
}
