import { readRepoPolicy } from "../config/files/repo-file.ts";
import { listProjects } from "../config/projects/projects.ts";
import { hashCitedFiles } from "../drift/citations.ts";
import { agentRefusedError, requireAuthority } from "../knowledge/authority.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { editNote, type NoteEdit, normalizeOwnText, openNote, ownTextOf, withOwnText } from "../store/notes/edit.ts";
import { type NotePath, parseNotePath } from "../store/notes/note-path.ts";
import { type Candidate, type Decision, hashContent, isAgent } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { parseBound } from "../text/dates/calendar.ts";
import { readCuratedBlock, setCuratedBlock } from "../text/markdown/curated-block.ts";
import { readLines, setFrontMatterFields } from "../text/markdown/edit.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import { everyProject, readDetails } from "../text/notes/metadata.ts";
import { mayDecide } from "../transactions/actor.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import type { CandidateDraft } from "./propose.ts";

// Replacing a note's own text, as `ams write` does: directly, or through a candidate where review is required.

export interface NoteWrite {
  readonly body: string;
  readonly global?: boolean;
  readonly pinned?: boolean;
  /** `false` removes the expiry date. */
  readonly expires?: string | false;
}

/** Says why a note cannot go straight into Knowledge, or returns undefined if it can. */
export function whyReviewRequired(
  writeContext: Pick<WriteContext, "store" | "actor">,
  { isShared }: Pick<NotePath, "isShared">,
): string | undefined {
  const isDirect = () => readRepoPolicy(writeContext.store.root).file?.shared?.writePolicy === "direct";
  if (isShared && (isAgent(writeContext.actor) || !isDirect())) return "Shared memory is written through review.";
  return mayDecide(writeContext) ? undefined : "This repository does not take a write that an agent relays.";
}

/** Replaces the note's own text, and keeps the approved items in it. Returns whether anything changed. */
export async function writeNote(writeContext: WriteContext, target: NotePath, note: NoteWrite): Promise<boolean> {
  if (note.global && isAgent(writeContext.actor))
    throw agentRefusedError(
      "That note is for every project",
      "Ask the user to run `ams write` in their own terminal, or propose it with `ams remember --global`.",
    );
  requireOwnProject(writeContext, target);
  const edit = buildReplaceEdit(writeContext.readContext, target, note, writeContext.readContext.scope.project?.id);
  requireAuthority(writeContext, `ams write ${target.path}`, [[target.file, edit]]);
  const changed = await editNote(writeContext.store, target.file, edit);
  if (changed) await recordDirectChange(writeContext, "write", target, note.body);
  return changed;
}

/** Drafts the same write as a candidate. Returns undefined if it would change nothing. */
export function draftRewrite(
  writeContext: WriteContext,
  target: NotePath,
  note: NoteWrite,
  reason: string,
): CandidateDraft | undefined {
  requireOwnProject(writeContext, target);
  const projectId = writeContext.readContext.scope.project?.id;
  const { text } = openNote(writeContext.store, target.file);
  const newText = buildReplaceEdit(writeContext.readContext, target, note, projectId)(text);
  if (newText === text) return undefined;
  return {
    content: note.body.trim(),
    target_path: target.path,
    reason,
    risk: "low",
    confidence: 1,
    action: "create",
    ...(note.global ? { global: true } : { project: projectOfNote(newText) && projectId }),
    pinned: note.pinned,
    ...(note.expires && { details: { expires_at: note.expires } }),
    rewrites: { version: versionOf(text, target), ...(note.expires === false && { clears_expiry: true }) },
    agent: writeContext.actor.agent,
  };
}

