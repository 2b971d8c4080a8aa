import { uniq } from "es-toolkit";
import { onlyProjectFor, whyApprovalNeedsPerson } from "../knowledge/authority.ts";
import { fingerprint, randomId } from "../platform/hash.ts";
import { type Candidate, isApproval, sealOf, targetsOf } from "../store/candidate.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { parseNotePath } from "../store/note-path.ts";
import { Proposals } from "../store/proposals.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { takesRelayed } from "../transactions/person-required.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { Comparer } from "./likeness.ts";
import { stillStands } from "./neighbours.ts";
import { type Presented, present } from "./present.ts";
import { refusalsIn, silencerOf } from "./silence.ts";

export type Draft = Omit<Candidate, "id" | "created" | "hash">;

type Omission = "never" | "approved" | "decided";

export interface Proposed {
  /** Now awaiting a decision, whether they are new or were there already. */
  candidates: Presented[];
  /** What needs none, and because of which earlier candidate. */
  not_proposed: { content: string; reason: Omission; because_of: string }[];
}

/** With its targets as they are stored. Called before anything is written, since it may refuse one. */
export function checkTargets<T extends Pick<Draft, "target_path" | "target_paths">>(store: MemoryStore, draft: T): T {
  const paths = uniq(targetsOf(draft).map((target) => parseNotePath(store, target).path));
  return { ...draft, target_path: paths[0], ...(draft.target_paths && { target_paths: paths }) };
}

/** The ids of the candidates that an agent's word cannot approve. */
export function needingPerson(writeContext: WriteContext, { candidates }: Proposed): string[] {
  const refusesAll = candidates.length > 0 && !takesRelayed(writeContext.store);
  return candidates
    .filter(
      (one) =>
        refusesAll ||
        whyApprovalNeedsPerson(writeContext, { ...one, project: one.project ?? onlyProjectFor(writeContext, one) }),
    )
    .map(({ id }) => id);
}

/** Puts drafts in the queue, each at most once. The caller holds the `files` lock. */
export async function propose({ store, readContext }: WriteContext, drafts: readonly Draft[]): Promise<Proposed> {
  const proposed: Proposed = { candidates: [], not_proposed: [] };
  if (drafts.length === 0) return proposed;
  const proposals = new Proposals(store);
  const comparer = new Comparer(readContext);
  const refused = refusalsIn(proposals, readContext.scope);
  const now = Date.now();
  const [queued, added] = [new Map<string, Candidate>(), new Set<Candidate>()];

  for (const draft of drafts) {
    const omit = (reason: Omission, because_of: string) =>
      proposed.not_proposed.push({ content: draft.content, reason, because_of });
    // An id is its subject and then its origin, so the names of the files say what was proposed before.
    const { content, title, project, details, moves, rewrites } = draft;
    const { sources: _, ...asked } = details ?? {};
    const variant = [...Object.values(asked), draft.pinned, moves?.id, ...Object.values(rewrites ?? {})].filter(
      Boolean,
    );
    const subject = fingerprint(
      JSON.stringify([toOneLine(content), title, targetsOf(draft), project, ...variant]),
    ).slice(0, 10);
    const id = subject + (draft.source ? fingerprint(draft.source) : randomId()).slice(0, 4);
    const earlier = proposals.ids().filter((other) => other.startsWith(subject));
    const waiting = earlier.flatMap((other) =>
      proposals.isDecided(other) ? [] : (proposals.candidate(other) ?? []),
    )[0];
    const standing = earlier.find(
      (other) => proposals.decisionsOn(other).slice(0, 1).some(isApproval) && stillStands(readContext.db, other),
    );
    const silencer = await silencerOf(draft, refused, comparer);

    if (silencer) omit("never", silencer.id);
    else if (standing) omit("approved", standing);
    else if (waiting) queued.set(subject, waiting);
    else if (earlier.includes(id) && proposals.isDecided(id)) omit("decided", id);
    else if (!queued.has(subject)) {
      // A millisecond apart, which keeps them in the order they were given.
      const candidate = {
        id,
        ...draft,
        created: new Date(now + added.size).toISOString(),
        hash: sealOf(draft),
      };
      queued.set(subject, candidate);
      added.add(candidate);
    }
  }
  await Promise.all(Array.from(added, (candidate) => proposals.add(candidate)));
  return { ...proposed, candidates: await present([...queued.values()], readContext, comparer, "words") };
}
