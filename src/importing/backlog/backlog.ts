// An import may find thousands of facts, and a person can review only a few. So the facts wait in a backlog in this
// machine's state, and the best of them are proposed whenever the review queue has room.

import { uniq } from "es-toolkit";
import { listProjects } from "../../config/projects/projects.ts";
import { groupBy } from "../../platform/collections.ts";
import { type CandidateDraft, propose } from "../../review/propose.ts";
import { findMatchingRejection, loadRejections } from "../../review/similarity/rejections.ts";
import { findSimilarItems } from "../../review/similarity/similar-items.ts";
import { TextComparer } from "../../review/similarity/text-comparer.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import type { Candidate } from "../../store/proposals/candidate.ts";
import { Proposals } from "../../store/proposals/proposals.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { WriteContext } from "../../transactions/write-context.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { BacklogStore, type FactGroup, noCandidate } from "./backlog-store.ts";
import { draftCandidate } from "./draft.ts";

/** How many of one user's imported candidates may be in the review queue at once. */
export const maxImportedCandidates = 20;

export const listImportedCandidates = (proposals: Proposals) =>
  proposals.listPending().filter(({ imported }) => imported);

/** Whether the backlog has facts, and the review queue has room for one. */
export function canProposeFromBacklog(store: MemoryStore): boolean {
  return (
    new BacklogStore(store).hasUnproposed() &&
    listImportedCandidates(new Proposals(store)).length < maxImportedCandidates
  );
}

/**
 * Adds facts to the backlog and tops up the review queue. Returns how many candidates it added. `alreadyAdded` is the
 * number of new facts that the caller has put in the backlog itself. The caller holds the `files` lock.
 */
export async function proposeFacts(
  writeContext: WriteContext,
  facts: readonly ExtractedFact[],
  alreadyAdded = 0,
): Promise<number> {
  const { store } = writeContext;
  const backlog = new BacklogStore(store);
  const hasNewFacts = alreadyAdded + backlog.add(facts) > 0;
  // New facts may displace candidates, so they are considered even if the queue is full.
  const hasWork = hasNewFacts ? backlog.hasUnproposed() : canProposeFromBacklog(store);
  if (!hasWork) return 0;

  const { drafts, redundantGroups, displacedIds } = await selectGroups(writeContext, backlog, hasNewFacts);
  withdrawCandidates(store, displacedIds);
  // After a crash before the outcomes are saved, the next run finds these groups to be duplicates of their candidates.
  const { candidates } = await propose(writeContext, [...drafts.values()]);
  const findCandidateId = ({ content, project }: CandidateDraft) =>
    candidates.find((candidate) => candidate.content === content && candidate.project === project)?.id;
  backlog.saveOutcomes([
    ...redundantGroups.map((group) => ({ ...group, outcome: noCandidate })),
    ...Array.from(drafts, ([group, draft]) => ({ ...group, outcome: findCandidateId(draft) ?? noCandidate })),
  ]);
  return candidates.length;
}

/** Removes facts from the backlog, with the pending candidates that quote them. The caller holds the `files` lock. */
export function dropFacts(store: MemoryStore, shouldDrop: (fact: ExtractedFact) => boolean): number {
  const droppedRows = new BacklogStore(store).remove(shouldDrop);
  const proposals = new Proposals(store);
  const candidateIds = droppedRows.flatMap(({ fact, outcome: id }) =>
    id && !proposals.isDecided(id) && proposals.readCandidate(id)?.source === fact.source ? id : [],
  );
  withdrawCandidates(store, uniq(candidateIds));
  return droppedRows.length;
}

function withdrawCandidates(store: MemoryStore, ids: readonly string[]): void {
  for (const id of ids) store.remove(new Proposals(store).candidateFileOf(id));
  new BacklogStore(store).returnToBacklog(ids);
}

/**
 * Chooses the fact groups for the places in the review queue. With `mayDisplace`, the candidates that this machine has
 * proposed compete for their places again. Otherwise the first import would keep every place.
 */
