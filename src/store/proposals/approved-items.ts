import { splitIntoPieces } from "../../text/markdown/edit.ts";
import { renderMarkedItem } from "../../text/markdown/markers.ts";
import { inferTypeFromFileName } from "../../text/notes/kinds.ts";
import { everyProject } from "../../text/notes/metadata.ts";
import type { MemoryStore } from "../memory-store.ts";
import { type NoteItem, openNote } from "../notes/edit.ts";
import { parseNotePath } from "../notes/note-path.ts";
import { type Candidate, type Decision, isApproval } from "./candidate.ts";

export const approvedItemId = (candidate: string, position: number) =>
  position === 0 ? candidate : `${candidate}-${position + 1}`;

/** What an approval adds to Knowledge. It follows from the two records alone, so every machine makes the same text. */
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

/** The item as its file has it now. */
export function readItemText(store: MemoryStore, { id, file }: NoteItem): string | undefined {
  const pieces = splitIntoPieces(openNote(store, file).text, file);
  return pieces.find((piece) => piece.id === id)?.text.replaceAll("\r", "");
}
