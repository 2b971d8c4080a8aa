// Injects random faults into two machines while actors use AMS on them, and checks the invariants after each round.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createActors, superviseDaemon } from "./actors.ts";
import { faults } from "./faults.ts";
import { invariants, writeKinds } from "./invariants.ts";
import { SeededRandom } from "./random.ts";
import { createWorld } from "./world.ts";

const { FAULTS = 500, SEED = Date.now() % 1_000_000, KEEP } = process.env;
/** The invariants are checked in rounds, because a later fault can hide the damage of an earlier one. */
const faultsPerRound = 125;
/** Faults come in bursts. The long gaps let a sync or a rebuild get far enough to be hit near its end. */
const gapsMs = [...Array(11).fill(400), 12_000];

test(`${FAULTS} faults, with SEED=${SEED}`, async () => {
  console.log(`SEED=${SEED}`);
  const world = await createWorld();
  const actors = createActors(world, SEED);
  const deck = dealFaults();
  try {
    for (let injected = 0; injected < FAULTS; ) {
      const count = Math.min(faultsPerRound, FAULTS - injected);
      const roundEnd = new AbortController();
      await Promise.all([
        injectFaults(world, deck, count).finally(() => roundEnd.abort()),
        superviseDaemon(world, roundEnd.signal),
        ...actors.map((actor) => actor.work(roundEnd.signal)),
      ]);
      injected += count;
      await recover(world).catch((error) => expect.soft(error.message, "recovery").toBeUndefined());
      for (const [name, check] of Object.entries(invariants))
        expect.soft(await check(world), `${name}, after ${injected} faults`).toEqual([]);
      console.log(`Checked after ${injected} faults and ${world.journal.writes.length} texts.`);
    }
    expect(findUncovered(world.journal), "kinds of fault and of write that never occurred").toEqual([]);
  } finally {
    console.log(`\n${world.journal}\n`);
    if (KEEP) for (const { name, home } of world.machines) cpSync(home, join(KEEP, name), { recursive: true });
  }
});

function* dealFaults() {
  const weights = Object.fromEntries(Object.entries(faults).map(([name, { weight }]) => [name, weight]));
  let dealt = 0;
  for (const name of new SeededRandom(SEED, "faults").deal(weights))
    yield { name, random: new SeededRandom(SEED, dealt++) };
}

async function injectFaults(world, deck, count) {
  const counts = world.journal.faults;
  // A short campaign continues until every kind of fault and write has occurred.
  for (let injected = 0; injected < count || (findUncovered(world.journal).length > 0 && injected < faultsPerRound); ) {
    const { name, random } = deck.next().value;
    await sleep(random.below(random.pick(gapsMs)));
    if ((await faults[name].inject(world, random)) === false) continue;
    counts[name] = (counts[name] ?? 0) + 1;
    injected++;
  }
}

function findUncovered({ faults: counts, writes }) {
  const isAcknowledged = (kind) => writes.some((write) => write.kind === kind && write.isAcknowledged);
  return [
    ...Object.keys(faults).filter((name) => !counts[name]),
    ...writeKinds.filter((kind) => !isAcknowledged(kind)),
  ];
}

/** Brings the machines back in sync with everyday commands alone, and no manual repair. */
async function recover({ desktop, laptop, machines, journal }) {
  for (const machine of machines) machine.setControls({ clockOffsetSeconds: 0 });
  try {
    await desktop.mustRun("daemon", "start");
    for (const machine of machines) expect((await machine.mustRun("history", "import")).skipped).toEqual([]);
    for (const write of journal.writes) write.isAcknowledged ||= write.kind === "turn";
    for (const machine of [desktop, laptop, desktop]) await syncWithRetry(machine);
  } finally {
    await desktop.mustRun("daemon", "stop");
  }
}

/** A git lock that is only seconds old may belong to a running git, so AMS waits before removing it. */
async function syncWithRetry(machine) {
  if ((await machine.byCli({ args: ["sync"] })).answer) return;
  await sleep(12_000);
  await machine.mustRun("sync");
}