async function selectGroups({ store, readContext }: WriteContext, backlog: BacklogStore, mayDisplace: boolean) {
  const proposals = new Proposals(store);
  const filter = new RedundancyFilter(store, proposals, readContext);
  const pending: Candidate[] = [];
  for (const candidate of listImportedCandidates(proposals))
    if (!(await filter.isRejected(candidate))) pending.push(candidate);

  const groups = backlog.listGroups(mayDisplace ? pending.map(({ id }) => id) : []);
  // A competing candidate counts as displaced until its group wins a place.
  const displacedIds = new Set(groups.flatMap(({ outcome }) => outcome ?? []));
  const fixedCandidates = pending.filter(({ id }) => !displacedIds.has(id));
  const queue = new FairQueue(groups);
  for (const { project = "" } of fixedCandidates) queue.countPlace(project);

  const drafts = new Map<FactGroup, CandidateDraft>();
  const redundantGroups: FactGroup[] = [];
  // A sync may have brought another machine's candidates, and overfilled the queue. None is withdrawn just for that.
  let freePlaces = Math.max(maxImportedCandidates, pending.length) - fixedCandidates.length;
  while (freePlaces > 0) {
    const group = queue.takeNext();
    if (!group) break;
    if (group.outcome) {
      displacedIds.delete(group.outcome);
    } else {
      const draft = draftCandidate(backlog.listFacts(group.subject), group.project || undefined);
      if (!draft || (await filter.isRedundant(draft))) {
        redundantGroups.push(group);
        continue;
      }
      drafts.set(group, draft);
      filter.addProposed(draft);
    }
    queue.countPlace(group.project);
    freePlaces--;
  }
  return { drafts, redundantGroups, displacedIds: [...displacedIds] };
}

/** Recognises a draft that was proposed before, is already in Knowledge, or was rejected for good. */
class RedundancyFilter {
  readonly #comparer: TextComparer;
  readonly #rejections: ReturnType<typeof loadRejections>;
  readonly #proposed: CandidateDraft[];
  /** A merged project has several ids. This maps each of them to the main one. */
  readonly #mainProjectIds: Map<string, string | undefined>;

  constructor(
    store: MemoryStore,
    proposals: Proposals,
    private readonly readContext: ReadContext,
  ) {
    this.#comparer = new TextComparer(readContext);
    this.#rejections = loadRejections(proposals, readContext.scope);
    this.#proposed = proposals.candidateIds().flatMap((id) => proposals.readCandidate(id) ?? []);
    this.#mainProjectIds = new Map(
      listProjects(store.root).flatMap(({ id, records }) => records.map((record) => [record.id, id] as const)),
    );
  }

  addProposed(draft: CandidateDraft): void {
    this.#proposed.push(draft);
  }

  async isRejected(draft: CandidateDraft): Promise<boolean> {
    return Boolean(await findMatchingRejection(draft, this.#rejections, this.#comparer));
  }

  async isRedundant(draft: CandidateDraft): Promise<boolean> {
    if (this.#wasProposed(draft)) return true;
    const [closestItem] = await findSimilarItems(draft, this.readContext, this.#comparer, "words");
    return closestItem?.relation === "duplicate" || this.isRejected(draft);
  }

  #wasProposed(draft: CandidateDraft): boolean {
    const mainId = (project = "") => this.#mainProjectIds.get(project) ?? project;
    // A candidate with no project applies to the draft's project too.
    return this.#proposed.some(
      ({ content, project = draft.project }) =>
        mainId(project) === mainId(draft.project) &&
        this.#comparer.byWords(draft.content, content).relation === "duplicate",
    );
  }
}

/** A candidate that a person may have seen is displaced only by a clearly better one. */
const alreadyProposedBoost = 1.25;

const priorityOf = ({ weight, sources, outcome }: FactGroup) =>
  weight * (1 + Math.log2(sources)) * (outcome ? alreadyProposedBoost : 1);

/**
 * Hands out fact groups by priority, but shares the places among projects: each place that a project has counts against
 * it.
 */
class FairQueue {
  /** Each project's groups, with the highest priority last. */
  readonly #groupsByProject: Map<string, FactGroup[]>;
  readonly #placesByProject = new Map<string, number>();

  constructor(groups: readonly FactGroup[]) {
    // Reversing a descending sort makes the earlier of two equal groups come out first.
    const lowestFirst = groups.toSorted((a, b) => priorityOf(b) - priorityOf(a)).reverse();
    this.#groupsByProject = groupBy(lowestFirst, ({ project }) => project);
  }

  countPlace(project: string): void {
    this.#placesByProject.set(project, (this.#placesByProject.get(project) ?? 0) + 1);
  }

  takeNext(): FactGroup | undefined {
    let best: { groups: FactGroup[]; score: number } | undefined;
    for (const [project, groups] of this.#groupsByProject) {
      const group = groups.at(-1);
      const score = group ? priorityOf(group) / (1 + (this.#placesByProject.get(project) ?? 0)) : 0;
      if (score > (best?.score ?? 0)) best = { groups, score };
    }
    return best?.groups.pop();
  }
}
