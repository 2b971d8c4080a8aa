// `ams bootstrap` starts a project's memory from what the project has already written down: its README, documents,
// agents' rule files and git log. The facts that it finds there are called seeds.

import { join } from "node:path";
import type { Context } from "../../operations/operation.ts";
import { compareText, groupBy } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import type { CandidateDraft } from "../../review/propose.ts";
import { Proposals } from "../../store/proposals/proposals.ts";
import type { FileProblem } from "../../store/walk.ts";
import { extractGist } from "../../text/analysis/rewording.ts";
import { type WriteContext, withWriteContext } from "../../transactions/write-context.ts";
import { dropFacts, listImportedCandidates, maxImportedCandidates } from "../backlog/backlog.ts";
import { draftCandidate } from "../backlog/draft.ts";
import { SubjectIndex } from "../backlog/subject-index.ts";
import { screenText } from "../chats/screen-turns.ts";
import { ForgottenContent, type ProjectDocument, readDocument } from "../documents/document.ts";
import { extractDocumentFacts, fileSourceId } from "../documents/extract-facts.ts";
import { createIgnorePathsFilter, findDocuments, wholeProject } from "../documents/find.ts";
import { type LoggedCommit, readCommits } from "../documents/git-log.ts";
import { applyDocumentPlan, belongsToProject, describePlan, openDocumentContext } from "../documents/import.ts";
import { type DocumentContext, type DocumentImportPlan, planDocumentImport } from "../documents/plan.ts";
import { type DocumentSummary, SummaryStore } from "../documents/summary-store.ts";
import type { ExtractedFact, WeightedFact } from "../facts/fact.ts";
import { type AgentFile, extractAgentFileFacts, findAgentFiles } from "./agent-files.ts";
import { extractCommitConvention, extractCommitLessons, gitLogPath, summarizeGitLog } from "./git-history.ts";
import { extractBuildCommands, extractOverview } from "./readme.ts";

/** Imports the documents and the git log as Records, and proposes the best seeds as one batch. */
export async function bootstrapProject(context: Context, isDryRun: boolean) {
  const documentContext = openDocumentContext(context);
  const plan = await planDocumentImport(documentContext);
  const sources = await readSeedSources(documentContext);
  const seeds = selectBestSeeds(extractSeeds(sources, context.scope.project?.name ?? "the project"));

  const problemsByPath = new Map([...plan.skipped, ...sources.skipped].map((problem) => [problem.path, problem]));
  const report = {
    dry_run: isDryRun,
    documents: { ...describePlan(plan), skipped: [...problemsByPath.values()] },
    agent_files: sources.agentFiles.flatMap(({ document }) => (document.blocks.length > 0 ? document.path : [])),
    commits: sources.commits.length,
  };
  if (isDryRun) {
    const drafts = seeds.flatMap((seed) => draftCandidate([seed], undefined) ?? []);
    return { ...report, batch: drafts.map(toBatchEntry), added: 0, history: null };
  }
  return withWriteContext(context, { inProject: true }, async (writeContext) => ({
    result: { ...report, ...(await applySeeds(writeContext, seeds, plan, summarizeGitLog(sources.commits))) },
    message: `Seed ${writeContext.readContext.scope.project?.name}`,
  }));
}

interface SeedSources {
  /** Shallow paths come first. */
  readonly documents: readonly ProjectDocument[];
  readonly agentFiles: readonly { agentFile: AgentFile; document: ProjectDocument }[];
  readonly commits: readonly LoggedCommit[];
  readonly skipped: readonly FileProblem[];
}

const maxDocuments = 1000;
const maxCommits = 1000;
const maxCommitBodyLength = 20_000;

async function readSeedSources(context: DocumentContext): Promise<SeedSources> {
  const { store, settings, checkout } = context;
  const skipped: FileProblem[] = [];
  const forgotten = new ForgottenContent(store);

  function tryRead(file: string, path: string): ProjectDocument | undefined {
    if (forgotten.hasDocument(path)) return undefined;
    try {
      return readDocument(file, path, store.scope.allowedSecrets, forgotten);
    } catch (error) {
      skipped.push({ path, reason: messageOf(error) });
      return undefined;
    }
  }

  const paths = findDocuments(settings, checkout, [wholeProject]).documents.map(({ path }) => path);
  paths.sort((a, b) => a.split("/").length - b.split("/").length || compareText(b, a));
  const documents = paths.slice(0, maxDocuments).flatMap((path) => tryRead(join(checkout.folder, path), path) ?? []);
  const agentFiles = findAgentFiles(settings, checkout, paths).flatMap((agentFile) => {
    const document = tryRead(agentFile.file, agentFile.path);
    return document ? { agentFile, document } : [];
  });
  return { documents, agentFiles, commits: await readScreenedCommits(context, forgotten), skipped };
}

/** Leaves out the commits that touch an ignored file or contain a forgotten phrase. */
async function readScreenedCommits(
  { store, settings, checkout, monitor }: DocumentContext,
  forgotten: ForgottenContent,
): Promise<LoggedCommit[]> {
  if (forgotten.hasDocument(gitLogPath)) return [];
  const isIgnored = createIgnorePathsFilter(settings, checkout);
  const redact = (text: string) => screenText(text, store.scope.allowedSecrets).text;
  const commits = await readCommits(checkout, maxCommits, monitor.signal);
  return commits
    .filter(({ paths }) => !paths.some(isIgnored))
    .map((commit) => ({
      ...commit,
      subject: redact(commit.subject),
      body: redact(commit.body.slice(0, maxCommitBodyLength)),
    }))
    .filter(({ subject, body }) => !forgotten.isIn(`${subject} ${body}`));
}

