import { inFile } from "../browse/find-item.ts";
import { listProjects } from "../config/projects/projects.ts";
import { AmsError } from "../platform/errors.ts";
import { isRetired } from "../search/filters.ts";
import { findItemRecords } from "../search/reader/items.ts";
import { type NoteEdit, openNote } from "../store/notes/edit.ts";
import { isSharedPath } from "../store/notes/note-path.ts";
import { type Candidate, type Decision, isAgent, isApproval, targetsOf } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { requirePerson } from "../transactions/actor.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { diffItems } from "./item-diff.ts";

// An agent alone changes only the ordinary items of its own user and project. This file decides which those are.

/** The fields that decide which agents are told of an item. */
interface ItemVisibility {
  readonly isShared: boolean;
  readonly project?: string;
  /** The item was explicitly made cross-project, and not merely made outside any project. */
  readonly global?: boolean;
  readonly pinned?: boolean;
  readonly risk?: string;
}

/** Every change to Knowledge calls this before its first write. `command` is what a person would run instead. */
export function requireAuthority(writeContext: WriteContext, command: string, edits: readonly NoteEdit[]): void {
  requirePerson(writeContext, command);
  const reason = isAgent(writeContext.actor) && whyEditsNeedPerson(writeContext, edits);
  if (reason) throw agentRefusedError(reason, askUserToRun(command));
}

/** Refuses to let an agent remove the chats or Records of another project. */
export function requireOwnRecords(writeContext: WriteContext, command: string, files: readonly string[]): void {
  if (!isAgent(writeContext.actor)) return;
  const inFiles = { sql: "file IN (SELECT value FROM json_each(?))", parameters: [JSON.stringify(files)] };
  const keys = writeContext.readContext.scope.project?.keys;
  const other = findItemRecords(writeContext.readContext.db, [inFiles]).find(
    ({ project }) => project && !keys?.includes(project),
  );
  if (other) throw agentRefusedError(`${other.path} is another project's`, askUserToRun(command));
}

export const askUserToRun = (command: string) =>
  `Ask the user to run this \`${command}\` command in their own terminal.`;

export function agentRefusedError(reason: string, fix: string, details?: AmsError["details"]): AmsError {
  return new AmsError("PERSON_REQUIRED", `${reason}, so it takes a person and not an agent.`, fix, details);
}

/** Checks what the notes would say after the edits, so that front matter and inherited fields count as flags do. */
export function whyEditsNeedPerson(writeContext: WriteContext, edits: readonly NoteEdit[]): string | undefined {
  const proposals = new Proposals(writeContext.store);
  // An item does not store its risk, but has the id of the candidate that does.
  const riskOf = (id: string) =>
    proposals.readCandidate(id.replace(/-\d+$/, ""))?.risk ?? proposals.readCandidate(id)?.risk;
  for (const [file, edit] of edits) {
    const before = openNote(writeContext.store, file).text;
    const { items, superseded } = diffItems(file, before, edit(before));
    const retired = findItemRecords(writeContext.readContext.db, [inFile(file), { sql: isRetired, parameters: [] }]);
    if (items.some((item) => retired.some(({ id }) => id === item.id))) return "That changes an item that is retired";
    for (const item of items) {
      const restriction = describeRestriction(writeContext, {
        ...item,
        isShared: isSharedPath(file),
        risk: riskOf(item.id),
      });
      if (restriction) return `That changes an item that is ${restriction}`;
    }
    const sql = "id IN (SELECT item FROM names WHERE name IN (SELECT value FROM json_each(?)))";
    const supersededItems = findItemRecords(writeContext.readContext.db, [
      { sql, parameters: [JSON.stringify(superseded)] },
    ]);
    for (const item of supersededItems) {
      const restriction = describeRestriction(writeContext, {
        ...item,
        isShared: item.scope === "shared",
        risk: riskOf(item.id),
      });
      if (restriction) return `That supersedes ${item.id}, which is ${restriction}`;
    }
  }
  return undefined;
}

/** Says why an agent may not relay this decision. It may always relay a skip, which changes no Knowledge. */
export function whyDecisionNeedsPerson(
  writeContext: WriteContext,
  candidate: Candidate,
  decision: Decision,
): string | undefined {
  if (isApproval(decision))
    return whyApprovalNeedsPerson(writeContext, { ...candidate, project: candidate.project ?? decision.project });
  return decision.decision === "never" ? whyNeverNeedsPerson(writeContext, candidate) : undefined;
}

/** Checks only the candidate's own fields, which is quick enough for every proposal. */
export function whyApprovalNeedsPerson(
  writeContext: Pick<WriteContext, "readContext">,
  candidate: Candidate,
): string | undefined {
  const restriction = describeRestriction(writeContext, {
    ...candidate,
    isShared: targetsOf(candidate).some(isSharedPath),
  });
  if (restriction) return `${candidate.id} is ${restriction}`;
  return candidate.moves && `${candidate.id} changes who is told of an item`;
}

/**
 * An item that is made outside any project would apply to all of them. While the memory has only one project, an
 * agent's approval is limited to it, which changes nothing today and keeps the item from later projects.
 */
export function soleProjectFor(
  { readContext: { scope } }: Pick<WriteContext, "readContext">,
  candidate: Candidate,
): string | undefined {
  const { project, global, moves, rewrites } = candidate;
  if (project !== undefined || global || moves || rewrites || scope.project) return undefined;
  const [only, ...others] = listProjects(scope.repository.root);
  return others.length === 0 ? only?.id : undefined;
}

/** A rejection applies in its candidate's project, whatever else the candidate asks for. */
function whyNeverNeedsPerson(writeContext: WriteContext, { id, project, global }: Candidate): string | undefined {
  const restriction = describeRestriction(writeContext, { isShared: false, project, global });
  return restriction && `${id} is ${restriction}`;
}

/** Says what puts an item beyond an agent's authority, or returns undefined for an ordinary item. */
function describeRestriction(
  { readContext: { scope } }: Pick<WriteContext, "readContext">,
  item: ItemVisibility,
): string | undefined {
  if (item.isShared) return "shared with the team";
  if (item.pinned) return "pinned";
  if (item.risk === "high") return "of high risk";
  const key = item.project?.toLowerCase();
  const currentProject = scope.project;
  if (key !== undefined && key === currentProject?.id) return undefined;
  const projects = listProjects(scope.repository.root);
  // A name may stand for several projects, or for none.
  const namedProjects = projects.filter(({ keys }) => keys.includes(key ?? ""));
  if (key !== undefined && currentProject?.keys.includes(key) && namedProjects.length < 2) return undefined;
  if (currentProject && namedProjects.length > 0) return "for another project";
  // In a memory with no projects, an item without a project cannot reach another one.
  const staysInOne = !currentProject && !item.global && (projects.length === 0 || namedProjects.length === 1);
  return staysInOne ? undefined : "for every project";
}
