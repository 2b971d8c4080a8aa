import { cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createActors, superviseDaemon } from "./actors.ts";
import { faults } from "./faults.ts";
import { kindsOfWrite, verdicts } from "./invariants.ts";
import { Chance } from "./random.ts";
import { createWorld } from "./world.ts";

const { FAULTS = 500, SEED = Date.now() % 1_000_000, KEEP } = process.env;
/** Judged in rounds, since a later fault can wipe out what an earlier one did. */
const faultsInARound = 125;
/** Faults come in bursts. The lulls let a sync or a rebuild get far enough to be struck near its end. */
const gapsMs = [...Array(11).fill(400), 12_000];

test(`${FAULTS} faults, with SEED=${SEED}`, async () => {
  console.log(`SEED=${SEED}`);
  const world = await createWorld();
  const actors = createActors(world, SEED);
  const deck = dealFaults();
  try {
    for (let struck = 0; struck < FAULTS; ) {
      const count = Math.min(faultsInARound, FAULTS - struck);
      const over = new AbortController();
      await Promise.all([
        strike(world, deck, count).finally(() => over.abort()),
        superviseDaemon(world, over.signal),
        ...actors.map((actor) => actor.work(over.signal)),
      ]);
      struck += count;
      await settle(world).catch((error) => expect.soft(error.message, "recovery").toBeUndefined());
      for (const [name, verdict] of Object.entries(verdicts))
        expect.soft(await verdict(world), `${name}, after ${struck} faults`).toEqual([]);
      console.log(`Judged after ${struck} faults and ${world.journal.writes.length} texts.`);
    }
    expect(untried(world.journal), "kinds of fault and of write that never came about").toEqual([]);
  } finally {
    console.log(`\n${world.journal}\n`);
    if (KEEP) for (const { name, home } of world.machines) cpSync(home, join(KEEP, name), { recursive: true });
  }
});

function* dealFaults() {
  const weights = Object.fromEntries(Object.entries(faults).map(([name, { weight }]) => [name, weight]));
  let dealt = 0;
  for (const name of new Chance(SEED, "faults").deal(weights)) yield { name, chance: new Chance(SEED, dealt++) };
}

async function strike(world, deck, count) {
  const counts = world.journal.faults;
  // A short campaign goes on a little, until it has had every kind.
  for (let struck = 0; struck < count || (untried(world.journal).length > 0 && struck < faultsInARound); ) {
    const { name, chance } = deck.next().value;
    await sleep(chance.below(chance.pick(gapsMs)));
    if ((await faults[name].strike(world, chance)) === false) continue;
    counts[name] = (counts[name] ?? 0) + 1;
    struck++;
  }
}

function untried({ faults: counts, writes }) {
  const isAcknowledged = (kind) => writes.some((write) => write.kind === kind && write.isAcknowledged);
  return [
    ...Object.keys(faults).filter((name) => !counts[name]),
    ...kindsOfWrite.filter((kind) => !isAcknowledged(kind)),
  ];
}

/** With no repair by hand: only the commands of any other day. */
async function settle({ desktop, laptop, machines, journal }) {
  for (const machine of machines) machine.set({ clockOffsetSeconds: 0 });
  try {
    await desktop.must("daemon", "start");
    for (const machine of machines) expect((await machine.must("history", "import")).skipped).toEqual([]);
    for (const write of journal.writes) write.isAcknowledged ||= write.kind === "turn";
    for (const machine of [desktop, laptop, desktop]) await syncPatiently(machine);
  } finally {
    await desktop.must("daemon", "stop");
  }
}

/** A git lock that is only seconds old may be a living git's, so AMS leaves it for a while. */
async function syncPatiently(machine) {
  if ((await machine.byCli({ args: ["sync"] })).answer) return;
  await sleep(12_000);
  await machine.must("sync");
}
