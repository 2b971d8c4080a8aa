import { rmSync } from "node:fs";
import { join } from "node:path";
import { measureDisk } from "../disk.ts";
import { type Findings, prefixed } from "../findings.ts";
import { Corpus } from "./corpus.ts";
import { type Setting, withDatabase } from "./prepare.ts";
import { runTrial } from "./processes.ts";
import { raceSearches, searchNotes } from "./searching.ts";

const growth = 10;

/** Pass one, disk and search, on a memory and on one a tenth of its size. */
export async function measureGrowth(setting: Setting): Promise<Findings> {
  const tenth = await measureAt(setting, setting.sizes.notes / growth);
  const whole = await measureAt(setting, setting.sizes.notes);
  return {
    figures: {
      ...prefixed("tenth", tenth),
      ...prefixed("whole", whole),
      times_seconds: whole.seconds / tenth.seconds,
      times_peak_memory: whole.peak_mb / tenth.peak_mb,
    },
    notes: ["Growth is that of pass one. Pass two takes the same time for each chunk.", ...searchNotes],
  };
}

async function measureAt(setting: Setting, notes: number) {
  const { workspace } = setting;
  const [corpus, plainFile] = [new Corpus(1), join(workspace.home, "plain.sqlite")];
  for (const path of [workspace.notes, plainFile]) rmSync(path, { recursive: true, force: true });
  workspace.forget();
  workspace.write(corpus.notes(notes));
  const { chunks, process_ms, peak_mb } = await runTrial(setting, "amsIndex", { workers: 2, embed: false });
  const bare = await runTrial(setting, "bareInsert", {
    indexFile: await withDatabase(setting, (db) => db.name),
    plainFile,
  });
  return {
    chunks,
    seconds: process_ms / 1000,
    bare_insert_seconds: bare.ms / 1000,
    times_bare_insert: process_ms / bare.ms,
    peak_mb,
    ...(await raceSearches(setting, corpus, plainFile)),
    ...prefixed("disk", await withDatabase(setting, measureDisk)),
  };
}
