import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { selectValue } from "../../src/platform/sqlite.ts";
import { measureDisk } from "../disk.ts";
import type { Findings } from "../findings.ts";
import { fillMemory, fillWithGeneratedVectors, type Setting, withDatabase } from "./prepare.ts";
import { amsBinary, runTrial, timeNode } from "./processes.ts";
import { medianOfRounds } from "./timing.ts";

/** The whole process, start-up included, against the bare insert alone. */
export async function measurePassOne(setting: Setting): Promise<Findings> {
  await fillMemory(setting, setting.sizes.notes);
  const { indexFile, text_mb } = await withDatabase(setting, (db) => ({ indexFile: db.name, ...measureDisk(db) }));
  const plainFile = join(setting.workspace.home, "plain.sqlite");
  const passOne = (workers: number) => {
    setting.workspace.forget();
    return runTrial(setting, "amsIndex", { workers, embed: false });
  };
  const figures = await medianOfRounds(setting.sizes.rounds, async () => {
    const bare = await runTrial(setting, "bareInsert", { indexFile, plainFile });
    const [one, two, eight] = [await passOne(1), await passOne(2), await passOne(8)];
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

export async function measureUnchanged(setting: Setting): Promise<Findings> {
  const { workspace, sizes } = setting;
  await fillMemory(setting, sizes.notes);
  const path = await withDatabase(setting, (db) => {
    fillWithGeneratedVectors(db, setting.model);
    return join(workspace.notes, selectValue<string>(db, "SELECT min(path) FROM items") ?? "");
  });
  const figures = await medianOfRounds(9, async () => {
    const startUp = await timeNode(setting, [amsBinary, "--version"]);
    const bare = await runTrial(setting, "bareWalk", { folder: workspace.notes });
    const { ms } = await timeNode(setting, [amsBinary, "index"]);
    return {
      files: sizes.notes,
      ms,
      start_up_ms: startUp.ms,
      bare_walk_ms: bare.ms,
      times_bare_walk: (ms - startUp.ms) / bare.ms,
    };
  });
  writeFileSync(path, readFileSync(path, "utf8").replace(/\.\n\n## /, ". This sentence is new.\n\n## "));
  const afterEdit = await timeNode(setting, [amsBinary, "index"]);
  return { figures: { ...figures, embedded_after_one_edit: JSON.parse(afterEdit.stdout).embedded } };
}
