import { isDeepStrictEqual } from "node:util";
import { isRisky } from "../capabilities.ts";
import { appendLog, type SkillContext, type SkillEvent } from "../context.ts";
import type { SkillCopy, SkillFiles } from "../files.ts";
import { applyChange } from "../folders/apply-change.ts";
import { isEdited, isInFolders } from "../folders/inventory.ts";
import {
  assessSkill,
  type CapabilityChange,
  capabilitiesOf,
  compareCapabilities,
  listRunnableParts,
} from "../scan/assessment.ts";
import type { SourceVersion } from "../sources/catalogue.ts";
import { type Hold, holdNames, isTrusted, holdReasons as reasons } from "../states.ts";
import { addNews, removeNews } from "../store/news.ts";
import { saveSkill, skillKey } from "../store/records.ts";
import type { Skill, SkillOrigin } from "../store/schema.ts";
import { readSkillVersion, saveVersion } from "../store/versions.ts";

export interface VersionCheck {
  /** With none, the version may go in unasked. */
  readonly holds: Hold[];
  readonly change: CapabilityChange;
}

/** A version is measured against the one on record, so that an edit which nobody approved excuses no gain. */
export function checkVersion(
  home: string,
  skill: Skill,
  copies: readonly SkillCopy[],
  next: { readonly hash: string; readonly files: SkillFiles },
): VersionCheck {
  const approved = readSkillVersion(home, skill.hash);
  const [before, after] = [assessSkill(approved), assessSkill(next.files)];
  const change = compareCapabilities(before, after);
  // A risky capability was approved for what the skill did with it then, and not for anything else.
  const keepsRisk = change.risky.length === 0 && capabilitiesOf(after).some(isRisky);
  const known = listRunnableParts(approved, before.evidence);
  const applies: Record<Hold, boolean> = {
    edited: isEdited(skill, copies),
    patched: skill.patched === true,
    gains_risk: change.risky.length > 0,
    changes_commands: keepsRisk && [...listRunnableParts(next.files, after.evidence)].some((part) => !known.has(part)),
    requires_approval: before.manifest.requiresApproval || after.manifest.requiresApproval,
    not_approved: !isTrusted(skill.state),
    rolled_back: skill.declined?.includes(next.hash) === true,
  };
  return { change, holds: holdNames.filter((hold) => applies[hold]) };
}

/** Keeps a version for a person to review. No agent sees it. */
export async function stageVersion(
  skillContext: SkillContext,
  skill: Skill,
  { origin, files }: SourceVersion,
  holds: Hold[],
): Promise<Skill> {
  const [{ home }, { hash }, staged] = [skillContext, origin, { ...origin, holds }];
  const why = holds.map((hold) => reasons[hold]).join("; ") || "a new version was looked at";
  if (holds.length > 0)
    await addNews(home, skillKey(skill), { kind: "staged", name: skill.name, detail: why, version: hash });
  await saveVersion(home, files);
  if (isDeepStrictEqual(skill.staged, staged)) return skill;
  const next = { ...skill, staged };
  return saveSkill(
    home,
    skill.staged?.hash === hash ? next : appendLog(skillContext, next, { action: "stage", why, hash }),
  );
}

/** For a source that has taken its new version back. */
export async function unstageVersion(skillContext: SkillContext, skill: Skill): Promise<Skill> {
  if (!skill.staged) return skill;
  await removeNews(skillContext.home, skillKey(skill), ["staged"]);
  const event = { action: "unstage", why: "its source no longer has that version", hash: skill.staged.hash };
  return saveSkill(skillContext.home, appendLog(skillContext, { ...skill, staged: undefined }, event));
}

/** The record of a skill that is exactly a version of its source, with nothing left to decide. */
export function atVersion(skill: Skill, origin: SkillOrigin): Skill {
  const settled = { patched: undefined, staged: undefined, reviewed: undefined, declined: undefined };
  return { ...skill, ...settled, hash: origin.hash, origin, withdrawn: undefined };
}

/** Makes a version the skill's own. A disabled skill has it when it is next active. */
export async function applyVersion(
  skillContext: SkillContext,
  skill: Skill,
  copies: readonly SkillCopy[],
  { origin, files }: SourceVersion,
  event: SkillEvent,
): Promise<Skill> {
  await saveVersion(skillContext.home, files);
  const wanted = () => (isInFolders(skill) ? origin.hash : null);
  const taken = await applyChange(skillContext, {
    before: skill,
    after: atVersion(skill, origin),
    copies,
    wanted,
    ...event,
  });
  await removeNews(skillContext.home, skillKey(skill), ["staged", "edited"]);
  return taken;
}
