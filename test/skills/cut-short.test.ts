import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { SkillUpdateScheduler } from "../../src/daemon-server/background/schedulers.ts";
import { readSkills, saveSkill } from "../../src/skills/store/records.ts";
import { eventually } from "../support/daemon.ts";
import { Workstation } from "../support/skills.ts";

test("the daemon puts back a folder that a crash in mid-swap left out, though no round is scheduled", async () => {
  const { box } = await Workstation.with("tdd");
  const { settings } = box.context();
  const [skill] = readSkills(settings.home);
  const folder = box.folders("tdd")[0];
  await saveSkill(settings.home, { ...skill, moving: [{ folder, from: skill.hash, to: skill.hash }] });
  rmSync(folder, { recursive: true });

  const rounds = new SkillUpdateScheduler(() => {});
  rounds.tick(settings);
  await eventually(() => expect(box.bodies("tdd")).toEqual(["Write the test first.", "Write the test first."]));
  await rounds.close();
  expect(readSkills(settings.home)[0].moving).toBeUndefined();
});
