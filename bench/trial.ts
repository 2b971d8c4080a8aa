// The entry point of the processes that the benchmark starts: `trial.js NAME INPUT` prints one JSON object.
import { existsSync, readFileSync } from "node:fs";
import { loadSettings } from "../src/config/settings.ts";
import { index } from "../src/indexing/operations.ts";
import { createContext } from "../src/operations/context.ts";
import { perform } from "../src/operations/operation.ts";
import type { Progress } from "../src/platform/progress.ts";
import { amsImport, bareInsert, bareParse, bareRuntime, bareWalk, defaultTransformers } from "./speed/trials.ts";

/** `ams index`, and its rate from the first vectors to the last, which like the baselines' leaves out loading. */
async function amsIndex(input: { workers: number; embed: boolean }): Promise<{ chunks: number; per_second: number }> {
  const steps: { at: number; done: number }[] = [];
  const progress = ({ unit, done }: Progress) =>
    unit === "chunks" && done > 0 && steps.push({ at: performance.now(), done });
  const { chunks, pending_vectors } = await perform(
    index,
    input,
    createContext(loadSettings(), { channel: "cli", monitor: { progress } }),
  );
  if (input.embed && pending_vectors > 0) throw new Error("pass two did not finish");
  const [first, last] = [steps[0], steps.at(-1)];
  return { chunks, per_second: first && last ? (1000 * (last.done - first.done)) / (last.at - first.at) : 0 };
}

/** On Linux, getrusage also counts what the parent held when it forked. */
function peakMegabytes(): number {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS) * 1024) / 1e6;
}

const trials = { amsImport, amsIndex, bareInsert, bareParse, bareRuntime, bareWalk, defaultTransformers };
export type Trials = typeof trials;

const [name, input = "{}"] = process.argv.slice(2);
const result = await trials[name as keyof Trials](JSON.parse(input));
console.log(JSON.stringify({ ...result, peak_mb: peakMegabytes() }));
