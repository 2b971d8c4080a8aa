// The `ams docs` commands. An import stores a summary of each of a project's Markdown files, and proposes what they
// decide.

import { existsSync } from "node:fs";
import { relative, sep } from "node:path";
import { chunk as toBatches } from "es-toolkit";
import type { Project } from "../../config/projects/projects.ts";
import { storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { absolutePath, realPath } from "../../platform/fs/paths.ts";
import { parseInstant } from "../../search/filters.ts";
import { Proposals } from "../../store/proposals/proposals.ts";
import { type WriteContext, withWriteContext } from "../../transactions/write-context.ts";
import { canProposeFromBacklog, dropFacts, proposeFacts } from "../backlog/backlog.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { fileSourceId } from "./extract-facts.ts";
import { isAtOrUnder, wholeProject } from "./find.ts";
import { type DocumentContext, type DocumentImportPlan, findDocumentChanges, planDocumentImport } from "./plan.ts";
import { DocumentReadLog } from "./read-log.ts";
import { SummaryStore } from "./summary-store.ts";

/** Plans the import, stores the summaries, proposes the facts and commits. */
export async function importDocuments(
  context: Context,
  request: { paths: readonly string[]; since?: string; max: number; isDryRun: boolean },
) {
  const documentContext = openDocumentContext(context);
  const paths = request.paths.map((path) => resolveProjectPath(path, documentContext));
  const since = request.since && parseInstant("since", request.since);
  const plan = await planDocumentImport(documentContext, { paths, max: request.max, since });
  requirePathsExist(paths, plan, documentContext);

  const report = { ...describePlan(plan), dry_run: request.isDryRun, candidates: 0 };
  if (request.isDryRun || !(plan.readLog || canProposeFromBacklog(documentContext.store))) return report;
  return withWriteContext(context, { inProject: true }, async (writeContext) => ({
    result: { ...report, candidates: await applyDocumentPlan(writeContext, plan) },
    message: `Import the documents of ${writeContext.readContext.scope.project?.name}`,
  }));
}

/** Writes nothing, and does not even create the repository. */
export function openDocumentContext({ scope, settings, monitor }: Context): DocumentContext {
  const { checkout } = settings;
  if (!checkout || !scope.project)
    throw new AmsError("UNKNOWN_PROJECT", "This folder is in no project.", "Run it in one, or run `ams project init`.");
  return { store: storeOf({ scope, settings }), settings, checkout, monitor };
}

/** Makes a typed path relative to the project. It may be relative to the working folder, or else to the project's. */
function resolveProjectPath(typedPath: string, { settings, checkout }: DocumentContext): string {
  const candidates = [settings.workingFolder, checkout.folder].map((base) =>
    absolutePath(typedPath, base && realPath(base)),
  );
  const fullPath = candidates.find(existsSync) ?? candidates[0] ?? "";
  const relativePaths = [fullPath, realPath(fullPath)].map((path) => relative(checkout.folder, path));
  const inside = relativePaths.find((path) => path.split(sep)[0] !== ".." && absolutePath(path, sep) !== path);
  if (inside !== undefined) return inside.replaceAll(sep, "/");
  throw new AmsError(
    "INVALID_INPUT",
    `path: ${typedPath} is outside the project.`,
    `Name something in ${checkout.folder}.`,
  );
}

/** A path that is gone is accepted if the import removes a summary under it. */
function requirePathsExist(
  paths: readonly string[],
  { removed }: DocumentImportPlan,
  { checkout }: DocumentContext,
): void {
  const isKnown = (path: string) =>
    existsSync(absolutePath(`./${path}`, checkout.folder)) ||
    removed.some((removedPath) => isAtOrUnder(path, removedPath));
  const missing = paths.find((path) => !isKnown(path));
  if (missing) throw new AmsError("NOT_FOUND", `The project has no ${missing}.`, "Name a Markdown file or a folder.");
}

export function describePlan({ found, imports, removed, remaining, skipped }: DocumentImportPlan) {
  const imported = imports.map(({ path, title, date, replacesSummary }) => ({
    path,
    title,
    date,
    replaced: replacesSummary,
  }));
  return { found, imported, removed, remaining, skipped };
}

const summariesAtOnce = 32;

/**
 * Returns how many candidates it added, counting those from `otherFacts`. The read log is saved last, so a run that is
 * cut short is simply repeated. The caller holds the `files` lock, and has registered the project.
 */
export async function applyDocumentPlan(
  writeContext: WriteContext,
  { imports, removed, readLog }: DocumentImportPlan,
  otherFacts: readonly ExtractedFact[] = [],
): Promise<number> {
  const { store } = writeContext;
  const { project } = writeContext.readContext.scope;

  const summaries = new SummaryStore(store, project);
  for (const file of summaries.listDuplicates()) store.remove(file);
  for (const batch of toBatches(imports, summariesAtOnce))
    await Promise.all(batch.map((summary) => summaries.put(summary)));
  for (const path of removed) summaries.remove(path);

  const quotesByPath = new Map(imports.map(({ path, facts }) => [path, facts.map(({ quote }) => quote)]));
  const isOutdated = ({ origin, path, quote }: ExtractedFact) =>
    removed.includes(path) || (origin === "document" && quotesByPath.get(path)?.includes(quote) === false);
  if (imports.length + removed.length > 0)
    dropFacts(store, (fact) => belongsToProject(fact, project) && isOutdated(fact));

  const documentFacts = imports.flatMap(({ path, date, facts }) =>
    facts.map(
      (fact): ExtractedFact => ({
        ...fact,
        source: fileSourceId(path),
        path,
        at: date,
        project: project?.id,
        origin: "document",
      }),
    ),
  );
  const addedCount = await proposeFacts(writeContext, [...otherFacts, ...documentFacts]);
  if (project?.id) readLog?.save(project.id);
  return addedCount;
}

export function belongsToProject(factOrCandidate: { project?: string }, project: Project | undefined): boolean {
  return project?.keys.includes(factOrCandidate.project ?? "") === true;
}

export function readDocumentStatus(context: Context) {
  const documentContext = openDocumentContext(context);
  const { store } = documentContext;
  const { project } = store.scope;
  const { readLog, documents, stale, gone, skipped } = findDocumentChanges(documentContext);
  const summaries = new SummaryStore(store, project);
  const readTimes = [...readLog.entries.values()].flatMap(({ at }) => at ?? []);
  const candidates = new Proposals(store)
    .listPending()
    .filter((candidate) => candidate.imported === "document" && belongsToProject(candidate, project));
  return {
    found: documents.length,
    summaries: documents.filter(({ path }) => summaries.has(path)).length,
    pending: stale.map(({ path }) => path),
    gone,
    last_import: readTimes.sort().at(-1) ?? null,
    candidates: candidates.length,
    skipped,
  };
}

/**
 * Has the next import read documents again, and returns how many. Their paths stay in the log, so that a summary is
 * still removed with its document.
 */
export function resetDocuments(context: Context, typedPaths: readonly string[] | undefined): Promise<number> {
  const documentContext = openDocumentContext(context);
  const { store, checkout } = documentContext;
  const { project } = store.scope;
  const roots = typedPaths?.map((path) => resolveProjectPath(path, documentContext)) ?? [wholeProject];
  return store.withLock("files", async () => {
    const readLog = new DocumentReadLog(store, project, checkout.folder);
    const entries = [...readLog.entries].filter(
      ([path, { stamp }]) => stamp && roots.some((root) => isAtOrUnder(root, path)),
    );
    for (const [path, { named }] of entries) readLog.entries.set(path, { named });
    if (project?.id && entries.length > 0) readLog.save(project.id);
    return entries.length;
  });
}
