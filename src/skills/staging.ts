import { isDeepStrictEqual } from "node:util";
import type { Copy } from "./copies.ts";
import { place } from "./placement.ts";
import { isInFolders } from "./roster.ts";
import type { Offer } from "./sources/catalogue.ts";
import { type Hold, holds as reasons } from "./states.ts";
import { announce, retract } from "./store/news.ts";
import { keyOf, saveSkill } from "./store/records.ts";
import type { Origin, Skill } from "./store/schema.ts";
import { keepVersion } from "./store/versions.ts";
import { type Deed, logged, type Warden } from "./warden.ts";

/** Keeps a version for a person to review. No agent sees it. */
export async function stage(warden: Warden, skill: Skill, { origin, files }: Offer, holds: Hold[]): Promise<Skill> {
  const [{ home }, { hash }, staged] = [warden, origin, { ...origin, holds }];
  const why = holds.map((hold) => reasons[hold]).join("; ") || "a new version was looked at";
  if (holds.length > 0)
    await announce(home, keyOf(skill), { kind: "staged", name: skill.name, detail: why, version: hash });
  await keepVersion(home, files);
  if (isDeepStrictEqual(skill.staged, staged)) return skill;
  const next = { ...skill, staged };
  return saveSkill(home, skill.staged?.hash === hash ? next : logged(warden, next, { action: "stage", why, hash }));
}

/** For a source that has taken its new version back. */
export async function unstage(warden: Warden, skill: Skill): Promise<Skill> {
  if (!skill.staged) return skill;
  await retract(warden.home, keyOf(skill), ["staged"]);
  const deed = { action: "unstage", why: "its source no longer has that version", hash: skill.staged.hash };
  return saveSkill(warden.home, logged(warden, { ...skill, staged: undefined }, deed));
}

/** The record of a skill that is exactly a version of its source, with nothing left to decide. */
export function atVersion(skill: Skill, origin: Origin): Skill {
  const settled = { patched: undefined, staged: undefined, reviewed: undefined, declined: undefined };
  return { ...skill, ...settled, hash: origin.hash, origin, withdrawn: undefined };
}

/** Makes a version the skill's own. A disabled skill has it when it is next active. */
export async function take(
  warden: Warden,
  skill: Skill,
  copies: readonly Copy[],
  { origin, files }: Offer,
  deed: Deed,
): Promise<Skill> {
  await keepVersion(warden.home, files);
  const wanted = () => (isInFolders(skill) ? origin.hash : null);
  const taken = await place(warden, { before: skill, after: atVersion(skill, origin), copies, wanted, ...deed });
  await retract(warden.home, keyOf(skill), ["staged", "edited"]);
  return taken;
}
