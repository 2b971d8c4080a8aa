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
import type { WriteContext } from "../../transactions/write-context.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { BacklogStore, type FactGroup, passedOver } from "./backlog-store.ts";
import { draftCandidate } from "./draft.ts";

/** Of one user's imported candidates. The other findings are held back in this machine's state. */
export const maxImportedCandidates = 20;

export const listImportedCandidates = (proposals: Proposals) =>
  proposals.listPending().filter(({ imported }) => imported);

/** Whether findings are held back although the queue has a place for one. */
export function canProposeFromBacklog(store: MemoryStore): boolean {
  return (
    new BacklogStore(store).holdsAnyBack() &&
    listImportedCandidates(new Proposals(store)).length < maxImportedCandidates
  );
}

/** Keeps the findings, and tops the review queue up. Returns how many candidates it added. The caller holds the `files` lock. */
export async function proposeFacts(
  writeContext: WriteContext,
  findings: readonly ExtractedFact[],
  justKept = 0,
): Promise<number> {
  const backlog = new BacklogStore(writeContext.store);
  const hasNews = justKept + backlog.keep(findings) > 0;
  if (!(hasNews ? backlog.holdsAnyBack() : canProposeFromBacklog(writeContext.store))) return 0;

  const { chosen, needless, displaced } = await choose(writeContext, backlog, hasNews);
  withdraw(writeContext.store, displaced);
  // A crash before the lots are settled leaves candidates that the next run finds them to repeat.
  const { candidates } = await propose(writeContext, [...chosen.values()]);
  const idOf = ({ content, project }: CandidateDraft) =>
    candidates.find((candidate) => candidate.content === content && candidate.project === project)?.id;
  backlog.settle([
    ...needless.map((lot) => ({ ...lot, outcome: passedOver })),
    ...Array.from(chosen, ([lot, draft]) => ({ ...lot, outcome: idOf(draft) ?? passedOver })),
  ]);
  return candidates.length;
}

/** Also takes out of the queue the candidates that quote them, for which the caller holds the `files` lock. */
export function dropFacts(store: MemoryStore, isDropped: (finding: ExtractedFact) => boolean): number {
  const dropped = new BacklogStore(store).drop(isDropped);
  const proposals = new Proposals(store);
  const quoting = dropped.flatMap(({ finding, outcome }) =>
    outcome && !proposals.isDecided(outcome) && proposals.readCandidate(outcome)?.source === finding.source
      ? outcome
      : [],
  );
  withdraw(store, uniq(quoting));
  return dropped.length;
}

function withdraw(store: MemoryStore, ids: readonly string[]): void {
  for (const id of ids) store.remove(new Proposals(store).candidateFileOf(id));
  new BacklogStore(store).holdBack(ids);
}

/** With `mayDisplace`, what this machine put in the queue competes again, or the first import would hold every place. */
async function choose({ store, readContext }: WriteContext, backlog: BacklogStore, mayDisplace: boolean) {
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const refused = loadRejections(proposals, readContext.scope);
  const waiting: Candidate[] = [];
  for (const candidate of listImportedCandidates(proposals))
    if (!(await findMatchingRejection(candidate, refused, comparer))) waiting.push(candidate);

  const lots = backlog.lots(mayDisplace ? waiting.map(({ id }) => id) : []);
  const displaced = new Set(lots.flatMap(({ outcome }) => outcome ?? []));
  const turns = new FairQueue(lots);
  const staying = waiting.filter(({ id }) => !displaced.has(id));
  for (const { project = "" } of staying) turns.seat(project);

  const earlier: CandidateDraft[] = proposals.candidateIds().flatMap((id) => proposals.readCandidate(id) ?? []);
  const projects = listProjects(store.root);
  const ids = new Map(projects.flatMap(({ id, records }) => records.map((record) => [record.id, id] as const)));
  const idOf = (project = "") => ids.get(project) ?? project; // a merged project has several
  const isNew = async (draft: CandidateDraft) =>
    !earlier.some(
      ({ content, project = draft.project }) =>
        idOf(project) === idOf(draft.project) && comparer.byWords(draft.content, content).relation === "duplicate",
    ) &&
    (await findSimilarItems(draft, readContext, comparer, "words"))[0]?.relation !== "duplicate" &&
    !(await findMatchingRejection(draft, refused, comparer));

  const [chosen, needless] = [new Map<FactGroup, CandidateDraft>(), [] as FactGroup[]];
  // A sync may have brought another machine's candidates. None is withdrawn just for that.
  let places = Math.max(maxImportedCandidates, waiting.length) - staying.length;
  while (places > 0) {
    const lot = turns.next();
    if (!lot) break;
    if (lot.outcome) displaced.delete(lot.outcome);
    else {
      const draft = draftCandidate(backlog.findingsOn(lot.subject), lot.project || undefined);
      if (!draft || !(await isNew(draft))) {
        needless.push(lot);
        continue;
      }
      chosen.set(lot, draft);
      earlier.push(draft);
    }
    turns.seat(lot.project);
    places--;
  }
  return { chosen, needless, displaced: [...displaced] };
}

/** A candidate that a person may have seen gives way only to a clearly better one. */
const incumbency = 1.25;

const strengthOf = ({ weight, sources, outcome }: FactGroup) =>
  weight * (1 + Math.log2(sources)) * (outcome ? incumbency : 1);

/** Whose turn it is for a place in the queue: the strongest lot's, though each place that a project has counts against it. */
export class FairQueue {
  readonly #lines: Map<string, FactGroup[]>;
  readonly #places = new Map<string, number>();

  constructor(lots: readonly FactGroup[]) {
    const weakestFirst = lots.toSorted((a, b) => strengthOf(b) - strengthOf(a)).reverse();
    this.#lines = groupBy(weakestFirst, ({ project }) => project);
  }

  seat(project: string): void {
    this.#places.set(project, (this.#places.get(project) ?? 0) + 1);
  }

  next(): FactGroup | undefined {
    let best: { line: FactGroup[]; claim: number } | undefined;
    for (const [project, line] of this.#lines) {
      const lot = line.at(-1);
      const claim = lot ? strengthOf(lot) / (1 + (this.#places.get(project) ?? 0)) : 0;
      if (claim > (best?.claim ?? 0)) best = { line, claim };
    }
    return best?.line.pop();
  }
}
