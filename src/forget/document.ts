import { listProjects } from "../config/projects.ts";
import { historyPath } from "../importing/bootstrap/history.ts";
import { keyOfDocument, type Shelved } from "../importing/documents/shelf.ts";
import type { MemoryStore } from "../store/memory-store.ts";

type Sourced = { readonly source?: string; readonly project?: string };

/** Whether a finding or a candidate came from the document, or the git log, that a summary stands for. */
export function cameFrom(store: MemoryStore, { project, key }: Shelved): (one: Sourced) => boolean {
  const ids = listProjects(store.root).find(({ keys }) => keys.includes(project))?.keys ?? [project];
  return ({ source = "", project: own = "" }) =>
    ids.includes(own) &&
    keyOfDocument(source.startsWith("commit:") ? historyPath : source.replace(/^file:/, "")) === key;
}
