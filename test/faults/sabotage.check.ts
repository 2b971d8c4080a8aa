import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verdicts } from "./invariants.ts";
import { Chance } from "./random.ts";
import { risePerMinute, risesAllowed } from "./trend.ts";
import { createWorld } from "./world.ts";

// A verdict that cannot fail proves nothing.

test("each verdict passes a sound memory, and fails one that is spoilt", async () => {
  const world = await createWorld();
  const { desktop, laptop, journal } = world;
  expect(await verdicts.noProcessIsLeftOver(world)).toEqual([expect.stringContaining("daemon start")]);
  await desktop.must("daemon", "stop");

  world.machines = [laptop];
  const note = Object.assign(journal.compose("note", laptop, new Chance(1, "")), { isAcknowledged: true });
  expect(verdicts.everyWriteIsThereOnce(world)).toEqual([expect.stringContaining("0 times")]);
  await laptop.must("write", "notes/a.md", "--body", note.text);
  await laptop.must("index");
  for (const verdict of Object.values(verdicts)) expect(await verdict(world)).toEqual([]);

  const differences = await verdicts.theIndexEqualsARebuiltOne({ machines: [withNoteMissed(laptop)] });
  expect(differences).toContainEqual(expect.stringContaining("search cache"));

  appendFileSync(join(laptop.notes, "notes/a.md"), `${note.text}\n`);
  expect(verdicts.everyWriteIsThereOnce(world)).toEqual([expect.stringContaining("2 times")]);

  const halves = {
    "a.md": `${note.text.slice(0, 20)}\n`,
    "b.md": "",
    "c.json": "{",
    "d.jsonl": "{}\n{",
    "e.tmp": "\n",
  };
  laptop.write(halves);
  expect(verdicts.noFileIsHalfWritten(world)).toHaveLength(Object.keys(halves).length);

  journal.record("write", { error: { code: "INTERNAL", message: "Oops.", fix: "Report it." } });
  expect(verdicts.everyErrorIsClear(world)).toHaveLength(1);
});

test("a slow leak shows through the saw-tooth of collections", () => {
  const samples = (leak) =>
    Array.from({ length: 210 }, (_, at) => ({ minutes: at / 30, megabytes: 400 + 3 * (at % 11) + (leak * at) / 30 }));
  expect(risePerMinute(samples(0), "megabytes")).toBeLessThan(risesAllowed.megabytes);
  expect(risePerMinute(samples(4), "megabytes")).toBeGreaterThan(risesAllowed.megabytes);
});

/** The rebuilt index gets a note that the kept one never had. */
function withNoteMissed(machine) {
  const must = (...args) => {
    if (!existsSync(machine.indexFolder)) machine.write({ "missed.md": "On the cache.\n" });
    return machine.must(...args);
  };
  return Object.assign(Object.create(machine), { must });
}
