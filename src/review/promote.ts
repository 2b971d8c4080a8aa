import { uniq } from "es-toolkit";
import { exportItems } from "../browse/export.ts";
import { AmsError } from "../platform/errors.ts";
import { findItemRecords, type ItemRecord } from "../search/reader/items.ts";
import { locateFile, sharedFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNotes, normalizeOwnText, openNote, ownTextOf, withOwnText } from "../store/notes/edit.ts";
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
import { everyProject, type Metadata, readMetadata } from "../text/notes/metadata.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import type { CandidateDraft } from "./propose.ts";
import { whyReviewRequired } from "./write-note.ts";

const visibilities = ["project", "global", "shared"] as const;
/** Who finds an item: its owner in one project, its owner in all, or the team. */
export type Visibility = (typeof visibilities)[number];

export interface PromoteOptions {
  readonly to?: Visibility;
  /** With `shared`: for every project as well. */
  readonly global?: boolean;
  readonly path?: string;
  readonly reason?: string;
}

const visibilityLabels: Record<Visibility, string> = {
  project: "one project",
  global: "every project",
  shared: "the team",
};

const visibilityOf = ({ scope, project }: ItemRecord): Visibility =>
  scope === "shared" ? "shared" : project ? "project" : "global";

/** The candidate that would move an item. With no `to`, it goes one step wider. */
export function draftMove(
  { store, readContext, actor }: WriteContext,
  item: ItemRecord,
  promotion: PromoteOptions,
): CandidateDraft {
  const invalid = (message: string, fix = "See `ams help promote`.") => new AmsError("INVALID_INPUT", message, fix);
  const from = visibilityOf(item);
  const to = promotion.to ?? (from === "project" ? "global" : "shared");
  const refusal = item.tier === "knowledge" ? whyReadOnly(store, item.file) : "it is no part of Knowledge";
  if (refusal) throw invalid(`${item.path} cannot be moved: ${refusal}.`, "`ams remember` proposes its text anew.");
  const here = readContext.scope.project;
  if (to === "project" && !here?.id) throw invalid("This folder is in no project.", "Run it in the project's folder.");

  const project = to === "project" ? here?.id : to === "shared" && !promotion.global ? item.project : undefined;
  const inner = promotion.path?.replace(`${sharedFolder}/`, "") ?? locateFile(item.file, store.scope.user)?.inner ?? "";
  const target = parseNotePath(store, to === "shared" ? `${sharedFolder}/${inner}` : inner);
  const staysInProject = to === "project" ? here?.keys.includes(item.project ?? "") : project === item.project;
  if (target.file === item.file && staysInProject) throw invalid(`${item.id} is for ${visibilityLabels[to]} already.`);
  requireTargetFree(store, item, target);
  return {
    content: exportItems(readContext, [{ sql: "id = ?", parameters: [String(item.row)] }])[0]?.text || item.title,
    target_path: target.path,
    reason: promotion.reason ?? `It is for ${visibilityLabels[from]}, and would be for ${visibilityLabels[to]}.`,
    risk: to === "shared" ? "medium" : from === "shared" ? "high" : "low",
    confidence: 1,
    action: "append",
    type: item.type,
    project,
    agent: actor.agent,
    moves: { id: item.id, from: item.path, version: item.version },
  };
}

/** A note's own text can only become another's own text. */
function requireTargetFree(store: MemoryStore, item: ItemRecord, { file, path }: NotePath): void {
  if (!isWholeFile(item) || file === item.file) return;
  const there = normalizeOwnText(openNote(store, file).text, file);
  // The same text is there if a move was cut short.
  if (there === "" || there === normalizeOwnText(openNote(store, item.file).text, item.file)) return;
  throw new AmsError("INVALID_INPUT", `There is a note at ${path} already.`, "Promote it with another --path.");
}

/** Carries out an approved move. The item arrives before it leaves, so a crash loses nothing and a retry finishes it. */
export async function applyMove(writeContext: WriteContext, candidate: Candidate): Promise<void> {
  const { store, readContext, actor } = writeContext;
  const { id = "", from = "", version } = candidate.moves ?? {};
  const [source, target] = [from, candidate.target_path].map((path) => parseNotePath(store, path)) as [
    NotePath,
    NotePath,
  ];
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
  if (target.file === source.file)
    return void (await editNotes(store, toNoteEdits(store, [{ ...item, change: { project } }])));

  requireTargetFree(store, item, target);
  const { text } = openNote(store, source.file);
  const screened = (part: string) => {
    // Screening would drop its private text, which the move would then lose.
    store.rejectSecrets(part, from);
    return store.sanitize(part.replace(/^\uFEFF/, ""), from);
  };
  if (isWholeFile(item)) {
    const own = screened(setFrontMatterFields(ownTextOf(text, source.file), { project }));
    return void (await editNotes(store, [
      [target.file, (there) => withOwnText(there, target.file, `${own.trimEnd()}\n`)],
      [source.file, () => withoutOwnText(text, source.file)],
    ]));
  }
  // What it inherited from its file goes with it.
  const { type, pinned, details } = item;
  const piece = splitIntoPieces(text, source.file).find((one) => one.id === id)?.text ?? "";
  const [ofFile, own] = [readLines(text).frontMatter.fields, toFields(splitMarker(piece)?.fields ?? {})].map((given) =>
    readMetadata(given, source.file, () => {}),
  ) as [Metadata, Metadata];
  const tags = uniq([...own.tags, ...ofFile.tags]);
  const fields = {
    ...{ id, project, type, pinned: pinned || undefined, expires_at: details.expires_at },
    ...(ofFile.status && !own.status && { status: ofFile.status }),
    ...(item.title === ofFile.title && { title: item.title }),
    ...(tags.length > 0 && { tags }),
  };
  const moved = screened(setMarkerFields(piece, fields) ?? piece);
  await editNotes(store, [
    [target.file, (there) => setItem(there, target.file, id, `${moved.trimEnd()}\n`)],
    [source.file, () => setItem(text, source.file, id, undefined)],
  ]);
}
