// Times function calls and Node processes.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import Benchmark from "benchmark";
import { AmsError } from "../../src/platform/errors.ts";
import { packagePath } from "../../src/platform/fs/paths.ts";
import type { Workspace } from "../support/workspace.ts";
import type { Trials } from "../trial.ts";

/** Makes `count` calls with benchmark.js, and returns the milliseconds that each took. */
export function timeCalls(count: number, call: (index: number) => unknown): Promise<number[]> {
  return new Promise((resolve, reject) => {
    let index = 0;
    const benchmark: Benchmark = new Benchmark({
      defer: true,
      delay: 0,
      minSamples: count,
      minTime: Number.MIN_VALUE,
      maxTime: Number.NEGATIVE_INFINITY,
      fn: async (deferred: Benchmark.Deferred) => {
        try {
          await call(index++);
          deferred.resolve();
        } catch (error) {
          reject(error);
        }
      },
      onComplete: () => resolve(benchmark.stats.sample.map((seconds) => seconds * 1000)),
    });
    benchmark.run({ async: true });
  });
}

/** Times one call. Use this for calls that overlap, which benchmark.js would run one after another. */
export async function timeCall(call: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await call();
  return performance.now() - started;
}

/** What a benchmark needs in order to start a process. */
export interface ProcessContext {
  readonly workspace: Workspace;
  readonly signal: AbortSignal | undefined;
}

export const amsBinary = packagePath("dist", "ams.cjs");

/** Runs Node in the workspace, and times it from start to exit. */
export async function timeNode(
  { workspace, signal }: ProcessContext,
  args: readonly string[],
  { cwd, env }: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<{ ms: number; stdout: string }> {
  let stdout = "";
  const [ms = Number.NaN] = await timeCalls(1, async () => {
    ({ stdout } = await promisify(execFile)(process.execPath, args, {
      cwd,
      env: { ...workspace.env, ...env },
      signal,
    }).catch((error) => {
      signal?.throwIfAborted();
      throw new AmsError(
        "INTERNAL",
        `A benchmark process failed: ${error.stderr || error.stdout || error.message}`,
        "Check that `ams index` works.",
      );
    }));
  });
  return { ms, stdout };
}

/** Runs a trial in a process of its own, so that it starts cold and its peak memory is its own. */
export async function runTrial<Name extends keyof Trials>(
  context: ProcessContext,
  name: Name,
  input: Parameters<Trials[Name]>[0],
): Promise<Awaited<ReturnType<Trials[Name]>> & { process_ms: number; peak_mb: number }> {
  const script = packagePath("dist", "bench", "trial.js");
  const { ms, stdout } = await timeNode(context, [script, name, JSON.stringify(input)]);
  return { ...JSON.parse(stdout), process_ms: ms };
}
