import { namePattern } from "../config/names.ts";
import { readCharter } from "../config/repo-file.ts";
import { typeOfFileName } from "../text/item-types.ts";
import { markItem } from "../text/markers.ts";
import { everyProject } from "../text/metadata.ts";
import { piecesOf } from "../text/sections.ts";
import { type Candidate, type Decision, isApproval } from "./candidate.ts";
import { Ledger } from "./ledger.ts";
import { parseNotePath } from "./note-path.ts";
import { openNote, putItem } from "./notes.ts";
import { Proposals } from "./proposals.ts";

interface PlacedItem {
  readonly id: string;
  readonly file: string;
  /** With its markers. */
  readonly text: string;
}

export const itemIdOf = (candidate: string, position: number) =>
  position === 0 ? candidate : `${candidate}-${position + 1}`;

/** What an approval adds to Knowledge. It follows from the two records alone, so every machine makes the same text. */
export function itemsOf(ledger: Ledger, candidate: Candidate, decision: Decision): PlacedItem[] {
  if (!isApproval(decision)) return [];
  const { title, pinned, source, project = everyProject } = candidate;
  const { at: date, by, supersedes } = decision;
  return decision.target_paths.map((target, position) => {
    const id = itemIdOf(candidate.id, position);
    const type = candidate.type ?? typeOfFileName(target);
    const content = decision.content ?? candidate.content;
    const text = markItem(
      { id, date, project, type, source, supersedes, pinned, by },
      title ? `## ${title}\n\n${content}` : content,
    );
    return { id, text, file: parseNotePath(ledger, target).file };
  });
}

export interface Overruled {
  readonly id: string;
  readonly stands: string;
  readonly overruled: string;
}

/** After a merge: where two machines decided one candidate, puts the earlier decision's text in place of the later's. */
export async function settleContested(ledger: Ledger): Promise<Overruled[]> {
  const settled: Overruled[] = [];
  for (const user of Object.keys(readCharter(ledger.root).file?.users ?? {}).filter((name) => namePattern.test(name))) {
    const theirs = new Ledger({ ...ledger.scope, user }, ledger.home);
    const proposals = new Proposals(theirs);
    for (const id of proposals.contested()) {
      const [first, ...later] = proposals.decisionsOn(id);
      const candidate = proposals.candidate(id);
      if (!first || !candidate) continue;
      const standing = itemsOf(theirs, candidate, first);
      for (const decision of later) {
        // Only an item that still is as that decision wrote it: anything else, a person has changed since.
        const stale = itemsOf(theirs, candidate, decision).filter((item) => isInPlace(ledger, item));
        let changed = false;
        for (const item of stale) {
          const replacement = standing.find(({ id, file }) => id === item.id && file === item.file);
          changed = (await putItem(ledger, item.file, item.id, replacement?.text)) || changed;
        }
        const agrees = isApproval(first) && first.content_hash === decision.content_hash;
        if (changed && !agrees) settled.push({ id, stands: first.decision, overruled: decision.decision });
      }
    }
  }
  return settled;
}

function isInPlace(ledger: Ledger, { id, file, text }: PlacedItem): boolean {
  const pieces = piecesOf(openNote(ledger, file).text, file);
  return pieces.some((piece) => piece.id === id && piece.text.replaceAll("\r", "") === text);
}
