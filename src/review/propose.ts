import { uniq } from "es-toolkit";
import { readRepoPolicy } from "../config/files/repo-file.ts";
import { soleProjectFor, whyApprovalNeedsPerson } from "../knowledge/authority.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { quoteForShell } from "../platform/fs/paths.ts";
import { fingerprint, randomId } from "../platform/hash.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { isSharedPath, parseNotePath } from "../store/notes/note-path.ts";
import { type Candidate, hashCandidate, isApproval, targetsOf } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { acceptsRelayedDecisions } from "../transactions/actor.ts";
import { type WriteContext, withWriteContext } from "../transactions/write-context.ts";
import { annotateCandidates } from "./queue.ts";
import { type ProposalResponse, type ProposalResult, withConfirmation } from "./schemas.ts";
import { isCurrentKnowledge } from "./similarity/neighbours.ts";
import { findMatchingRejection, loadRejections } from "./similarity/rejections.ts";
import { TextComparer } from "./similarity/text-comparer.ts";

export type CandidateDraft = Omit<Candidate, "id" | "created" | "hash">;

/** Returns the draft with its targets as they are stored. It may refuse a target, so call it before any write. */
export function normalizeTargets<T extends Pick<CandidateDraft, "target_path" | "target_paths">>(
  store: MemoryStore,
  draft: T,
): T {
  const paths = uniq(targetsOf(draft).map((target) => parseNotePath(store, target).path));
  return { ...draft, target_path: paths[0], ...(draft.target_paths && { target_paths: paths }) };
}

/** Proposes one draft in a write of its own, for the caller's project or, with `global`, for every project. */
export function proposeDraft(
  context: Context,
  draft: CandidateDraft,
  { global, queue = proposeOne }: { global?: boolean; queue?: typeof proposeOne },
) {
  return withWriteContext(context, { inProject: !global }, async (writeContext) => {
    const project = writeContext.readContext.scope.project?.id;
    const proposed = await queue(writeContext, { ...draft, ...(global ? { global } : { project }) });
    const id = proposed.candidates[0]?.id ?? null;
    return {
      result: { id, ...toProposalResponse(writeContext, proposed) },
      message: `Propose ${id} for ${draft.target_path}`,
    };
  });
}

const proposeOne = (writeContext: WriteContext, draft: CandidateDraft) => propose(writeContext, [draft]);

/** Puts drafts in the queue, each at most once. The caller holds the `files` lock. */
export async function propose(
  { store, readContext }: WriteContext,
  drafts: readonly CandidateDraft[],
): Promise<ProposalResult> {
  const omitted: ProposalResult["not_proposed"] = [];
  if (drafts.length === 0) return { candidates: [], not_proposed: omitted };
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const rejections = loadRejections(proposals, readContext.scope);
  const now = Date.now();
  const queuedBySubject = new Map<string, Candidate>();
  const newCandidates: Candidate[] = [];

  for (const draft of drafts) {
    const { content } = draft;
    // An id is a hash of the subject and then of the origin, so file names alone show what was proposed before.
    const subject = hashSubject(draft);
    const id = subject + (draft.source ? fingerprint(draft.source) : randomId()).slice(0, 4);
    const earlierIds = proposals.candidateIds().filter((other) => other.startsWith(subject));
    const [pending] = earlierIds
      .filter((other) => !proposals.isDecided(other))
      .flatMap((other) => proposals.readCandidate(other) ?? []);
    const approvedId = earlierIds.find(
      (other) => proposals.decisionsOn(other).slice(0, 1).some(isApproval) && isCurrentKnowledge(readContext.db, other),
    );
    const rejection = await findMatchingRejection(draft, rejections, comparer);

    if (rejection) omitted.push({ content, reason: "never", because_of: rejection.id });
    else if (approvedId) omitted.push({ content, reason: "approved", because_of: approvedId });
    else if (pending) queuedBySubject.set(subject, pending);
    else if (earlierIds.includes(id) && proposals.isDecided(id))
      omitted.push({ content, reason: "decided", because_of: id });
    else if (!queuedBySubject.has(subject)) {
      // Creation times are a millisecond apart, which keeps the candidates in the order of their drafts.
      const created = new Date(now + newCandidates.length).toISOString();
      const candidate = { id, ...draft, created, hash: hashCandidate(draft) };
      queuedBySubject.set(subject, candidate);
      newCandidates.push(candidate);
    }
  }
  await Promise.all(newCandidates.map((candidate) => proposals.addCandidate(candidate)));
  const candidates = await annotateCandidates([...queuedBySubject.values()], readContext, comparer, "words");
  return { candidates, not_proposed: omitted };
}

/** Hashes what a draft proposes, regardless of where it came from. */
function hashSubject(draft: CandidateDraft): string {
  const { content, title, project, pinned, details, moves, rewrites } = draft;
  const { sources: _, ...otherDetails } = details ?? {};
  const options = [...Object.values(otherDetails), pinned, moves?.id, ...Object.values(rewrites ?? {})].filter(Boolean);
  return fingerprint(JSON.stringify([toOneLine(content), title, targetsOf(draft), project, ...options])).slice(0, 10);
}

export function toProposalResponse(writeContext: WriteContext, proposed: ProposalResult): ProposalResponse {
  return withConfirmation(proposed, idsNeedingPerson(writeContext, proposed));
}

/** Lists the candidates that an agent cannot approve on its user's behalf. */
function idsNeedingPerson(writeContext: WriteContext, { candidates }: ProposalResult): string[] {
  const refusesAll = candidates.length > 0 && !acceptsRelayedDecisions(writeContext.store);
  const needsPerson = (candidate: Candidate) => {
    const project = candidate.project ?? soleProjectFor(writeContext, candidate);
    return whyApprovalNeedsPerson(writeContext, { ...candidate, project });
  };
  return candidates.filter((candidate) => refusesAll || needsPerson(candidate)).map(({ id }) => id);
}

/**
 * Refuses a shared note that would reach nobody. An attached team repository is read-only, so `shared/memory/` is
 * then a folder of the user's own repository. A command with `--repo` is taken to mean that folder.
 */
export function requireTeamReachable({ scope, caller }: Context, targets: readonly string[]): void {
  const target = targets.find(isSharedPath);
  const { repository, attached, user } = scope;
  if (!target || attached.length === 0 || (caller.channel === "cli" && caller.repository !== undefined)) return;
  if (Object.keys(readRepoPolicy(repository.root).file?.users ?? {}).some((other) => other !== user)) return;
  const names = attached.map(({ name }) => name);
  const repoFlag = `--repo ${names.length === 1 ? names[0] : "NAME"}`;
  throw new AmsError(
    "READ_ONLY",
    `${target} would stay in ${repository.name}, which no one else uses, and not reach the team: what is attached (${names.join(", ")}) is only read from here.`,
    `Propose it there with \`ams remember TEXT --path ${quoteForShell(target)} ${repoFlag}\`, then run \`ams review ${repoFlag}\` and \`ams sync ${repoFlag}\`.`,
  );
}
