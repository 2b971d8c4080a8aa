// `ams edit` and `ams retire`. Each changes one item in one commit, which `ams undo` reverts.
import { findOneItem, rejectRetired } from "../browse/find-item.ts";
import { hashCitedFiles } from "../drift/citations.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import type { ItemRecord } from "../search/reader/items.ts";
import { whyReadOnly } from "../store/notes/item-edits.ts";
import { readLines } from "../text/markdown/edit.ts";
import { type UndoableWrite, withUndoableWrite } from "../undo/undoable-write.ts";
import { applyItemEdits, requireKnowledge, whyNotRemovable } from "./items.ts";
import { RawItemReader } from "./raw-items.ts";

interface EditRequest {
  readonly id: string;
  readonly content?: string;
  readonly show?: boolean;
  readonly hash?: string;
  readonly agent?: string;
}

export function editItem({ id: reference, content, show, hash, agent }: EditRequest, context: Context) {
  const hasContent = content !== undefined;
  if (hasContent === Boolean(show))
    throw new AmsError(
      "INVALID_INPUT",
      "Give either the new text or --show.",
      "Add --content TEXT, or run it in a terminal to open your editor.",
    );

  return withUndoableWrite(context, { action: "edit", agent, isPreview: show }, async (writeContext) => {
    const record = findKnowledgeItem(writeContext, reference);
    rejectRetired(record);
    const { id, path, title } = record;
    const oldText = readEditableText(writeContext, record);
    if (hash !== undefined && hash !== fingerprint(oldText))
      throw new AmsError("CANDIDATE_CHANGED", `${id} in ${path} has changed since it was shown.`, "Edit it again.");
    // An editor would save the text back, and saving removes private text, so such a note is not handed out.
    if (show) writeContext.store.rejectSecrets(oldText, path);

    const text = content === undefined ? oldText : prepareText(writeContext, content, oldText);
    const changed = text !== oldText && (await saveText(writeContext, record, text));
    return { result: { id, path, title, text, hash: fingerprint(text), changed }, message: `Edit ${id} in ${path}` };
  });
}

export function retireItem(
  request: { id: string; reason?: string; restore?: boolean; agent?: string },
  context: Context,
) {
  return withUndoableWrite(context, { action: "retire", agent: request.agent }, async (writeContext) => {
    const { id, file, path, title, details } = findKnowledgeItem(writeContext, request.id);
    const { reason } = writeContext.store.sanitize({ reason: request.reason });
    const retirement = {
      retired_at: details.retired_at ?? new Date().toISOString(),
      retired_reason: reason?.trim() || details.retired_reason,
    };
    const change = request.restore ? { retired_at: undefined, retired_reason: undefined } : retirement;
    const isNew = change.retired_at !== details.retired_at || change.retired_reason !== details.retired_reason;
    const changed = isNew && (await applyItemEdits(writeContext, [{ id, file, change }]));
    return {
      result: { id, path, title, changed },
      message: `${request.restore ? "Bring back" : "Retire"} ${id} in ${path}`,
    };
  });
}

function findKnowledgeItem({ readContext }: UndoableWrite, reference: string): ItemRecord {
  const record = findOneItem(readContext, reference);
  requireKnowledge([record]);
  return record;
}

/** Returns the item's text as its file has it. Throws unless git holds that text, since an edit replaces it. */
function readEditableText(writeContext: UndoableWrite, record: ItemRecord): string {
  const { store } = writeContext;
  const refuse = (reason: string) =>
    new AmsError(
      whyReadOnly(store, record.file) ? "READ_ONLY" : "INVALID_INPUT",
      `${record.path} cannot be edited here: ${reason}.`,
      `Edit the file yourself. The memory is in ${store.root}.`,
    );
  const reason = whyReadOnly(store, record.file) ?? writeContext.whyUncommitted(record.file);
  if (reason) throw refuse(reason);
  const needsPerson = whyNotRemovable(writeContext, record.file);
  if (needsPerson)
    throw new AmsError(
      "PERSON_REQUIRED",
      `${record.path} cannot be edited: ${needsPerson}.`,
      "Run `ams edit` in your own terminal.",
    );
  const item = new RawItemReader(store).read(record);
  if (typeof item === "string") throw refuse(item);
  return trimBlankLines(item.body);
}

/** Screens the new text. The item keeps its title, unless the new text starts with a heading of its own. */
function prepareText({ store }: UndoableWrite, content: string, oldText: string): string {
  const text = trimBlankLines(store.sanitize({ content }).content.replace(/\r\n?/g, "\n"));
  if (text === "") throw new AmsError("INVALID_INPUT", "content: all of it is private.", "Give some text to keep.");
  if (readLines(text).frontMatter.fields.size > 0)
    throw new AmsError(
      "INVALID_INPUT",
      "content: starts with front matter.",
      "Give only the text. `ams write` replaces a note with its front matter.",
    );
  const heading = /^#{1,6} .*/;
  const [oldTitle] = heading.exec(oldText) ?? [];
  return oldTitle && oldTitle !== oldText && !heading.test(text) ? `${oldTitle}\n\n${text}` : text;
}

/** Whoever corrects an item has just checked it, so the edit also clears its drift and restarts its review period. */
function saveText(writeContext: UndoableWrite, { id, file, project, details }: ItemRecord, body: string) {
  const cited = hashCitedFiles(writeContext.readContext, { content: body, files: details.files, project });
  return applyItemEdits(writeContext, [{ id, file, body, change: { verified: new Date().toISOString(), cited } }]);
}

/** Keeps the indentation of the first line, which may start a code block. */
const trimBlankLines = (text: string) => text.replace(/^\s*\n/, "").trimEnd();
