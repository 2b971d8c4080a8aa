// Feeds damaged and oversized input to each parser, in a thread with a cap on memory and on CPU time.
//   npm run test:fuzz [-- TARGET…]
//   FUZZ_SEED   any whole number; 1 by default
//   FUZZ_SCALE  multiplies each target's number of cases
//   FUZZ_CASE   runs only the case with this number
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { runWithWatchdog } from "./watchdog.mjs";

/** The number of cases for each target. Together they take about a minute. */
const counts = {
  note: 200,
  "front-matter": 600,
  marker: 600,
  merge: 150,
  chat: 300,
  secrets: 600,
  query: 400,
  transcripts: 700,
  "json-config": 300,
  "toml-config": 80,
  instructions: 300,
  safetensors: 400,
  "skill-manifest": 300,
  "skill-scan": 400,
  "worst-cases": Number.POSITIVE_INFINITY,
};
/** A target stops after this many faults, because one bug tends to show in many cases. */
const maxFaults = 5;

const { FUZZ_SEED: seed = "1", FUZZ_SCALE: scale = "1", FUZZ_CASE: only } = process.env;
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(counts);
const unknown = names.find((name) => !(name in counts));
if (unknown) throw new Error(`There is no target ${unknown}. There are: ${Object.keys(counts).join(", ")}.`);

// The bundle is written inside the package, so that it finds its dependencies.
const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const bundle = pathOf(`../../.cache/fuzz-${process.pid}.js`);
const scratch = mkdtempSync(join(tmpdir(), "ams-fuzz-"));
// The whole process's environment is replaced, because `homedir` ignores a thread's own, and no variable may point
// outside the scratch folder.
for (const name of Object.keys(process.env)) if (!/^(PATH|SystemRoot|TZ)$/i.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: scratch, USERPROFILE: scratch, AMS_HOME: join(scratch, ".ams") });
process.env.ORT_DISABLE_TELEMETRY = "1";
process.on("SIGINT", () => process.exit(130));
process.on("exit", () => {
  for (const path of [bundle, scratch]) rmSync(path, { recursive: true, force: true });
});
const entryPoints = [pathOf("worker.ts")];
await build({ entryPoints, outfile: bundle, bundle: true, packages: "external", platform: "node", format: "esm" });

for (const name of names) {
  const first = only ? Number(only) : 0;
  const end = only ? first + 1 : Math.ceil(counts[name] * Number(scale));
  const began = process.cpuUsage();
  let next = first;
  let faults = 0;
  while (next < end && faults < maxFaults) {
    const workerData = { name, seed: Number(seed), from: next, end, scratch };
    const { index = next - 1, input, problem } = await runWithWatchdog(bundle, { workerData });
    next = index + 1;
    if (!problem) break;
    faults++;
    process.exitCode = 1;
    console.log(`FAULT ${problem}\n  input: ${input}`);
    console.log(`  again: FUZZ_SEED=${seed} FUZZ_CASE=${index} npm run test:fuzz -- ${name}`);
  }
  const { user, system } = process.cpuUsage(began);
  console.log(`${name}: ${next - first} cases, ${faults} faults, ${((user + system) / 1e6).toFixed(1)} s of CPU`);
}
