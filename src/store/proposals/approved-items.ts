import { splitIntoPieces } from "../../text/markdown/edit.ts";
import { renderMarkedItem } from "../../text/markdown/markers.ts";
import { inferTypeFromFileName } from "../../text/notes/kinds.ts";
import { everyProject } from "../../text/notes/metadata.ts";
import type { MemoryStore } from "../memory-store.ts";
import { type NoteItem, openNote } from "../notes/edit.ts";
import { parseNotePath } from "../notes/note-path.ts";
import { type Candidate, type Decision, isApproval } from "./candidate.ts";

/** An approval writes one item to each target. The first has the candidate's id, and the rest add a number. */
export const approvedItemId = (candidateId: string, position: number) =>
  position === 0 ? candidateId : `${candidateId}-${position + 1}`;

/**
 * Builds the items that an approval adds. They depend only on the candidate and the decision, so every machine
 * writes the same text.
 */
export function buildApprovedItems(store: MemoryStore, candidate: Candidate, decision: Decision): NoteItem[] {
  if (!isApproval(decision) || candidate.moves || candidate.rewrites) return [];
  const { title, pinned, source, details, project = decision.project ?? everyProject } = candidate;
  const { at: date, by, supersedes, cited } = decision;
  return decision.target_paths.map((target, position) => {
    const id = approvedItemId(candidate.id, position);
    const type = candidate.type ?? inferTypeFromFileName(target);
    const content = decision.content ?? candidate.content;
    const text = renderMarkedItem(
      { id, date, project, type, source, supersedes, pinned, by, ...details, cited },
      title ? `## ${title}\n\n${content}` : content,
    );
    return { id, text, file: parseNotePath(store, target).file };
  });
}

/** Reads the item as its file has it now. */
export function readItemText(store: MemoryStore, { id, file }: NoteItem): string | undefined {
  const pieces = splitIntoPieces(openNote(store, file).text, file);
  return pieces.find((piece) => piece.id === id)?.text.replaceAll("\r", "");
}