/** Builds the edit that approving a rewrite makes. It never replaces text that was written after the proposal. */
export function buildRewriteEdit(
  { store, readContext }: Omit<WriteContext, "actor">,
  candidate: Candidate,
  decision: Decision,
): NoteEdit {
  const { id, global, pinned, project, details, rewrites } = candidate;
  const { content = candidate.content, supersedes } = decision;
  const target = parseNotePath(store, candidate.target_path);
  // Superseding the note itself means superseding its old text, which is replaced anyway.
  const body =
    supersedes && supersedes !== fileItemId(target.file) ? setFrontMatterFields(content, { supersedes }) : content;
  const expires = rewrites?.clears_expiry ? false : details?.expires_at;
  const edit = buildReplaceEdit(readContext, target, { body, global, pinned, expires }, project);
  const editIfUnchanged = (text: string) => {
    const newText = edit(text);
    // The new text is already there if an earlier approval was interrupted.
    if ([rewrites?.version, versionOf(newText, target)].includes(versionOf(text, target))) return newText;
    const fix = "Skip this candidate, and run `ams write` again with what the note says now in mind.";
    throw new AmsError("CANDIDATE_CHANGED", `${target.path} has changed since ${id} was proposed to replace it.`, fix);
  };
  return [target.file, editIfUnchanged];
}

const versionOf = (text: string, { file }: NotePath) => fingerprint(normalizeOwnText(text, file));

function projectOfNote(text: string): string | undefined {
  const noteProject = readLines(text).frontMatter.fields.get("project")?.[0];
  return noteProject === everyProject ? undefined : noteProject;
}

function requireOwnProject({ store, readContext: { scope } }: WriteContext, { file, path }: NotePath): void {
  const noteProject = projectOfNote(openNote(store, file).text)?.toLowerCase();
  if (!noteProject || !scope.project || scope.project.keys.includes(noteProject)) return;
  const known = listProjects(store.root).find(({ keys }) => keys.includes(noteProject));
  // A note whose `project` matches no known project is found in all of them.
  const name = known?.name ?? (/^p-[\da-f]{12}$/.test(noteProject) ? noteProject : undefined);
  const fix = "Choose another path, or write it from that project's folder.";
  if (name !== undefined) throw new AmsError("INVALID_INPUT", `${path} belongs to another project (${name}).`, fix);
}

/** Builds the edit that replaces a note's own text. `project` is used only for a new note. */
function buildReplaceEdit(
  readContext: ReadContext,
  target: NotePath,
  note: NoteWrite,
  project: string | undefined,
): NoteEdit[1] {
  const { body, global, pinned, expires } = note;
  return (text) => {
    const oldFields = readLines(text).frontMatter.fields;
    const newFields = readLines(body).frontMatter.fields;
    // An existing note stays in the project that it was in, or in none.
    const isNew = ownTextOf(text, target.file).trim() === "";
    const defaultProject = isNew ? project : oldFields.get("project")?.[0];
    // For each field, an option wins over the body's front matter, which wins over the old note's.
    const fields = {
      ...((global || !newFields.has("project")) && { project: global ? undefined : defaultProject }),
      ...((pinned !== undefined || !newFields.has("pinned")) && {
        pinned: (pinned ?? oldFields.get("pinned")?.[0] === "true") || undefined,
      }),
      ...((expires !== undefined || !newFields.has("expires_at")) && {
        expires_at: (expires ?? futureExpiry(oldFields.get("expires_at")?.[0])) || undefined,
      }),
    };
    const cited = hashCitedFiles(readContext, {
      content: body,
      files: readDetails(newFields, () => {}).files,
      project: "project" in fields ? fields.project : newFields.get("project")?.[0],
    });
    const ownText = setFrontMatterFields(`${body.trimEnd()}\n`, { ...fields, cited });
    return withOwnText(
      text,
      target.file,
      setCuratedBlock(ownText, readCuratedBlock(ownText) ?? readCuratedBlock(text)),
    );
  };
}

/** Drops an expiry date that has passed, which would hide the new text as soon as it was written. */
function futureExpiry(expiry: string | undefined): string | undefined {
  return expiry && (parseBound(expiry, "end") ?? "") > new Date().toISOString() ? expiry : undefined;
}

/** Records a decision for a change to Knowledge that had no candidate, so that every change names who made it. */
export function recordDirectChange(
  { store, actor }: Pick<WriteContext, "store" | "actor">,
  decision: "write" | "restore",
  { path }: Pick<NotePath, "path">,
  content: string | Buffer,
): Promise<void> {
  const at = new Date().toISOString();
  const id = fingerprint(`${path} ${at}`).slice(0, 14);
  return new Proposals(store).recordDecision({
    id,
    decision,
    at,
    ...actor,
    content_hash: hashContent(content),
    target_paths: [path],
  });
}
