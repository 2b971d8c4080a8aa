import { Proposals } from "../../store/proposals/proposals.ts";
import type { WriteContext } from "../../transactions/write-context.ts";
import { dropFacts, listImportedCandidates } from "../backlog/backlog.ts";
import { applyPlan } from "../documents/apply.ts";
import type { Plan } from "../documents/plan.ts";
import { SummaryStore } from "../documents/summary-store.ts";
import type { Seeds } from "./seeds.ts";

/** Stores the Records and offers the batch. The caller holds the `files` lock, and has minted the project. */
export async function plantSeeds(writeContext: WriteContext, seeds: Seeds, plan: Plan) {
  const { store } = writeContext;
  const { project } = writeContext.readContext.scope;
  const isOurs = (one: { project?: string }) => project?.keys.includes(one.project ?? "") === true;
  const quotes = new Set(seeds.findings.map(({ quote }) => quote));
  const earlier = new Set(new Proposals(store).candidateIds());

  const history = seeds.history && (await new SummaryStore(store, project).put(seeds.history));
  dropFacts(store, (finding) => finding.origin === "bootstrap" && isOurs(finding) && !quotes.has(finding.quote));
  await applyPlan(
    writeContext,
    plan,
    seeds.findings.map((finding) => ({ ...finding, project: project?.id })),
  );

  // An import of the documents may have proposed some of it already.
  const batch = listImportedCandidates(new Proposals(store)).filter(
    (candidate) => isOurs(candidate) && quotes.has(candidate.content),
  );
  return { history, batch, added: batch.filter(({ id }) => !earlier.has(id)).length };
}
