// The watched thread. A case depends only on the seed and its number, so any one can be run again alone.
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

/** Each makes an input with `make(mutator, folder)`, and throws from `check(input, folder)` if its parser fails on it. */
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
};
const overgrownEvery = 5;

const { name, seed, from, end, scratch } = workerData;
for (let index = from; index < end; index++) {
  const folder = mkdtempSync(join(scratch, "case-"));
  const mutator = new Mutator(seed * 1_000_003 + index, { grows: index % overgrownEvery === 0 });
  parentPort.postMessage({ index, input: "(none: the target could not make one)" });
  const input = targets[name].make(mutator, folder);
  parentPort.postMessage({ index, input: mutator.notes.join("; ").slice(0, 600) });
  try {
    await targets[name].check(input, folder);
  } catch (error) {
    // SQLite's errors would reach the watchdog without their words.
    throw Object.assign(new Error(error.message), { name: error.name, stack: error.stack });
  }
  rmSync(folder, { recursive: true });
}
