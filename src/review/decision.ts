import { findItem, findItems } from "../browse/find-item.ts";
import { hashCitedFiles } from "../drift/citations.ts";
import { soleProjectFor } from "../knowledge/authority.ts";
import { AmsError } from "../platform/errors.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { allOf } from "../search/filters.ts";
import { readItemSummary } from "../search/reader/items.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { NoteItem } from "../store/notes/edit.ts";
import { parseNotePath } from "../store/notes/note-path.ts";
import { approvedItemId, readItemText } from "../store/proposals/approved-items.ts";
import type { DecisionChoice } from "../store/proposals/candidate.ts";
import {
  type Candidate,
  type Decision,
  describeActor,
  hashCandidate,
  hashContent,
  isAgent,
  isApproval,
  targetsOf,
} from "../store/proposals/candidate.ts";
import type { Proposals } from "../store/proposals/proposals.ts";
import { screen } from "../text/secrets/screen.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { normalizeTargets } from "./propose.ts";
import { wasAltered } from "./queue.ts";
import type { ApproveInput } from "./schemas.ts";
import { projectConditionsFor } from "./similarity/similar-items.ts";

// Helpers for approve.ts and reopen.ts: finding a candidate, and building or recognising a decision on it.

export interface DecisionInput extends ApproveInput {
  readonly decision: DecisionChoice;
  /** The hash of the question that the person accepted in their MCP client. */
  readonly accepted?: string;
}

const minIdPrefixLength = 6;

/** Finds a candidate by its id, or by a prefix that only one id has. */
export function findCandidate(proposals: Proposals, id: string): Candidate {
  const exact = proposals.readCandidate(id);
  if (exact) return exact;
  const ids = proposals.candidateIds().filter((other) => id.length >= minIdPrefixLength && other.startsWith(id));
  const candidate = ids.length === 1 && proposals.readCandidate(ids[0] ?? "");
  if (candidate) return candidate;
  const problem = proposals.problems.find(({ path }) => path.includes(id));
  if (problem)
    throw new AmsError(
      "INVALID_INPUT",
      `${problem.path} cannot be read: ${problem.reason}`,
      "Correct or delete that file.",
    );
  throw new AmsError(
    "NOT_FOUND",
    `No candidate has the id ${JSON.stringify(id)}.`,
    "`ams review` lists those that are waiting.",
  );
}

/** Builds the record of a decision, and throws if the candidate has changed since it was proposed or shown. */
export function buildDecision(writeContext: WriteContext, candidate: Candidate, input: DecisionInput): Decision {
  const candidate_hash = hashCandidate(candidate);
  const isStale = input.hash === undefined ? isApproval(input) && wasAltered(candidate) : input.hash !== candidate_hash;
  if (isStale) {
    const fix = "Read it again with `ams review`, and decide with the --hash that it shows.";
    throw new AmsError("CANDIDATE_CHANGED", `${candidate.id} has changed since it was proposed or shown.`, fix);
  }
  const record = {
    id: candidate.id,
    decision: input.decision,
    at: new Date().toISOString(),
    ...writeContext.actor,
    candidate_hash,
  };
  if (!isApproval(input)) {
    const { project: currentProject } = writeContext.readContext.scope;
    const rejectsCrossProject = input.decision === "never" && candidate.project === undefined;
    const project = rejectsCrossProject && (currentProject?.id ?? currentProject?.keys[0]);
    return { ...record, content_hash: hashContent(candidate.content), target_paths: [], ...(project && { project }) };
  }

  // A candidate may have come by sync or from another tool, so it is checked like any new input.
  const { content } = writeContext.store.sanitize({ ...candidate, content: input.content ?? candidate.content });
  const replaced = input.supersedes ?? candidate.supersedes;
  if (candidate.moves && (input.content ?? replaced) !== undefined)
    throw new AmsError("INVALID_INPUT", `${candidate.id} only moves an item.`, "Approve it, and then edit the note.");
  const cited = candidate.moves
    ? undefined
    : hashCitedFiles(writeContext.readContext, { ...candidate.details, ...candidate, content });
  const project = isAgent(writeContext.actor) && soleProjectFor(writeContext, candidate);
  return {
    ...record,
    ...(project && { project }),
    content_hash: hashContent(content),
    ...(content !== candidate.content && { content }),
    target_paths: targetsOf(normalizeTargets(writeContext.store, candidate)),
    ...(replaced !== undefined && { supersedes: resolveSupersededId(writeContext, replaced, candidate) }),
    ...(cited && { cited }),
  };
}

function resolveSupersededId({ readContext }: WriteContext, reference: string, candidate: Candidate): string {
  const item = findItem(readContext, reference);
  const { id, tier } = readItemSummary(readContext, item);
  const { sql, parameters } = allOf(projectConditionsFor(candidate, readContext.scope));
  const isInProject = selectValue(readContext.db, `SELECT 1 FROM items WHERE id = ? AND ${sql}`, item, ...parameters);
  if (tier === "knowledge" && id !== candidate.id && isInProject) return id;
  const message = `${JSON.stringify(reference)} is not another item of this project's Knowledge, so it cannot be superseded.`;
  throw new AmsError("INVALID_INPUT", message, "Give an id from the candidate's `similar`, or from `ams search`.");
}

/** Whether `input` only repeats the decision that was made earlier. */
export function isRetry(
  { readContext }: WriteContext,
  candidate: Candidate,
  earlier: Decision,
  input: DecisionInput,
): boolean {
  const sameKind = isApproval(earlier) ? isApproval(input) : earlier.decision === input.decision;
  // An approval records its own text if it had to sanitize the candidate's.
  const sameText =
    input.content === undefined
      ? earlier.content === undefined || earlier.content === screen(candidate.content).text
      : hashContent(input.content) === earlier.content_hash;
  if (!sameKind || !sameText) return false;
  if (input.supersedes === undefined || input.supersedes === earlier.supersedes) return true;
  if (earlier.supersedes === undefined) return false;
  // By now, a path or a title may lead to the new item instead of the superseded one.
  const expectedIds = [earlier.supersedes, candidate.id];
  return findItems(readContext, input.supersedes).some(({ id }) => expectedIds.includes(id));
}

export function alreadyDecidedError(earlier: Decision): AmsError {
  const fix = `\`ams reopen ${earlier.id}\` puts it back in the queue.`;
  return new AmsError(
    "ALREADY_DECIDED",
    `${earlier.id} was decided (${earlier.decision}) on ${earlier.at} by ${describeActor(earlier)}.`,
    fix,
  );
}

/**
 * Finds the items that a finished or interrupted approval has left in Knowledge. They have no `text`, so writing
 * them removes them.
 */
export function findWrittenItems(store: MemoryStore, candidate: Candidate): NoteItem[] {
  return targetsOf(candidate).flatMap((target, position) => {
    try {
      const item = {
        file: parseNotePath(store, target).file,
        id: approvedItemId(candidate.id, position),
        text: undefined,
      };
      return readItemText(store, item) ? item : [];
    } catch {
      return []; // A bad target must not stop a person from skipping the candidate.
    }
  });
}
