import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { invariants } from "./invariants.ts";
import { SeededRandom } from "./random.ts";
import { maxRisePerMinute, risePerMinute } from "./trend.ts";
import { createWorld } from "./world.ts";

// Tests the invariants themselves, because a check that cannot fail proves nothing.

test("each invariant passes on an intact memory and fails on a damaged one", async () => {
  const world = await createWorld();
  const { desktop, laptop, journal } = world;
  expect(await invariants.noProcessIsLeftOver(world)).toEqual([expect.stringContaining("daemon start")]);
  await desktop.mustRun("daemon", "stop");

  world.machines = [laptop];
  const note = Object.assign(journal.compose("note", laptop, new SeededRandom(1, "")), { isAcknowledged: true });
  expect(invariants.everyWriteIsThereOnce(world)).toEqual([expect.stringContaining("0 times")]);
  await laptop.mustRun("write", "notes/a.md", "--body", note.text);
  await laptop.mustRun("index");
  for (const check of Object.values(invariants)) expect(await check(world)).toEqual([]);

  const differences = await invariants.theIndexEqualsARebuiltOne({ machines: [withNoteMissed(laptop)] });
  expect(differences).toContainEqual(expect.stringContaining("search cache"));

  appendFileSync(join(laptop.notes, "notes/a.md"), `${note.text}\n`);
  expect(invariants.everyWriteIsThereOnce(world)).toEqual([expect.stringContaining("2 times")]);

  const partialFiles = {
    "a.md": `${note.text.slice(0, 20)}\n`,
    "b.md": "",
    "c.json": "{",
    "d.jsonl": "{}\n{",
    "e.tmp": "\n",
  };
  laptop.write(partialFiles);
  expect(invariants.noFileIsHalfWritten(world)).toHaveLength(Object.keys(partialFiles).length);

  journal.record("write", { error: { code: "INTERNAL", message: "Oops.", fix: "Report it." } });
  expect(invariants.everyErrorIsClear(world)).toHaveLength(1);
});

test("a slow leak shows through the saw-tooth of collections", () => {
  const samples = (leak) =>
    Array.from({ length: 210 }, (_, at) => ({ minutes: at / 30, megabytes: 400 + 3 * (at % 11) + (leak * at) / 30 }));
  expect(risePerMinute(samples(0), "megabytes")).toBeLessThan(maxRisePerMinute.megabytes);
  expect(risePerMinute(samples(4), "megabytes")).toBeGreaterThan(maxRisePerMinute.megabytes);
});

/** Adds a note just before the rebuild, so that the rebuilt index differs from the incremental one. */
function withNoteMissed(machine) {
  const mustRun = (...args) => {
    if (!existsSync(machine.indexFolder)) machine.write({ "missed.md": "On the cache.\n" });
    return machine.mustRun(...args);
  };
  return Object.assign(Object.create(machine), { mustRun });
}
