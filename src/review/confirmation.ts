import { exportItems } from "../browse/export.ts";
import { listProjects } from "../config/projects/projects.ts";
import { AmsError } from "../platform/errors.ts";
import { openNote, toNoteEdit } from "../store/notes/edit.ts";
import { isSharedPath, parseNotePath } from "../store/notes/note-path.ts";
import { buildApprovedItems } from "../store/proposals/approved-items.ts";
import { type Candidate, type Decision, hashContent, isApproval, targetsOf } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { readLines } from "../text/markdown/edit.ts";
import { isMarker } from "../text/markdown/markers.ts";
import { diffLines } from "../text/merge/line-diff.ts";
import { screen, screenFile } from "../text/secrets/screen.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { buildRewriteEdit } from "./write-note.ts";

// What a person is shown before they confirm a decision: a question in their MCP client, or a diff on the page.

const openings: Partial<Record<Decision["decision"], string>> = {
  skip: "Skip this candidate for long-term memory?",
  never: "Refuse this candidate and its rewordings for good?",
};

/**
 * Builds the question about a decision that an agent relays: whom it affects, and then its exact text. The text
 * comes last and every other value stays on one line, so that a candidate cannot pass its own words off as AMS's.
 */
export function buildConfirmationQuestion(
  writeContext: WriteContext,
  candidate: Candidate,
  decision: Decision,
): string {
  const { store, readContext } = writeContext;
  const { project, title, moves, details = {} } = candidate;
  const targets = isApproval(decision) ? decision.target_paths : targetsOf(candidate);
  const knownProject = listProjects(store.root).find(({ keys }) => keys.includes(project ?? ""));
  const { supersedes } = decision;
  const [replaced] = supersedes ? exportItems(readContext, [{ sql: "key = ?", parameters: [supersedes] }]) : [];
  const isPinned =
    candidate.pinned ?? (isApproval(decision) && !moves && targets.some((path) => pinsItems(writeContext, path)));
  const facts = {
    Candidate: candidate.id,
    Repository: store.scope.repository.name,
    Note: targets.join(", "),
    People: targets.some(isSharedPath) ? "shared with the whole team" : "only you",
    Projects: project === undefined ? "every project" : `only ${knownProject?.name ?? project}`,
    Pinned: isPinned && "yes, every agent is told as it starts",
    Risk: candidate.risk,
    Type: candidate.type,
    Moves: moves && `${moves.id} out of ${moves.from}`,
    Replaces: candidate.rewrites && "the note's own text",
    Supersedes: supersedes && `${supersedes}: ${(replaced?.text || replaced?.title || "").slice(0, 300)}`,
    ...Object.fromEntries(Object.entries(details).map(([key, value]) => [key, [value].flat().join("; ")])),
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${toOneLine(value)}` : []));
  const text = [title, decision.content ?? candidate.content].filter(Boolean).join("\n\n");
  const opening = openings[decision.decision] ?? "Approve this for long-term memory?";
  return screen([opening, "", ...lines, "", "Its text:", text].join("\n"), store.scope.allowedSecrets).text;
}

/** An item with no `pinned` field inherits it from its note. */
function pinsItems({ store }: WriteContext, path: string): boolean {
  const { fields } = readLines(openNote(store, parseNotePath(store, path).file).text).frontMatter;
  return /^(true|yes)$/i.test(fields.get("pinned")?.[0] ?? "");
}

/** Shows how approving a candidate would change each target. A candidate that only moves an item changes no text. */
export function previewApproval(
  writeContext: Omit<WriteContext, "actor">,
  { id, content }: { id: string; content?: string },
) {
  const { store } = writeContext;
  const candidate = new Proposals(store).readCandidate(id);
  if (!candidate)
    throw new AmsError("NOT_FOUND", `No candidate has the id ${JSON.stringify(id)}.`, "`ams review` lists them.");
  const targets = targetsOf(candidate);
  const approval: Decision = {
    id,
    decision: "approve",
    at: new Date().toISOString(),
    content,
    target_paths: targets,
    by: store.scope.user,
    through: "page",
    relayed: false,
    content_hash: hashContent(content ?? candidate.content),
  };
  const toDisplayText = (text: string) =>
    screenFile(text, store.scope.allowedSecrets)
      .text.split(/(?<=\n)/)
      .filter((line) => !isMarker(line.trimEnd()))
      .join("");
  const edits = candidate.rewrites
    ? [buildRewriteEdit(writeContext, candidate, approval)]
    : buildApprovedItems(store, candidate, approval).map(toNoteEdit);
  const changes = edits.map(([file, edit], position) => {
    const { text } = openNote(store, file);
    return {
      path: parseNotePath(store, targets[position] ?? "").path,
      is_new: !store.has(file),
      hunks: diffLines(toDisplayText(text), toDisplayText(edit(text))),
    };
  });
  return { id, changes };
}
