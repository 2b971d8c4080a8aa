// Measures how a rebuild of the index affects a running daemon's latency and memory.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { sum } from "es-toolkit";
import { requestDaemon } from "../../../src/daemon-client/request.ts";
import type { SearchResponse } from "../../../src/search/schemas.ts";
import { type Measurement, percentile, prefixFigures } from "../../support/measurement.ts";
import { timeCall } from "../timing.ts";
import type { BenchDaemon } from "./bench-daemon.ts";

/** Repeats `step` until `work` is done, and returns the results. */
async function repeatDuring<T>(work: Promise<unknown>, pauseMs: number, step: () => Promise<T>): Promise<T[]> {
  let isDone = false;
  const finished = work.finally(() => {
    isDone = true;
  });
  finished.catch(() => {});
  const results: T[] = [];
  while (!isDone) {
    results.push(await step());
    await sleep(pauseMs);
  }
  await finished;
  return results;
}

/** Runs one client that searches and one that polls /health, for as long as `work` lasts. */
async function measureLatenciesDuring(daemon: BenchDaemon, nextQuery: () => string, work: () => Promise<unknown>) {
  const { call } = await daemon.connect();
  let unanswered = 0;
  async function searchOnce(): Promise<void> {
    const { results, notices } = await call<SearchResponse>("memory_search", { query: nextQuery() });
    if (results.length === 0 || notices?.some(({ code }) => code === "index_busy")) unanswered++;
  }
  const started = performance.now();
  const working = work();
  const [searches, pings] = await Promise.all([
    repeatDuring(working, 50, () => timeCall(searchOnce)),
    repeatDuring(working, 20, () => timeCall(() => requestDaemon(daemon.port, { path: "/health" }))),
  ]);
  return {
    seconds: (performance.now() - started) / 1000,
    search_p95_ms: percentile(searches, 0.95),
    health_p99_ms: percentile(pings, 0.99),
    unanswered,
  };
}

/** Returns the resident memory of a process and its children. */
async function processTreeMegabytes(pid: number | null): Promise<number> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const rows = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return sum(rows.map(([id, parent, kilobytes = 0]) => (id === pid || parent === pid ? kilobytes * 0.001024 : 0)));
}

/**
 * Rebuilds twice: as a job in the daemon, and as a separate command. Before each rebuild, `prepare` removes some cached
 * vectors, so that there are chunks to embed.
 */
export async function measureReindex(
  daemon: BenchDaemon,
  nextQuery: () => string,
  { idleSeconds, prepare }: { idleSeconds: number; prepare: () => Promise<void> },
): Promise<Measurement> {
  const idle = await measureLatenciesDuring(daemon, nextQuery, () => sleep(500 * idleSeconds));
  const { pid } = await daemon.waitUntilIdle();
  const before_mb = await processTreeMegabytes(pid);
  let peak_mb = 0;
  async function rebuildAsJob(): Promise<void> {
    const job = requestDaemon(daemon.port, { path: "/api/v1/memory/index", body: '{"rebuild":true}' });
    peak_mb = Math.max(...(await repeatDuring(job, 1000, () => processTreeMegabytes(pid))));
    if ((await job).status !== 200) throw new Error((await job).text);
  }
  const figures = prefixFigures("idle", { search_p95_ms: idle.search_p95_ms, health_p99_ms: idle.health_p99_ms });
  const rebuilds = { job: rebuildAsJob, command: () => daemon.ams("index", "--rebuild") };
  for (const [name, rebuild] of Object.entries(rebuilds)) {
    await prepare();
    const busy = await measureLatenciesDuring(daemon, nextQuery, rebuild);
    const search_times_idle = busy.search_p95_ms / idle.search_p95_ms;
    Object.assign(figures, prefixFigures(name, { ...busy, search_times_idle }));
    await daemon.waitUntilIdle();
  }

  const start = await daemon.status();
  const began = performance.now();
  await sleep(1000 * idleSeconds, undefined, { signal: daemon.context.signal });
  const cpuMs = ((await daemon.status()).cpu_ms ?? Number.NaN) - (start.cpu_ms ?? Number.NaN);
  const after_mb = await processTreeMegabytes(pid);
  const memory = { before_mb, peak_mb, after_mb, share_kept: (after_mb - before_mb) / (peak_mb - before_mb) };
  return {
    figures: {
      ...figures,
      "idle.share_of_core": cpuMs / (performance.now() - began),
      ...prefixFigures("memory", memory),
    },
  };
}
