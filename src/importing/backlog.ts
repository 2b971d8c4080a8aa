import { listProjects } from "../config/projects.ts";
import { unique } from "../platform/collections.ts";
import { Comparer } from "../review/likeness.ts";
import { type Draft, propose } from "../review/propose.ts";
import { resemblancesOf } from "../review/resemblance.ts";
import { refusalsIn, silencerOf } from "../review/silence.ts";
import type { Candidate } from "../store/candidate.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { draftOf } from "./backlog/draft.ts";
import { Seating } from "./backlog/seating.ts";
import { FindingStore, type Lot, passedOver } from "./backlog/store.ts";
import type { Finding } from "./finding.ts";

/** Of one user's imported candidates. The other findings are held back in this machine's state. */
export const maxWaiting = 20;

export const importedIn = (proposals: Proposals) => proposals.pending().filter(({ imported }) => imported);

/** Whether findings are held back although the queue has a place for one. */
export function hasRoomForBacklog(store: MemoryStore): boolean {
  return new FindingStore(store).holdsAnyBack() && importedIn(new Proposals(store)).length < maxWaiting;
}

/** Keeps the findings, and tops the review queue up. Returns how many candidates it added. The caller holds the `files` lock. */
export async function offerFindings(
  writeContext: WriteContext,
  findings: readonly Finding[],
  justKept = 0,
): Promise<number> {
  const backlog = new FindingStore(writeContext.store);
  const hasNews = justKept + backlog.keep(findings) > 0;
  if (!(hasNews ? backlog.holdsAnyBack() : hasRoomForBacklog(writeContext.store))) return 0;

  const { chosen, needless, displaced } = await choose(writeContext, backlog, hasNews);
  withdraw(writeContext.store, displaced);
  // A crash before the lots are settled leaves candidates that the next run finds them to repeat.
  const { candidates } = await propose(writeContext, [...chosen.values()]);
  const idOf = ({ content, project }: Draft) =>
    candidates.find((candidate) => candidate.content === content && candidate.project === project)?.id;
  backlog.settle([
    ...needless.map((lot) => ({ ...lot, outcome: passedOver })),
    ...Array.from(chosen, ([lot, draft]) => ({ ...lot, outcome: idOf(draft) ?? passedOver })),
  ]);
  return candidates.length;
}

/** Also takes out of the queue the candidates that quote them, for which the caller holds the `files` lock. */
export function dropFindings(store: MemoryStore, isDropped: (finding: Finding) => boolean): number {
  const dropped = new FindingStore(store).drop(isDropped);
  const proposals = new Proposals(store);
  const quoting = dropped.flatMap(({ finding, outcome }) =>
    outcome && !proposals.isDecided(outcome) && proposals.candidate(outcome)?.source === finding.source ? outcome : [],
  );
  withdraw(store, unique(quoting));
  return dropped.length;
}

function withdraw(store: MemoryStore, ids: readonly string[]): void {
  for (const id of ids) store.remove(new Proposals(store).fileOf(id));
  new FindingStore(store).holdBack(ids);
}

/** With `mayDisplace`, what this machine put in the queue competes again, or the first import would hold every place. */
async function choose({ store, readContext }: WriteContext, backlog: FindingStore, mayDisplace: boolean) {
  const proposals = new Proposals(store);
  const comparer = new Comparer(readContext);
  const refused = refusalsIn(proposals, readContext.scope);
  const waiting: Candidate[] = [];
  for (const candidate of importedIn(proposals))
    if (!(await silencerOf(candidate, refused, comparer))) waiting.push(candidate);

  const lots = backlog.lots(mayDisplace ? waiting.map(({ id }) => id) : []);
  const displaced = new Set(lots.flatMap(({ outcome }) => outcome ?? []));
  const turns = new Seating(lots);
  const staying = waiting.filter(({ id }) => !displaced.has(id));
  for (const { project = "" } of staying) turns.seat(project);

  const earlier: Draft[] = proposals.ids().flatMap((id) => proposals.candidate(id) ?? []);
  const projects = listProjects(store.root);
  const ids = new Map(projects.flatMap(({ id, records }) => records.map((record) => [record.id, id] as const)));
  const idOf = (project = "") => ids.get(project) ?? project; // a merged project has several
  const isNew = async (draft: Draft) =>
    !earlier.some(
      ({ content, project = draft.project }) =>
        idOf(project) === idOf(draft.project) && comparer.byWords(draft.content, content).relation === "duplicate",
    ) &&
    (await resemblancesOf(draft, readContext, comparer, "words"))[0]?.relation !== "duplicate" &&
    !(await silencerOf(draft, refused, comparer));

  const [chosen, needless] = [new Map<Lot, Draft>(), [] as Lot[]];
  // A sync may have brought another machine's candidates. None is withdrawn just for that.
  let places = Math.max(maxWaiting, waiting.length) - staying.length;
  while (places > 0) {
    const lot = turns.next();
    if (!lot) break;
    if (lot.outcome) displaced.delete(lot.outcome);
    else {
      const draft = draftOf(backlog.findingsOn(lot.subject), lot.project || undefined);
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
