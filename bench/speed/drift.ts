import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, checkoutAt } from "../../src/config/projects/checkout.ts";
import { hashOfContent } from "../../src/drift/file-hash.ts";
import { createContext } from "../../src/operations/context.ts";
import { realPath } from "../../src/platform/fs/paths.ts";
import { searchMemory } from "../../src/search/pipeline.ts";
import { setFrontMatterFields } from "../../src/text/markdown/edit.ts";
import { toCitedEntry } from "../../src/text/notes/citations.ts";
import { ensureProject } from "../../src/transactions/write-context.ts";
import { Corpus } from "../generators/corpus.ts";
import { Random } from "../generators/random.ts";
import { latencyPercentiles, type Measurement, prefixFigures } from "../support/measurement.ts";
import { commitEverything, passageText, readPassages, type SpeedContext, withDatabase } from "./setup.ts";
import { amsBinary, timeCall, timeNode } from "./timing.ts";

const sourceFiles = 1000;
const citationsPerNote = 3;
const sourcePath = (file: number) => `src/${file % 20}/module-${file}.ts`;
const sourceText = (file: number) => `export const value${file} = "${"x".repeat(60)}";\n`.repeat(100);

/** Writes and indexes notes that cite a project's files, and then changes or deletes some of those files. */
async function createDriftedProject(context: SpeedContext, corpus: Corpus) {
  const { workspace, sizes } = context;
  const folder = join(realPath(workspace.home), "project");
  const files = Array.from({ length: sourceFiles }, (_, file) => file);
  workspace.write(
    files.map((file) => [sourcePath(file), sourceText(file)]),
    folder,
  );
  await commitEverything(folder);
  const settings = { ...workspace.settings, checkout: checkoutAt(folder) };
  const scope = await ensureProject(createContext(settings, { channel: "cli" }));

  const random = new Random(3);
  const hashes = files.map((file) => hashOfContent(Buffer.from(sourceText(file))));
  workspace.write(
    Array.from(corpus.notes(sizes.notes), ([path, text], note) => {
      const citedFiles = Array.from({ length: citationsPerNote }, () => random.below(sourceFiles));
      const cited = citedFiles.map((file) => toCitedEntry(sourcePath(file), hashes[file] ?? ""));
      const fields = {
        project: scope.project?.id,
        files: citedFiles.map(sourcePath),
        cited: note % 10 > 0 ? cited : undefined,
      };
      return [path, setFrontMatterFields(text, fields)];
    }),
  );
  await timeNode(context, [amsBinary, "index", "--no-embed"]);
  const changed = files.filter((file) => file % 10 === 1);
  workspace.write(
    changed.map((file) => [sourcePath(file), `// changed\n${sourceText(file)}`]),
    folder,
  );
  for (const file of files.filter((candidate) => candidate % 100 === 5)) rmSync(join(folder, sourcePath(file)));

  return { settings, scope };
}

/**
 * Times the same searches with and without the checkout. They are keyword searches, the fastest kind, so that the cost
 * of the drift check shows most.
 */
export async function measureDrift(context: SpeedContext): Promise<Measurement> {
  const corpus = new Corpus(1);
  const { settings, scope } = await createDriftedProject(context, corpus);
  return withDatabase(context, async (db) => {
    const texts = readPassages(db).map(passageText);
    const rounds = [];
    const isMarked: boolean[] = [];
    for (let count = 0; count < context.sizes.queries; count++) {
      const request = { query: corpus.query(texts), mode: "keyword" as const };
      const runSearch = (checkout?: Checkout) =>
        searchMemory({ db, scope, settings: { ...settings, checkout }, notices: [] }, request);
      await runSearch(); // This caches the postings for the three timed searches.
      const unchecked = await timeCall(runSearch);
      const first = await timeCall(async () => {
        for (const { drift } of (await runSearch(settings.checkout)).results) isMarked.push(drift !== undefined);
      });
      const again = await timeCall(() => runSearch(settings.checkout));
      rounds.push({ unchecked, first: first - unchecked, again: again - unchecked });
    }
    return {
      figures: {
        ...prefixFigures("unchecked", latencyPercentiles(rounds.map(({ unchecked }) => unchecked))),
        ...prefixFigures("first_sight_adds", latencyPercentiles(rounds.map(({ first }) => first))),
        ...prefixFigures("again_adds", latencyPercentiles(rounds.map(({ again }) => again))),
        marked_share: isMarked.filter(Boolean).length / isMarked.length,
      },
      notes: [
        "For drift, each note cites three of 1,000 files, of which a tenth have changed and a hundredth are gone. A tenth of the notes have no hashes, as if saved by hand.",
      ],
    };
  });
}
