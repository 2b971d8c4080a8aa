import { join } from "node:path";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { compareText } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import { type Monitor, startProgress } from "../../platform/progress.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import type { FileProblem } from "../../store/walk.ts";
import type { WeightedFact } from "../facts/fact.ts";
import { ForgottenContent, readDocument } from "./document.ts";
import { extractDocumentFacts } from "./extract-facts.ts";
import { type FoundDocument, findDocuments, isAtOrUnder, wholeProject } from "./find.ts";
import { readCommitDates } from "./git-log.ts";
import { DocumentReadLog } from "./read-log.ts";
import { summarizeDocument } from "./summary.ts";
import { type DocumentSummary, SummaryStore } from "./summary-store.ts";

/** A project's checkout, and the store that its documents are imported into. */
export interface DocumentContext {
  readonly store: MemoryStore;
  readonly settings: Settings;
  readonly checkout: Checkout;
  readonly monitor: Monitor;
}

interface DocumentFilter {
  /** Files and folders in the project. The default is the whole project. */
  readonly paths?: readonly string[];
  readonly since?: string;
  readonly max?: number;
}

interface DocumentToImport extends DocumentSummary {
  readonly title: string;
  readonly facts: readonly WeightedFact[];
  readonly replacesSummary: boolean;
}

export interface DocumentImportPlan {
  /** The number of documents in all. */
  readonly found: number;
  readonly imports: DocumentToImport[];
  /** The documents whose summaries are to be removed. */
  readonly removed: string[];
  /** The number of new or changed documents that `since` or `max` leaves for later. */
  readonly remaining: number;
  readonly skipped: FileProblem[];
  /** The log as it will be after the import. It is undefined if there is nothing to do. */
  readonly readLog: DocumentReadLog | undefined;
}

const maxStatusLength = 80;

/** Compares the documents' stamps with the read log. It opens no document. */
export function findDocumentChanges({ store, settings, checkout }: DocumentContext, paths: readonly string[] = []) {
  const readLog = new DocumentReadLog(store, store.scope.project, checkout.folder);
  const roots = paths.length > 0 ? paths : [wholeProject];
  const isRequested = (path: string) => roots.some((root) => isAtOrUnder(root, path));
  const namedBefore = [...readLog.entries].flatMap(([path, { named }]) => (named && isRequested(path) ? path : []));
  const { documents, skipped, unreadable } = findDocuments(settings, checkout, [...roots, ...namedBefore]);

  const presentPaths = new Set(documents.map(({ path }) => path));
  const isGone = (path: string) =>
    isRequested(path) && !presentPaths.has(path) && !unreadable.some((folder) => isAtOrUnder(folder, path));
  const stale = documents.filter(({ path, stamp }) => readLog.entries.get(path)?.stamp !== stamp);
  const gone = [...readLog.entries.keys()].filter(isGone);
  const knownProblems = documents.flatMap(({ path, stamp }) => {
    const entry = readLog.entries.get(path);
    return entry?.problem && entry.stamp === stamp ? { path, reason: entry.problem } : [];
  });
  return { readLog, documents, stale, gone, skipped: [...skipped, ...knownProblems] };
}

/** Reads and summarises the new and changed documents. It writes nothing. */
export async function planDocumentImport(
  context: DocumentContext,
  { paths = [], since = "", max = 1000 }: DocumentFilter = {},
): Promise<DocumentImportPlan> {
  const { store, checkout, monitor } = context;
  const { readLog, documents, stale, gone, skipped } = findDocumentChanges(context, paths);
  const summaries = new SummaryStore(store, store.scope.project);
  // A summary stays while another checkout, such as a worktree, still has the document.
  const removed = gone.filter((path) => readLog.entriesElsewhere(path).length === 0);
  for (const path of gone) readLog.entries.delete(path);

  const queue = await orderForReading(stale, since, context);
  const imports: DocumentToImport[] = [];
  const forgotten = new ForgottenContent(store);

  /** Returns the hash of the document's content, unless the document was forgotten. */
  function planDocument({ path, modified }: FoundDocument): string | undefined {
    if (forgotten.hasDocument(path)) return undefined;
    const document = readDocument(join(checkout.folder, path), path, store.scope.allowedSecrets, forgotten);
    const { hash, title, date = modified } = document;
    const replacesSummary = summaries.has(path);
    const wasSummaryDeleted = !replacesSummary && readLog.entriesElsewhere(path).some((entry) => entry.hash === hash);
    if (readLog.entries.get(path)?.hash === hash || wasSummaryDeleted) return hash;

    const body = summarizeDocument(document);
    const status = document.status?.slice(0, maxStatusLength);
    if (body)
      imports.push({ path, hash, date, status, body, title, replacesSummary, facts: extractDocumentFacts(document) });
    else if (replacesSummary) removed.push(path);
    return hash;
  }

  const progress = { label: "Reading documents", unit: "files", total: queue.length } as const;
  const advance = queue.length > 0 ? startProgress(monitor, progress) : undefined;
  let readCount = 0;
  for (const found of queue) {
    if (imports.length >= max) break;
    monitor.signal?.throwIfAborted();
    const { path, stamp } = found;
    const named = paths.length > 0 || readLog.entries.get(path)?.named;
    try {
      const hash = planDocument(found);
      readLog.entries.set(path, { hash, stamp, named, at: new Date().toISOString() });
    } catch (error) {
      skipped.push({ path, reason: messageOf(error) });
      readLog.entries.set(path, { stamp, named, problem: messageOf(error) });
    }
    readCount++;
    advance?.(1);
  }

  const hasWork = readCount + gone.length + summaries.listDuplicates().length > 0;
  const remaining = stale.length - readCount;
  return { found: documents.length, imports, removed, remaining, skipped, readLog: hasWork ? readLog : undefined };
}

/** Dates the documents by their last commit where possible, drops those older than `since`, and sorts the rest. */
async function orderForReading(
  documents: readonly FoundDocument[],
  since: string,
  { checkout, monitor }: DocumentContext,
): Promise<FoundDocument[]> {
  if (documents.length === 0) return [];
  const commitDates = await readCommitDates(checkout, monitor.signal);
  return documents
    .map((document) => ({ ...document, modified: commitDates.get(document.path) ?? document.modified }))
    .filter(({ modified }) => modified >= since)
    .sort(compareByImportance);
}

/** Shallow paths come first, then a README before its neighbours, and then the newest. */
function compareByImportance(a: FoundDocument, b: FoundDocument): number {
  const rank = ({ path }: FoundDocument) => 2 * path.split("/").length - Number(/(?:^|\/)readme\.\w+$/i.test(path));
  return rank(a) - rank(b) || compareText(b.modified, a.modified) || compareText(a.path, b.path);
}
