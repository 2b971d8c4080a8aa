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
import type { WriteContext } from "../transactions/write-context.ts";
import { type AnnotatedCandidate, annotateCandidates } from "./queue.ts";
import { isCurrentKnowledge } from "./similarity/neighbours.ts";
import { findMatchingRejection, loadRejections } from "./similarity/rejections.ts";
import { TextComparer } from "./similarity/text-comparer.ts";

export type CandidateDraft = Omit<Candidate, "id" | "created" | "hash">;

type Omission = "never" | "approved" | "decided";

export interface ProposalResult {
  /** Now awaiting a decision, whether they are new or were there already. */
  candidates: AnnotatedCandidate[];
  /** What needs none, and because of which earlier candidate. */
  not_proposed: { content: string; reason: Omission; because_of: string }[];
}

/** With its targets as they are stored. Called before anything is written, since it may refuse one. */
export function normalizeTargets<T extends Pick<CandidateDraft, "target_path" | "target_paths">>(
  store: MemoryStore,
  draft: T,
): T {
  const paths = uniq(targetsOf(draft).map((target) => parseNotePath(store, target).path));
  return { ...draft, target_path: paths[0], ...(draft.target_paths && { target_paths: paths }) };
}

/** The ids of the candidates that an agent's word cannot approve. */
export function idsNeedingPerson(writeContext: WriteContext, { candidates }: ProposalResult): string[] {
  const refusesAll = candidates.length > 0 && !acceptsRelayedDecisions(writeContext.store);
  return candidates
    .filter(
      (candidate) =>
        refusesAll ||
        whyApprovalNeedsPerson(writeContext, {
          ...candidate,
          project: candidate.project ?? soleProjectFor(writeContext, candidate),
        }),
    )
    .map(({ id }) => id);
}

/** Puts drafts in the queue, each at most once. The caller holds the `files` lock. */
export async function propose(
  { store, readContext }: WriteContext,
  drafts: readonly CandidateDraft[],
): Promise<ProposalResult> {
  const proposed: ProposalResult = { candidates: [], not_proposed: [] };
  if (drafts.length === 0) return proposed;
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const rejections = loadRejections(proposals, readContext.scope);
  const now = Date.now();
  const [queued, added] = [new Map<string, Candidate>(), new Set<Candidate>()];

  for (const draft of drafts) {
    const omit = (reason: Omission, because_of: string) =>
      proposed.not_proposed.push({ content: draft.content, reason, because_of });
    // An id is its subject and then its origin, so the names of the files say what was proposed before.
    const { content, title, project, details, moves, rewrites } = draft;
    const { sources: _, ...requestedDetails } = details ?? {};
    const variant = [
      ...Object.values(requestedDetails),
      draft.pinned,
      moves?.id,
      ...Object.values(rewrites ?? {}),
    ].filter(Boolean);
    const subject = fingerprint(
      JSON.stringify([toOneLine(content), title, targetsOf(draft), project, ...variant]),
    ).slice(0, 10);
    const id = subject + (draft.source ? fingerprint(draft.source) : randomId()).slice(0, 4);
    const earlier = proposals.candidateIds().filter((other) => other.startsWith(subject));
    const waiting = earlier.flatMap((other) =>
      proposals.isDecided(other) ? [] : (proposals.readCandidate(other) ?? []),
    )[0];
    const approvedId = earlier.find(
      (other) => proposals.decisionsOn(other).slice(0, 1).some(isApproval) && isCurrentKnowledge(readContext.db, other),
    );
    const rejection = await findMatchingRejection(draft, rejections, comparer);

    if (rejection) omit("never", rejection.id);
    else if (approvedId) omit("approved", approvedId);
    else if (waiting) queued.set(subject, waiting);
    else if (earlier.includes(id) && proposals.isDecided(id)) omit("decided", id);
    else if (!queued.has(subject)) {
      // A millisecond apart, which keeps them in the order they were given.
      const candidate = {
        id,
        ...draft,
        created: new Date(now + added.size).toISOString(),
        hash: hashCandidate(draft),
      };
      queued.set(subject, candidate);
      added.add(candidate);
    }
  }
  await Promise.all(Array.from(added, (candidate) => proposals.addCandidate(candidate)));
  return { ...proposed, candidates: await annotateCandidates([...queued.values()], readContext, comparer, "words") };
}

/**
 * Refuses a shared note that would reach nobody. Where the team's repository is attached, it is only read, and
 * `shared/memory/` is a folder of the user's own. A command that names that repository with `--repo` means that folder.
 */
export function requireTeamReachable({ scope, caller }: Context, targets: readonly string[]): void {
  const target = targets.find(isSharedPath);
  const { repository, attached, user } = scope;
  if (!target || attached.length === 0 || (caller.channel === "cli" && caller.repository !== undefined)) return;
  if (Object.keys(readRepoPolicy(repository.root).file?.users ?? {}).some((other) => other !== user)) return;
  const names = attached.map(({ name }) => name);
  const team = `--repo ${names.length === 1 ? names[0] : "NAME"}`;
  throw new AmsError(
    "READ_ONLY",
    `${target} would stay in ${repository.name}, which no one else uses, and not reach the team: what is attached (${names.join(", ")}) is only read from here.`,
    `Propose it there with \`ams remember TEXT --path ${quoteForShell(target)} ${team}\`, then run \`ams review ${team}\` and \`ams sync ${team}\`.`,
  );
}
