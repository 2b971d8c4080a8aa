import { Proposals } from "../../store/proposals/proposals.ts";
import { isUnder } from "./find.ts";
import { type Site, surveyDocuments } from "./plan.ts";
import { Seen } from "./read-log.ts";
import { SummaryStore } from "./summary-store.ts";

export function statusOf(site: Site) {
  const { store } = site;
  const { project } = store.scope;
  const { seen, documents, stale, gone, skipped } = surveyDocuments(site);
  const shelf = new SummaryStore(store, project);
  const waiting = new Proposals(store)
    .listPending()
    .filter((one) => one.imported === "document" && project?.keys.includes(one.project ?? ""));
  return {
    found: documents.length,
    summaries: documents.filter(({ path }) => shelf.filesOf(path).length > 0).length,
    pending: stale.map(({ path }) => path),
    gone,
    last_import:
      [...seen.here.values()]
        .flatMap(({ at }) => at ?? [])
        .sort()
        .at(-1) ?? null,
    candidates: waiting.length,
    skipped,
  };
}

/** Returns how many it reset. Their paths are kept, so that a summary still goes when its document does. */
export function resetDocuments({ store, checkout }: Site, starts: readonly string[]): number {
  const { project } = store.scope;
  const seen = new Seen(store, project, checkout.folder);
  const reset = [...seen.here].filter(([path, { stamp }]) => stamp && starts.some((start) => isUnder(start, path)));
  for (const [path, { named }] of reset) seen.here.set(path, { named });
  if (project?.id && reset.length > 0) seen.save(project.id);
  return reset.length;
}
