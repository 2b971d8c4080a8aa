import { readJsonFile } from "../../config/json-file.ts";
import { replaceFile, toJsonFile } from "../../platform/durable.ts";
import { messageOf } from "../../platform/errors.ts";
import { fingerprint } from "../../platform/hash.ts";
import { namesIn } from "../../platform/paths.ts";
import { storePath } from "./paths.ts";
import { Skill } from "./schema.ts";

export type Identity = Pick<Skill, "name" | "scope" | "project">;

/** No name has an `@`. */
export const keyOf = ({ name, scope, project }: Identity) =>
  [name, scope, ...(project ? [fingerprint(project).slice(0, 10)] : [])].join("@");

const fileOf = (home: string, skill: Identity) => storePath(home, "records", `${keyOf(skill)}.json`);

/** A damaged record costs only its own skill. */
export function readRecords(home: string): { skills: Skill[]; damage: string[] } {
  const [skills, damage] = [[], []] as [Skill[], string[]];
  for (const name of namesIn(storePath(home, "records")).filter((name) => name.endsWith(".json"))) {
    try {
      skills.push(...[readJsonFile(storePath(home, "records", name), Skill) ?? []].flat());
    } catch (error) {
      damage.push(messageOf(error));
    }
  }
  return { skills, damage };
}

export const readSkills = (home: string) => readRecords(home).skills;

export const readSkill = (home: string, skill: Identity) => readJsonFile(fileOf(home, skill), Skill);

/** The caller holds the lock. */
export async function saveSkill(home: string, skill: Skill): Promise<Skill> {
  await replaceFile(fileOf(home, skill), toJsonFile(skill), { alone: true });
  return skill;
}
