import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { sum } from "es-toolkit";
import { requestDaemon } from "../../../src/daemon-client/request.ts";
import type { SearchResponse } from "../../../src/search/pipeline.ts";
import { type Measurement, percentile, prefixFigures } from "../../support/measurement.ts";
import { timeCall } from "../timing.ts";
import type { BenchDaemon } from "./bench-daemon.ts";

/** Repeats `step` until `work` is done, and returns what each gave. */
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

/** One agent searches and one monitor polls, for as long as `work` lasts. */
async function measureLatenciesDuring(daemon: BenchDaemon, nextQuery: () => string, work: () => Promise<unknown>) {
  const { call } = await daemon.connect();
  let unanswered = 0;
  async function searchOnce(): Promise<void> {
    const { results, notices } = await call<SearchResponse>("memory_search", { query: nextQuery() });
    if (results.length === 0 || notices?.some(({ code }) => code === "index_busy")) unanswered++;
  }
  const [started, working] = [performance.now(), work()];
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

/** The resident memory of a process and its children. */
async function processTreeMegabytes(pid: number | null): Promise<number> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const rows = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return sum(rows.map(([id, parent, kilobytes = 0]) => (id === pid || parent === pid ? kilobytes * 0.001024 : 0)));
}

/** Both ways to rebuild: as the daemon's job, and as a command beside it. `prepare` leaves each some chunks to embed. */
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
  for (const [name, rebuild] of Object.entries({
    job: rebuildAsJob,
    command: () => daemon.ams("index", "--rebuild"),
  })) {
    await prepare();
    const busy = await measureLatenciesDuring(daemon, nextQuery, rebuild);
    Object.assign(
      figures,
      prefixFigures(name, { ...busy, search_times_idle: busy.search_p95_ms / idle.search_p95_ms }),
    );
    await daemon.waitUntilIdle();
  }

  const [start, began] = [await daemon.status(), performance.now()];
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
