import { chunk as toBatches } from "es-toolkit";
import type { WriteContext } from "../../transactions/write-context.ts";
import { dropFacts, proposeFacts } from "../backlog/backlog.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { sourceOfFile } from "./findings.ts";
import type { Plan } from "./plan.ts";
import { SummaryStore } from "./summary-store.ts";

/**
 * Returns how many candidates it added, with those of `others`. What was read is noted last, so a run that is
 * cut short is only repeated. The caller holds the `files` lock, and has minted the project.
 */
export async function applyPlan(
  writeContext: WriteContext,
  { readings, removed, seen }: Plan,
  others: readonly ExtractedFact[] = [],
): Promise<number> {
  const { project } = writeContext.readContext.scope;
  const shelf = new SummaryStore(writeContext.store, project);
  for (const copy of shelf.copies()) writeContext.store.remove(copy);
  for (const batch of toBatches(readings, 32)) await Promise.all(batch.map((reading) => shelf.put(reading)));
  for (const path of removed) shelf.remove(path);

  const findings = readings.flatMap(({ path, date, claims }) =>
    claims.map(
      (claim): ExtractedFact => ({
        ...claim,
        source: sourceOfFile(path),
        path,
        at: date,
        project: project?.id,
        origin: "document",
      }),
    ),
  );
  const quotes = new Map(readings.map(({ path, claims }) => [path, claims.map(({ quote }) => quote)]));
  const isOutdated = ({ origin, path, quote }: ExtractedFact) =>
    removed.includes(path) || (origin === "document" && quotes.get(path)?.includes(quote) === false);
  if (readings.length + removed.length > 0)
    dropFacts(
      writeContext.store,
      (finding) => project?.keys.includes(finding.project ?? "") === true && isOutdated(finding),
    );
  const added = await proposeFacts(writeContext, [...others, ...findings]);
  if (project?.id) seen?.save(project.id);
  return added;
}
