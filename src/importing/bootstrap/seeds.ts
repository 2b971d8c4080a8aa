import { join } from "node:path";
import { compareText, groupBy } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import type { FileProblem } from "../../store/walk.ts";
import { extractGist } from "../../text/analysis/rewording.ts";
import { maxImportedCandidates } from "../backlog/backlog.ts";
import { SubjectIndex } from "../backlog/subject-index.ts";
import { screenText } from "../chats/screen-turns.ts";
import { type ProjectDocument, readDocument } from "../documents/document.ts";
import { findDocuments } from "../documents/find.ts";
import { type Claim, claimsOf, sourceOfFile } from "../documents/findings.ts";
import { Forgotten } from "../documents/forgotten.ts";
import { readCommits } from "../documents/git-log.ts";
import { ignorePathsOf } from "../documents/ignored.ts";
import type { Site } from "../documents/plan.ts";
import type { Summary } from "../documents/summary-store.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { claimsOfAgentFile, findAgentFiles } from "./agent-files.ts";
import { conventionOf, gitLogPath, lessonsOf, recordOf } from "./git-history.ts";
import { commandsOf, overviewOf } from "./readme.ts";

type Seed = Claim & Pick<ExtractedFact, "source" | "path"> & { readonly group: string };

export interface Seeds {
  /** The best first, and no more than may wait at once. */
  readonly findings: ExtractedFact[];
  readonly history: Summary | undefined;
  readonly commits: number;
  readonly agentFiles: string[];
  readonly skipped: FileProblem[];
}

const [maxCommits, maxDocuments] = [1000, 1000];
/** Each seed counts for less than the last of its group, so that no one file is the whole batch. */
const fading = 0.95;
/** A person asked for these, so they go before what one chat said. */
const precedence = 4;

/** What a project has already written down about itself. Nothing is written. */
export async function gatherSeeds({ store, settings, checkout, monitor }: Site): Promise<Seeds> {
  const { allowedSecrets, project } = store.scope;
  const skipped: FileProblem[] = [];
  const forgotten = new Forgotten(store);
  const read = (file: string, path: string) => {
    if (forgotten.hasDocument(path)) return [];
    try {
      return [readDocument(file, path, allowedSecrets, forgotten)];
    } catch (error) {
      skipped.push({ path, reason: messageOf(error) });
      return [];
    }
  };
  const from = ({ path }: ProjectDocument, group: string, claims: readonly Claim[]) =>
    claims.map((claim): Seed => ({ ...claim, source: sourceOfFile(path), path, group }));

  const paths = findDocuments(settings, checkout, [""])
    .documents.map(({ path }) => path)
    .sort((a, b) => a.split("/").length - b.split("/").length || compareText(b, a));
  const documents = paths.slice(0, maxDocuments).flatMap((path) => read(join(checkout.folder, path), path));
  const agentFiles = findAgentFiles(settings, checkout, paths).flatMap((found) =>
    read(found.file, found.path).map((document) => ({ found, document })),
  );
  const named = (name: RegExp) => documents.filter(({ path }) => name.test(path));
  const readmes = [...named(/^readme\.\w+$/i), ...named(/^(?:(?:docs|\.github)\/readme|readme[._-][\w-]+)\.\w+$/i)];
  const guides = [
    ...readmes.slice(0, 1),
    ...named(/^(?:docs\/|\.github\/)?(?:contributing|development|hacking)\.\w+$/i),
    ...agentFiles.flatMap(({ found, document }) => (found.isNested ? [] : document)),
  ];

  const isPrivate = ignorePathsOf(settings, checkout);
  const commits = (forgotten.hasDocument(gitLogPath) ? [] : await readCommits(checkout, maxCommits, monitor.signal))
    .filter(({ paths }) => !paths.some(isPrivate))
    .map((commit) => {
      const screened = (text: string) => screenText(text, allowedSecrets).text;
      return { ...commit, subject: screened(commit.subject), body: screened(commit.body.slice(0, 20_000)) };
    })
    .filter(({ subject, body }) => !forgotten.isIn(`${subject} ${body}`));

  const seeds: Seed[] = [
    ...readmes
      .flatMap((readme) => from(readme, "overview", overviewOf(readme, project?.name ?? "the project")))
      .slice(0, 1),
    ...guides.flatMap((guide) => from(guide, "commands", commandsOf(guide))).slice(0, 1),
    ...conventionOf(commits).map((claim) => ({ ...claim, source: gitLogPath, path: gitLogPath, group: "commits" })),
    ...agentFiles.flatMap(({ found, document }) =>
      from(document, found.isMemory ? "memories" : "rules", claimsOfAgentFile(document, found)),
    ),
    ...documents.flatMap((document) =>
      claimsOf(document).flatMap((claim) => from(document, `documents' ${claim.kind}`, [claim])),
    ),
    ...commits.flatMap((commit) =>
      lessonsOf(commit).map((claim) => ({
        ...claim,
        source: `commit:${commit.id}`,
        path: `commit ${commit.id.slice(0, 8)}`,
        group: "lessons",
      })),
    ),
  ];
  return {
    findings: bestOf(seeds).map(({ group, weight, ...seed }) => ({
      ...seed,
      weight: weight * precedence,
      origin: "bootstrap",
    })),
    history: recordOf(commits),
    commits: commits.length,
    agentFiles: agentFiles.flatMap(({ document }) => (document.passages.length > 0 ? document.path : [])),
    skipped,
  };
}

function bestOf(seeds: readonly Seed[]): Seed[] {
  const heaviestFirst = (a: Seed, b: Seed) => b.weight - a.weight;
  const subjects = new SubjectIndex();
  const distinct = seeds.toSorted(heaviestFirst).filter(({ quote }) => {
    const gist = extractGist(quote);
    if (quote.includes("[REDACTED]") || subjects.find(gist)) return false;
    subjects.add(quote, gist);
    return true;
  });
  return [...groupBy(distinct, ({ group }) => group).values()]
    .flatMap((group) => group.map((seed, position) => ({ ...seed, weight: seed.weight * fading ** position })))
    .sort(heaviestFirst)
    .slice(0, maxImportedCandidates);
}
