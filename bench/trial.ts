// The entry point of the processes that the benchmark starts: `trial.js NAME INPUT` prints one JSON object.
import { existsSync, readFileSync } from "node:fs";
import {
  amsImport,
  amsIndex,
  bareInsert,
  bareParse,
  bareRuntime,
  bareWalk,
  defaultTransformers,
} from "./speed/trials.ts";

/** On Linux this reads /proc, because getrusage also counts the memory that the parent had when it forked. */
function peakMegabytes(): number {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS) * 1024) / 1e6;
}

const trials = { amsImport, amsIndex, bareInsert, bareParse, bareRuntime, bareWalk, defaultTransformers };
export type Trials = typeof trials;

const [name, input = "{}"] = process.argv.slice(2);
const result = await trials[name as keyof Trials](JSON.parse(input));
console.log(JSON.stringify({ ...result, peak_mb: peakMegabytes() }));
