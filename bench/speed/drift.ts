import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, checkoutAt } from "../../src/config/checkout.ts";
import { hashOfContent } from "../../src/drift/file-hash.ts";
import { createContext } from "../../src/operations/context.ts";
import { realPath } from "../../src/platform/paths.ts";
import { search } from "../../src/search/search.ts";
import { toCitedEntry } from "../../src/text/citations.ts";
import { withFields } from "../../src/text/item-fields.ts";
import { mintProject } from "../../src/transactions/write-context.ts";
import { type Findings, prefixed } from "../findings.ts";
import { Corpus } from "./corpus.ts";
import { passagesOf, type Setting, wholeText, withDatabase } from "./prepare.ts";
import { amsBinary, timeNode } from "./processes.ts";
import { Random } from "./random.ts";
import { commitEverything } from "./repositories.ts";
import { spreadOf, timeCall } from "./timing.ts";

const [sourceFiles, citedEach] = [1000, 3];
const pathOf = (file: number) => `src/${file % 20}/module-${file}.ts`;
const sourceOf = (file: number) => `export const value${file} = "${"x".repeat(60)}";\n`.repeat(100);

/** The same searches with the checkout and without it. They are by keyword, the quickest, so the check shows most. */
export async function measureDrift(setting: Setting): Promise<Findings> {
  const { workspace, sizes } = setting;
  const folder = join(realPath(workspace.home), "project");
  const files = Array.from({ length: sourceFiles }, (_, file) => file);
  workspace.write(
    files.map((file) => [pathOf(file), sourceOf(file)]),
    folder,
  );
  await commitEverything(folder);
  const settings = { ...workspace.settings, checkout: checkoutAt(folder) };
  const scope = await mintProject(createContext(settings, { channel: "cli" }));

  const [corpus, random] = [new Corpus(1), new Random(3)];
  const hashes = files.map((file) => hashOfContent(Buffer.from(sourceOf(file))));
  workspace.write(
    Array.from(corpus.notes(sizes.notes), ([path, text], note) => {
      const own = Array.from({ length: citedEach }, () => random.below(sourceFiles));
      const cited = own.map((file) => toCitedEntry(pathOf(file), hashes[file] ?? ""));
      const fields = { project: scope.project?.id, files: own.map(pathOf), cited: note % 10 > 0 ? cited : undefined };
      return [path, withFields(text, fields)];
    }),
  );
  await timeNode(setting, [amsBinary, "index", "--no-embed"]);
  const changed = files.filter((file) => file % 10 === 1);
  workspace.write(
    changed.map((file) => [pathOf(file), `// changed\n${sourceOf(file)}`]),
    folder,
  );
  for (const file of files.filter((one) => one % 100 === 5)) rmSync(join(folder, pathOf(file)));

  return withDatabase(setting, async (db) => {
    const texts = passagesOf(db).map(wholeText);
    const rounds = [];
    const marks: boolean[] = [];
    for (let count = 0; count < sizes.queries; count++) {
      const request = { query: corpus.query(texts), mode: "keyword" as const };
      const ask = (checkout?: Checkout) =>
        search({ db, scope, settings: { ...settings, checkout }, notices: [] }, request);
      await ask(); // reads the postings for all three
      const unchecked = await timeCall(ask);
      const first = await timeCall(async () => {
        for (const { drift } of (await ask(settings.checkout)).results) marks.push(drift !== undefined);
      });
      rounds.push({
        unchecked,
        first: first - unchecked,
        again: (await timeCall(() => ask(settings.checkout))) - unchecked,
      });
    }
    return {
      figures: {
        ...prefixed("unchecked", spreadOf(rounds.map(({ unchecked }) => unchecked))),
        ...prefixed("first_sight_adds", spreadOf(rounds.map(({ first }) => first))),
        ...prefixed("again_adds", spreadOf(rounds.map(({ again }) => again))),
        marked_share: marks.filter(Boolean).length / marks.length,
      },
      notes: [
        "For drift, each note cites three of 1,000 files, of which a tenth have changed and a hundredth are gone. A tenth of the notes have no hashes, as if saved by hand.",
      ],
    };
  });
}
