import { uniq } from "es-toolkit";
import { exportItems } from "../browse/export.ts";
import { findOneItem, rejectRetired } from "../browse/find-item.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { findItemRecords, type ItemRecord } from "../search/reader/items.ts";
import { locateFile, sharedFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNotes, type NoteEdit, normalizeOwnText, openNote, ownTextOf, withOwnText } from "../store/notes/edit.ts";
import { toNoteEdits, whyReadOnly, withoutOwnText } from "../store/notes/item-edits.ts";
import { type NotePath, parseNotePath } from "../store/notes/note-path.ts";
import type { Candidate } from "../store/proposals/candidate.ts";
import {
  readLines,
  setFrontMatterFields,
  setItem,
  setMarkerFields,
  splitIntoPieces,
  splitMarker,
} from "../text/markdown/edit.ts";
import { toFields } from "../text/markdown/front-matter.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import { everyProject, readMetadata } from "../text/notes/metadata.ts";
import { type WriteContext, withWriteContext } from "../transactions/write-context.ts";
import { type CandidateDraft, propose, requireTeamReachable, toProposalResponse } from "./propose.ts";
import type { PromoteInput } from "./schemas.ts";
import { whyReviewRequired } from "./write-note.ts";

/** Who finds an item: its owner in one project, its owner in every project, or the team. */
type Visibility = "project" | "global" | "shared";

type MoveOptions = Pick<PromoteInput, "global" | "path" | "reason"> & { readonly to?: Visibility };

const visibilityLabels: Record<Visibility, string> = {
  project: "one project",
  global: "every project",
  shared: "the team",
};

/** Proposes moving an item. Nothing moves until the candidate is approved, which calls `applyMove`. */
export function proposePromotion(context: Context, input: PromoteInput) {
  const to = input.to === "cross-project" || (input.global && !input.to) ? "global" : input.to;
  const options = { agent: input.agent, inProject: to === "project", needsFreshIndex: true };
  return withWriteContext(context, options, async (writeContext) => {
    const item = findOneItem(writeContext.readContext, input.target);
    rejectRetired(item);
    const draft = writeContext.store.sanitize(draftMove(writeContext, item, { ...input, to }));
    requireTeamReachable(context, [draft.target_path]);
    const proposed = await propose(writeContext, [draft]);
    const id = proposed.candidates[0]?.id ?? null;
    return {
      result: { id, ...toProposalResponse(writeContext, proposed) },
      message: `Propose ${id}, to move ${item.id}`,
    };
  });
}

function visibilityOf({ scope, project }: ItemRecord): Visibility {
  if (scope === "shared") return "shared";
  return project ? "project" : "global";
}

function riskOfMove(from: Visibility, to: Visibility): Candidate["risk"] {
  if (to === "shared") return "medium";
  return from === "shared" ? "high" : "low";
}

/** Drafts the candidate that would move an item. With no `to`, the item becomes one step more visible. */
function draftMove(
  { store, readContext, actor }: WriteContext,
  item: ItemRecord,
  options: MoveOptions,
): CandidateDraft {
  const invalid = (message: string, fix = "See `ams help promote`.") => new AmsError("INVALID_INPUT", message, fix);
  const from = visibilityOf(item);
  const to = options.to ?? (from === "project" ? "global" : "shared");
  const refusal = item.tier === "knowledge" ? whyReadOnly(store, item.file) : "it is no part of Knowledge";
  if (refusal) throw invalid(`${item.path} cannot be moved: ${refusal}.`, "`ams remember` proposes its text anew.");
  const currentProject = readContext.scope.project;
  if (to === "project" && !currentProject?.id)
    throw invalid("This folder is in no project.", "Run it in the project's folder.");

  const projectByVisibility = {
    project: currentProject?.id,
    global: undefined,
    shared: options.global ? undefined : item.project,
  };
  const project = projectByVisibility[to];
  const inner = options.path?.replace(`${sharedFolder}/`, "") ?? locateFile(item.file, store.scope.user)?.inner ?? "";
  const target = parseNotePath(store, to === "shared" ? `${sharedFolder}/${inner}` : inner);
  const staysInProject =
    to === "project" ? currentProject?.keys.includes(item.project ?? "") : project === item.project;
  if (target.file === item.file && staysInProject) throw invalid(`${item.id} is for ${visibilityLabels[to]} already.`);
  requireTargetFree(store, item, target);
  return {
    content: exportItems(readContext, [{ sql: "id = ?", parameters: [String(item.row)] }])[0]?.text || item.title,
    target_path: target.path,
    reason: options.reason ?? `It is for ${visibilityLabels[from]}, and would be for ${visibilityLabels[to]}.`,
    risk: riskOfMove(from, to),
    confidence: 1,
    action: "append",
    type: item.type,
    project,
    agent: actor.agent,
    moves: { id: item.id, from: item.path, version: item.version },
  };
}

