import { join } from "node:path";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { compareText } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import { type Monitor, startProgress } from "../../platform/progress.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import type { FileProblem } from "../../store/walk.ts";
import { readDocument } from "./document.ts";
import { type FoundDocument, findDocuments, isUnder } from "./find.ts";
import { type Claim, claimsOf } from "./findings.ts";
import { Forgotten } from "./forgotten.ts";
import { commitDatesIn } from "./git-log.ts";
import { Seen, type Sighting } from "./read-log.ts";
import { summaryOf } from "./summary.ts";
import { type Summary, SummaryStore } from "./summary-store.ts";

/** A project's folder, and the memory that it is read into. */
export interface Site {
  readonly store: MemoryStore;
  readonly settings: Settings;
  readonly checkout: Checkout;
  readonly monitor: Monitor;
}

export interface Selection {
  /** Files and folders in the project. With none, all of it. */
  readonly paths?: readonly string[];
  readonly since?: string;
  readonly max?: number;
}

export interface Reading extends Summary {
  readonly title: string;
  readonly claims: readonly Claim[];
  readonly replaces: boolean;
}

export interface Plan {
  readonly found: number;
  readonly readings: Reading[];
  /** Documents whose summaries go. */
  readonly removed: string[];
  /** New or changed, but left by `since` or `max`. */
  readonly remaining: number;
  readonly skipped: FileProblem[];
  /** As it will be afterwards; undefined if there is nothing to do. */
  readonly seen: Seen | undefined;
}

/** Compares stamps, and opens no document. */
export function surveyDocuments({ store, settings, checkout }: Site, paths: readonly string[] = []) {
  const seen = new Seen(store, store.scope.project, checkout.folder);
  const named = [...seen.here].flatMap(([path, { named }]) => (named ? path : []));
  const asked = paths.length > 0 ? paths : [""];
  const isAsked = (path: string) => asked.some((start) => isUnder(start, path));
  const { documents, skipped, unreadable } = findDocuments(settings, checkout, [...asked, ...named.filter(isAsked)]);
  const present = new Set(documents.map(({ path }) => path));
  const isGone = (path: string) => isAsked(path) && !present.has(path) && !unreadable.some((one) => isUnder(one, path));
  const stale = documents.filter(({ path, stamp }) => seen.here.get(path)?.stamp !== stamp);
  const problems = documents.flatMap(({ path, stamp }) => {
    const earlier = seen.here.get(path);
    return earlier?.problem && earlier.stamp === stamp ? { path, reason: earlier.problem } : [];
  });
  return { seen, documents, stale, gone: [...seen.here.keys()].filter(isGone), skipped: [...skipped, ...problems] };
}

/** Reads what is new, and writes nothing. */
export async function planImport(site: Site, { paths = [], since = "", max = 1000 }: Selection): Promise<Plan> {
  const { store, checkout, monitor } = site;
  const { seen, documents, stale, gone, skipped } = surveyDocuments(site, paths);
  const shelf = new SummaryStore(store, store.scope.project);
  const removed = gone.filter((path) => seen.elsewhere(path).length === 0);
  for (const path of gone) seen.here.delete(path);

  const committed = stale.length > 0 ? await commitDatesIn(checkout, monitor.signal) : undefined;
  const due = stale
    .map((found) => ({ ...found, modified: committed?.get(found.path) ?? found.modified }))
    .filter(({ modified }) => modified >= since)
    .sort(byImportance);
  const readings: Reading[] = [];
  const forgotten = new Forgotten(store);

  function read({ path, modified }: FoundDocument): Sighting {
    if (forgotten.hasDocument(path)) return {};
    const document = readDocument(join(checkout.folder, path), path, store.scope.allowedSecrets, forgotten);
    const { hash, title, date = modified, status } = document;
    const replaces = shelf.filesOf(path).length > 0;
    const wasDeleted = !replaces && seen.elsewhere(path).some((other) => other.hash === hash);
    if (seen.here.get(path)?.hash === hash || wasDeleted) return { hash };
    const body = summaryOf(document);
    if (body)
      readings.push({
        path,
        hash,
        date,
        status: status?.slice(0, 80),
        body,
        title,
        replaces,
        claims: claimsOf(document),
      });
    else if (replaces) removed.push(path);
    return { hash };
  }

  const advance =
    due.length > 0
      ? startProgress(monitor, { label: "Reading documents", unit: "files", total: due.length })
      : undefined;
  let opened = 0;
  for (const found of due) {
    if (readings.length >= max) break;
    monitor.signal?.throwIfAborted();
    const { path, stamp } = found;
    const named = paths.length > 0 || seen.here.get(path)?.named;
    try {
      seen.here.set(path, { ...read(found), stamp, named, at: new Date().toISOString() });
    } catch (error) {
      skipped.push({ path, reason: messageOf(error) });
      seen.here.set(path, { stamp, named, problem: messageOf(error) });
    }
    opened++;
    advance?.(1);
  }
  const remaining = stale.length - opened;
  return {
    found: documents.length,
    readings,
    removed,
    remaining,
    skipped,
    seen: opened + gone.length + shelf.copies().length > 0 ? seen : undefined,
  };
}

/** The nearest the top first, a README before its neighbours, and then the newest. */
function byImportance(a: FoundDocument, b: FoundDocument): number {
  const rank = ({ path }: FoundDocument) => 2 * path.split("/").length - Number(/(?:^|\/)readme\.\w+$/i.test(path));
  return rank(a) - rank(b) || compareText(b.modified, a.modified) || compareText(a.path, b.path);
}
