import { itemIdOf, itemsOf } from "../ledger/approved-items.ts";
import {
  type Candidate,
  type Decision,
  describeWitness,
  hashOf,
  isApproval,
  targetsOf,
  type Verdict,
} from "../ledger/candidate.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { parseNotePath } from "../ledger/note-path.ts";
import { putItem } from "../ledger/notes.ts";
import { Proposals } from "../ledger/proposals.ts";
import { AmsError } from "../platform/errors.ts";
import { findItem } from "../retrieval/find-item.ts";
import { summaryOf } from "../retrieval/results.ts";
import { type Desk, requirePerson } from "./desk.ts";
import { wasAltered } from "./present.ts";
import { checkTargets } from "./propose.ts";

export interface Ruling {
  readonly id: string;
  readonly decision: Verdict;
  readonly content?: string;
  readonly target_path?: string;
  readonly supersedes?: string;
  /** Of the text that the person was shown. */
  readonly hash?: string;
}

/**
 * The fact is written first and the decision last. A crash between the two leaves the candidate in the
 * queue, and whatever is decided next puts its item right. The caller holds the `files` lock.
 */
export async function decide(desk: Desk, ruling: Ruling): Promise<{ decision: Decision; repeated: boolean }> {
  const { ledger } = desk;
  const proposals = new Proposals(ledger);
  const candidate = findCandidate(proposals, ruling.id);
  requirePerson(desk, "ams review");
  const [earlier] = proposals.decisionsOn(candidate.id);
  if (earlier) return { decision: requireSame(earlier, ruling), repeated: true };

  const decision = decisionOf(desk, candidate, ruling);
  const items = itemsOf(ledger, candidate, decision);
  for (const { file, id, text } of items) await putItem(ledger, file, id, text);
  for (const { file, id } of placesOf(desk, candidate)) {
    if (!items.some((item) => item.file === file) && ledger.read(file)?.includes(id))
      await putItem(ledger, file, id, undefined);
  }
  await proposals.record(decision);
  return { decision, repeated: false };
}

/** Whether deciding will look for an item that it supersedes. */
export function needsLookup(ledger: Ledger, ruling: Ruling): boolean {
  return (
    isApproval(ruling) &&
    (ruling.supersedes ?? findCandidate(new Proposals(ledger), ruling.id).supersedes) !== undefined
  );
}

/** By its id, or by the start of only one. */
function findCandidate(proposals: Proposals, id: string): Candidate {
  const ids = proposals.candidate(id) ? [id] : proposals.ids().filter((one) => id.length >= 6 && one.startsWith(id));
  const candidate = ids.length === 1 && proposals.candidate(ids[0] ?? "");
  if (candidate) return candidate;
  const [problem] = proposals.problems.filter(({ path }) => path.includes(id));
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

function requireSame(earlier: Decision, ruling: Ruling): Decision {
  const sameKind = isApproval(earlier) ? isApproval(ruling) : earlier.decision === ruling.decision;
  const sameText =
    ruling.content === undefined ? earlier.content === undefined : hashOf(ruling.content) === earlier.content_hash;
  if (sameKind && sameText && (ruling.supersedes === undefined || earlier.supersedes !== undefined)) return earlier;
  const fix = isApproval(earlier)
    ? `Edit ${earlier.target_paths[0]}, or propose a replacement.`
    : "Propose it again, or use `ams write`.";
  throw new AmsError(
    "ALREADY_DECIDED",
    `${earlier.id} was decided (${earlier.decision}) on ${earlier.at} by ${describeWitness(earlier)}.`,
    fix,
  );
}

function decisionOf(desk: Desk, candidate: Candidate, ruling: Ruling): Decision {
  const proposedHash = hashOf(candidate.content);
  const isStale =
    ruling.hash === undefined ? ruling.decision === "approve" && wasAltered(candidate) : ruling.hash !== proposedHash;
  if (isStale) {
    const fix = "Read it again with `ams review`, and decide with the --hash that it shows.";
    throw new AmsError(
      "CANDIDATE_CHANGED",
      `The text of ${candidate.id} is not the one that was proposed or shown.`,
      fix,
    );
  }
  const record = { id: candidate.id, decision: ruling.decision, at: new Date().toISOString(), ...desk.witness };
  if (!isApproval(ruling)) return { ...record, content_hash: proposedHash, target_paths: [] };

  // A candidate may have come by sync or from another tool, so it is checked as new input is.
  const { content } = desk.ledger.screen({ ...candidate, content: ruling.content ?? candidate.content });
  const replaced = ruling.supersedes ?? candidate.supersedes;
  return {
    ...record,
    content_hash: hashOf(content),
    ...(content !== candidate.content && { content, candidate_hash: proposedHash }),
    target_paths: targetsOf(
      checkTargets(desk.ledger, ruling.target_path ? { target_path: ruling.target_path } : candidate),
    ),
    ...(replaced !== undefined && { supersedes: idToSupersede(desk, replaced, candidate.id) }),
  };
}

function idToSupersede({ memory }: Desk, reference: string, self: string): string {
  const { id, tier } = summaryOf(memory, findItem(memory, reference));
  if (tier === "knowledge" && id !== self) return id;
  const message = `${JSON.stringify(reference)} is not another item of Knowledge, so it cannot be superseded.`;
  throw new AmsError("INVALID_INPUT", message, "Give an id from the candidate's `similar`, or from `ams search`.");
}

/** Where an approval that was cut short may have left it. A bad target must not stop a person from skipping it. */
function placesOf({ ledger }: Desk, candidate: Candidate): { file: string; id: string }[] {
  return targetsOf(candidate).flatMap((target, position) => {
    try {
      return { file: parseNotePath(ledger, target).file, id: itemIdOf(candidate.id, position) };
    } catch {
      return [];
    }
  });
}
