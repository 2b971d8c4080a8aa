import { readJsonFile } from "../../config/files/json-file.ts";
import { messageOf } from "../../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { fingerprint } from "../../platform/hash.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import type { SkillIdentity } from "../schemas.ts";
import { skillStorePath } from "./paths.ts";
import { Skill } from "./schema.ts";

/** The key is unambiguous, because no name can contain `@`. */
export const skillKey = ({ name, scope, project }: SkillIdentity) =>
  [name, scope, ...(project ? [fingerprint(project).slice(0, 10)] : [])].join("@");

const recordPath = (home: string, skill: SkillIdentity) => skillStorePath(home, "records", `${skillKey(skill)}.json`);

/** A damaged record is reported in `damage`, and does not affect the other skills. */
export function readSkillRecords(home: string): { skills: Skill[]; damage: string[] } {
  const skills: Skill[] = [];
  const damage: string[] = [];
  for (const name of listFolder(skillStorePath(home, "records")).filter((name) => name.endsWith(".json"))) {
    try {
      const skill = readJsonFile(skillStorePath(home, "records", name), Skill);
      if (skill) skills.push(skill);
    } catch (error) {
      damage.push(messageOf(error));
    }
  }
  return { skills, damage };
}

export const readSkills = (home: string) => readSkillRecords(home).skills;

export const readSkill = (home: string, skill: SkillIdentity) => readJsonFile(recordPath(home, skill), Skill);

/** The caller must hold the skills lock. */
export async function saveSkill(home: string, skill: Skill): Promise<Skill> {
  await replaceFile(recordPath(home, skill), formatJsonFile(skill), { isOnlyWriter: true });
  return skill;
}

const lastRoundKey = "last round of skills";

export const lastRound = (home: string) => getState<string>(home, lastRoundKey);
export const recordRound = (home: string) => void setState(home, lastRoundKey, new Date().toISOString());

/** The difference is absolute, so that a clock that was set back does not delay the round. */
export function isRoundDue(home: string, everyHours: number): boolean {
  return Math.abs(Date.now() - new Date(lastRound(home) ?? 0).getTime()) >= everyHours * 3_600_000;
}
