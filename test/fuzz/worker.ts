// The thread that the watchdog runs. A case depends only on the seed and its number, so it can be run again alone.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { Mutator } from "./mutator.ts";
import { instructions, jsonConfig, tomlConfig } from "./targets/configs.ts";
import { chat, frontMatter, marker, merge, note, secrets } from "./targets/markdown.ts";
import { query } from "./targets/query.ts";
import { safetensors } from "./targets/safetensors.ts";
import { skillManifest, skillScan } from "./targets/skills.ts";
import { transcripts } from "./targets/transcripts.ts";
import { worstCases } from "./targets/worst-cases.ts";

/**
 * A target builds an input with `make(mutator, folder, index)`, and `check(input, folder)` throws if the parser fails
 * on it. A target with fixed inputs has a `count`. The others are given their number of cases by run.mjs.
 */
const targets = {
  note,
  "front-matter": frontMatter,
  marker,
  merge,
  chat,
  secrets,
  query,
  transcripts,
  "json-config": jsonConfig,
  "toml-config": tomlConfig,
  instructions,
  safetensors,
  "skill-manifest": skillManifest,
  "skill-scan": skillScan,
  "worst-cases": worstCases,
};
const oversizedEvery = 5;

const { name, seed, from, end, scratch } = workerData;
const target = targets[name];
for (let index = from; index < Math.min(end, target.count ?? end); index++) {
  const folder = mkdtempSync(join(scratch, "case-"));
  const mutator = new Mutator(seed * 1_000_003 + index, { grows: index % oversizedEvery === 0 });
  parentPort.postMessage({ index, input: "(none: the target could not make one)" });
  const input = target.make(mutator, folder, index);
  parentPort.postMessage({ index, input: mutator.notes.join("; ").slice(0, 600) });
  try {
    await target.check(input, folder);
  } catch (error) {
    // An error from SQLite would lose its message on the way to the main thread.
    throw Object.assign(new Error(error.message), { name: error.name, stack: error.stack });
  }
  rmSync(folder, { recursive: true });
}
