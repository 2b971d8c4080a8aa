import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { selectValue } from "../../src/platform/sqlite/connection.ts";
import { Corpus } from "../generators/corpus.ts";
import { type Measurement, medianOfRounds, prefixFigures } from "../support/measurement.ts";
import { measureDisk } from "../support/workspace.ts";
import { compareSearches, searchMethodNotes } from "./search.ts";
import { fillMemory, fillWithGeneratedVectors, type SpeedContext, withDatabase } from "./setup.ts";
import { amsBinary, runTrial, timeNode } from "./timing.ts";

/** Compares a whole `ams index --no-embed` process, start-up included, with a bare FTS5 insert. */
export async function measureTextIndexing(context: SpeedContext): Promise<Measurement> {
  await fillMemory(context, context.sizes.notes);
  const { indexFile, text_mb } = await withDatabase(context, (db) => ({ indexFile: db.name, ...measureDisk(db) }));
  const plainFile = join(context.workspace.home, "plain.sqlite");
  const indexText = (workers: number) => {
    context.workspace.deleteIndex();
    return runTrial(context, "amsIndex", { workers, embed: false });
  };
  const figures = await medianOfRounds(context.sizes.rounds, async () => {
    const bare = await runTrial(context, "bareInsert", { indexFile, plainFile });
    const one = await indexText(1);
    const two = await indexText(2);
    const eight = await indexText(8);
    return {
      chunks: two.chunks,
      text_mb,
      ms: two.process_ms,
      chunks_per_second: (1000 * two.chunks) / two.process_ms,
      bare_insert_ms: bare.ms,
      times_bare_insert: two.process_ms / bare.ms,
      peak_mb: two.peak_mb,
      eight_workers_over_best: eight.process_ms / Math.min(one.process_ms, two.process_ms),
      eight_workers_peak_mb: eight.peak_mb,
    };
  });
  return { figures };
}

/** Compares `ams index` on an unchanged memory with a bare walk of its files. */
export async function measureUnchanged(context: SpeedContext): Promise<Measurement> {
  const { workspace, sizes } = context;
  await fillMemory(context, sizes.notes);
  const path = await withDatabase(context, (db) => {
    fillWithGeneratedVectors(db, context.model);
    return join(workspace.notes, selectValue<string>(db, "SELECT min(path) FROM items") ?? "");
  });
  const figures = await medianOfRounds(9, async () => {
    const startUp = await timeNode(context, [amsBinary, "--version"]);
    const bare = await runTrial(context, "bareWalk", { folder: workspace.notes });
    const { ms } = await timeNode(context, [amsBinary, "index"]);
    return {
      files: sizes.notes,
      ms,
      start_up_ms: startUp.ms,
      bare_walk_ms: bare.ms,
      times_bare_walk: (ms - startUp.ms) / bare.ms,
    };
  });
  writeFileSync(path, readFileSync(path, "utf8").replace(/\.\n\n## /, ". This sentence is new.\n\n## "));
  const afterEdit = await timeNode(context, [amsBinary, "index"]);
  return { figures: { ...figures, embedded_after_one_edit: JSON.parse(afterEdit.stdout).embedded } };
}

const sizeRatio = 10;

/** Measures text indexing, disk use and search on a memory and on another a tenth of its size. */
export async function measureGrowth(context: SpeedContext): Promise<Measurement> {
  const tenth = await measureAtSize(context, context.sizes.notes / sizeRatio);
  const whole = await measureAtSize(context, context.sizes.notes);
  return {
    figures: {
      ...prefixFigures("tenth", tenth),
      ...prefixFigures("whole", whole),
      times_seconds: whole.seconds / tenth.seconds,
      times_peak_memory: whole.peak_mb / tenth.peak_mb,
    },
    notes: ["Growth is that of text indexing. Embedding takes the same time for each chunk.", ...searchMethodNotes],
  };
}

async function measureAtSize(context: SpeedContext, notes: number) {
  const { workspace } = context;
  const corpus = new Corpus(1);
  const plainFile = join(workspace.home, "plain.sqlite");
  for (const path of [workspace.notes, plainFile]) rmSync(path, { recursive: true, force: true });
  workspace.deleteIndex();
  workspace.write(corpus.notes(notes));
  const { chunks, process_ms, peak_mb } = await runTrial(context, "amsIndex", { workers: 2, embed: false });
  const bare = await runTrial(context, "bareInsert", {
    indexFile: await withDatabase(context, (db) => db.name),
    plainFile,
  });
  return {
    chunks,
    seconds: process_ms / 1000,
    bare_insert_seconds: bare.ms / 1000,
    times_bare_insert: process_ms / bare.ms,
    peak_mb,
    ...(await compareSearches(context, corpus, plainFile)),
    ...prefixFigures("disk", await withDatabase(context, measureDisk)),
  };
}