/** The seeds of one `group` compete with each other for places in the batch. */
type Seed = WeightedFact & Pick<ExtractedFact, "source" | "path"> & { readonly group: string };

function extractSeeds({ documents, agentFiles, commits }: SeedSources, projectName: string): Seed[] {
  const toSeeds = ({ path }: ProjectDocument, group: string, facts: readonly WeightedFact[]) =>
    facts.map((fact): Seed => ({ ...fact, source: fileSourceId(path), path, group }));
  const findByPath = (pattern: RegExp) => documents.filter(({ path }) => pattern.test(path));
  const readmes = [
    ...findByPath(/^readme\.\w+$/i),
    ...findByPath(/^(?:(?:docs|\.github)\/readme|readme[._-][\w-]+)\.\w+$/i),
  ];
  const guides = [
    ...readmes.slice(0, 1),
    ...findByPath(/^(?:docs\/|\.github\/)?(?:contributing|development|hacking)\.\w+$/i),
    ...agentFiles.flatMap(({ agentFile, document }) => (agentFile.isNested ? [] : document)),
  ];

  const overviews = readmes.flatMap((readme) => toSeeds(readme, "overview", extractOverview(readme, projectName)));
  const commands = guides.flatMap((guide) => toSeeds(guide, "commands", extractBuildCommands(guide)));
  const conventions = extractCommitConvention(commits).map((fact) => ({
    ...fact,
    source: gitLogPath,
    path: gitLogPath,
    group: "commits",
  }));
  const agentRules = agentFiles.flatMap(({ agentFile, document }) =>
    toSeeds(document, agentFile.isMemory ? "memories" : "rules", extractAgentFileFacts(document, agentFile)),
  );
  const documentFacts = documents.flatMap((document) =>
    extractDocumentFacts(document).flatMap((fact) => toSeeds(document, `documents' ${fact.kind}`, [fact])),
  );
  const lessons = commits.flatMap((commit) => {
    const location = { source: `commit:${commit.id}`, path: `commit ${commit.id.slice(0, 8)}` };
    return extractCommitLessons(commit).map((fact) => ({ ...fact, ...location, group: "lessons" }));
  });
  return [
    ...overviews.slice(0, 1),
    ...commands.slice(0, 1),
    ...conventions,
    ...agentRules,
    ...documentFacts,
    ...lessons,
  ];
}

/** Each seed counts for less than the one before it in its group, so that no single file fills the batch. */
const groupDecay = 0.95;
/** A person asked for the seeds, so they go before what one chat said. */
const bootstrapBoost = 4;

/** Drops rewordings, and returns as many of the heaviest seeds as the review queue can hold. */
function selectBestSeeds(seeds: readonly Seed[]): ExtractedFact[] {
  const heaviestFirst = (a: Seed, b: Seed) => b.weight - a.weight;
  const subjects = new SubjectIndex();
  const distinctSeeds = seeds.toSorted(heaviestFirst).filter(({ quote }) => {
    const gist = extractGist(quote);
    if (quote.includes("[REDACTED]") || subjects.find(gist)) return false;
    subjects.add(quote, gist);
    return true;
  });
  return [...groupBy(distinctSeeds, ({ group }) => group).values()]
    .flatMap((group) => group.map((seed, position) => ({ ...seed, weight: seed.weight * groupDecay ** position })))
    .sort(heaviestFirst)
    .slice(0, maxImportedCandidates)
    .map(({ group, weight, ...fact }) => ({ ...fact, weight: weight * bootstrapBoost, origin: "bootstrap" }));
}

/** Stores the Records and proposes the seeds. The caller holds the `files` lock, and has registered the project. */
async function applySeeds(
  writeContext: WriteContext,
  seeds: readonly ExtractedFact[],
  plan: DocumentImportPlan,
  gitLogSummary: DocumentSummary | undefined,
) {
  const { store } = writeContext;
  const { project } = writeContext.readContext.scope;
  const quotes = new Set(seeds.map(({ quote }) => quote));
  const earlierIds = new Set(new Proposals(store).candidateIds());

  const history = gitLogSummary ? await new SummaryStore(store, project).put(gitLogSummary) : null;
  dropFacts(store, (fact) => fact.origin === "bootstrap" && belongsToProject(fact, project) && !quotes.has(fact.quote));
  const projectSeeds = seeds.map((seed) => ({ ...seed, project: project?.id }));
  await applyDocumentPlan(writeContext, plan, projectSeeds);

  // The batch is read back from the queue, because an import of the documents may have proposed some of it already.
  const batch = listImportedCandidates(new Proposals(store)).filter(
    (candidate) => belongsToProject(candidate, project) && quotes.has(candidate.content),
  );
  return { batch: batch.map(toBatchEntry), added: batch.filter(({ id }) => !earlierIds.has(id)).length, history };
}

function toBatchEntry({ id, title, content, target_path, reason }: CandidateDraft & { id?: string }) {
  return { id, title, content, target_path, reason };
}