/** A whole note can move only to a note that has no text of its own. */
function requireTargetFree(store: MemoryStore, item: ItemRecord, { file, path }: NotePath): void {
  if (!isWholeFile(item) || file === item.file) return;
  const targetText = normalizeOwnText(openNote(store, file).text, file);
  // The same text is already there if an earlier move was interrupted.
  if (targetText === "" || targetText === normalizeOwnText(openNote(store, item.file).text, item.file)) return;
  throw new AmsError("INVALID_INPUT", `There is a note at ${path} already.`, "Promote it with another --path.");
}

/**
 * Carries out an approved move. The target is written before the source, so a crash loses nothing and a retry
 * finishes the move.
 */
export async function applyMove(writeContext: WriteContext, candidate: Candidate): Promise<void> {
  const { store, readContext, actor } = writeContext;
  const { id = "", from = "", version } = candidate.moves ?? {};
  const source = parseNotePath(store, from);
  const target = parseNotePath(store, candidate.target_path);
  const find = (sql: string, ...parameters: string[]) => findItemRecords(readContext.db, [{ sql, parameters }])[0];
  const item = find("file = ? AND key = ?", source.file, id);
  if (!item && find("file = ? AND version = ?", target.file, version ?? "")) return;
  if (!item || item.version !== version) {
    const fix = "Skip this candidate, and run `ams promote` again.";
    throw new AmsError("CANDIDATE_CHANGED", `${id} in ${from} has changed or gone since this was proposed.`, fix);
  }
  if (source.isShared && !target.isShared && actor.relayed && whyReviewRequired(writeContext, source)) {
    const fix = "Ask the user to approve it in `ams review`, or on the page.";
    throw new AmsError("PERSON_REQUIRED", `That would take ${from} away from the team.`, fix);
  }
  const project = candidate.project ?? (isWholeFile(item) ? undefined : everyProject);
  if (target.file === source.file) {
    await editNotes(store, toNoteEdits(store, [{ ...item, change: { project } }]));
    return;
  }
  requireTargetFree(store, item, target);
  const move = { store, item, source, target, project };
  await editNotes(store, isWholeFile(item) ? planNoteMove(move, from) : planItemMove(move, from));
}

interface Move {
  readonly store: MemoryStore;
  readonly item: ItemRecord;
  readonly source: NotePath;
  readonly target: NotePath;
  readonly project: string | undefined;
}

/** Moves a note's own text, and leaves its marked items behind. `label` names the source in errors. */
function planNoteMove({ store, source, target, project }: Move, label: string): NoteEdit[] {
  const { text } = openNote(store, source.file);
  const ownText = setFrontMatterFields(ownTextOf(text, source.file), { project });
  const movedText = sanitizeMovedText(store, ownText, label);
  return [
    [target.file, (targetText) => withOwnText(targetText, target.file, movedText)],
    [source.file, () => withoutOwnText(text, source.file)],
  ];
}

/** Moves one marked item. The fields that it inherited from its note are written into its marker. */
function planItemMove({ store, item, source, target, project }: Move, label: string): NoteEdit[] {
  const { id, type, pinned, details } = item;
  const { text } = openNote(store, source.file);
  const itemText = splitIntoPieces(text, source.file).find((piece) => piece.id === id)?.text ?? "";
  const noteMetadata = readMetadata(readLines(text).frontMatter.fields, source.file, () => {});
  const itemMetadata = readMetadata(toFields(splitMarker(itemText)?.fields ?? {}), source.file, () => {});
  const tags = uniq([...itemMetadata.tags, ...noteMetadata.tags]);
  const fields = {
    id,
    project,
    type,
    pinned: pinned || undefined,
    expires_at: details.expires_at,
    ...(noteMetadata.status && !itemMetadata.status && { status: noteMetadata.status }),
    ...(item.title === noteMetadata.title && { title: item.title }),
    ...(tags.length > 0 && { tags }),
  };
  const movedText = sanitizeMovedText(store, setMarkerFields(itemText, fields) ?? itemText, label);
  return [
    [target.file, (targetText) => setItem(targetText, target.file, id, movedText)],
    [source.file, () => setItem(text, source.file, id, undefined)],
  ];
}

function sanitizeMovedText(store: MemoryStore, text: string, label: string): string {
  // Sanitizing alone would drop private text, which the move would then lose.
  store.rejectSecrets(text, label);
  return `${store.sanitize(text.replace(/^\uFEFF/, ""), label).trimEnd()}\n`;
}
