import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createActors, isDaemon } from "./actors.ts";
import { noProcessIsLeftOver } from "./invariants.ts";
import { describeTrend, maxRisePerMinute, risePerMinute } from "./trend.ts";
import { createWorld } from "./world.ts";

const { MINUTES = 10, SEED = 1 } = process.env;
/** The first samples are ignored, while the model loads, code is compiled and the heaps grow to their size. */
const warmUpShare = 0.3;

test(`the daemon's memory and descriptors are flat for ${MINUTES} minutes`, async () => {
  const world = await createWorld();
  const { desktop: machine, journal } = world;
  const { pid } = machine.processes.running().find(isDaemon);
  const reads = { search: 12, begin: 3 };
  const actors = createActors(world, SEED, [
    { name: "script", machine, channel: "Rest", pauseMs: 150, weights: { ...reads, write: 1, rewrite: 2 } },
    { name: "agent", machine, channel: "Mcp", pauseMs: 150, weights: { ...reads, session: 1, approve: 1 } },
    { name: "person", machine, channel: "Cli", pauseMs: 3000, weights: { chat: 4, import: 1, search: 1, write: 1 } },
  ]);
  const deadline = AbortSignal.timeout(MINUTES * 60_000);
  const [samples] = await Promise.all([sampleProcess(pid, deadline), ...actors.map((actor) => actor.work(deadline))]);
  await machine.mustRun("daemon", "stop");

  const warm = samples.filter(({ minutes }) => minutes >= warmUpShare * MINUTES);
  const everyHalfMinute = samples.filter((_, at) => at % 15 === 0);
  console.log(`${journal}\n`);
  for (const measure of Object.keys(maxRisePerMinute)) {
    console.log(
      `${measure}, every half minute: ${everyHalfMinute.map((sample) => Math.round(sample[measure])).join(" ")}`,
    );
    console.log(`After the warm-up, ${describeTrend(warm, measure)}`);
    expect.soft(risePerMinute(warm, measure), measure).toBeLessThanOrEqual(maxRisePerMinute[measure]);
  }
  expect(Object.values(journal.outcomes).flatMap(Object.keys)).toEqual(
    Object.keys(journal.outcomes).fill("acknowledged"),
  );
  expect(await noProcessIsLeftOver(world)).toEqual([]);
});

async function sampleProcess(pid, signal) {
  const samples = [];
  const began = performance.now();
  for (; !signal.aborted; await sleep(2000)) {
    samples.push({
      minutes: (performance.now() - began) / 60_000,
      megabytes: /^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024,
      descriptors: readdirSync(`/proc/${pid}/fd`).length,
    });
  }
  return samples;
}
