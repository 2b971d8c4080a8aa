import { isDeepStrictEqual } from "node:util";
import { isRisky } from "../capabilities.ts";
import { appendLog, type SkillContext, type SkillEvent } from "../context.ts";
import type { SkillCopy } from "../files.ts";
import { applyChange } from "../folders/apply-change.ts";
import { isEdited, isInFolders } from "../folders/inventory.ts";
import { assessSkill, capabilitiesOf, compareCapabilities, listRunnableParts } from "../scan/assessment.ts";
import type { CapabilityChange } from "../schemas.ts";
import type { SourceVersion } from "../sources/catalogue.ts";
import { type Hold, holdNames, holdReasons, isTrusted } from "../states.ts";
import { addNews, removeNews } from "../store/news.ts";
import { saveSkill, skillKey } from "../store/records.ts";
import type { Skill, SkillOrigin } from "../store/schema.ts";
import { readSkillVersion, saveVersion } from "../store/versions.ts";

// Decides whether a new version of a skill may be applied, or must be staged for a person to review.

interface VersionCheck {
  /** If there are no holds, the version may be applied without asking. */
  readonly holds: Hold[];
  readonly change: CapabilityChange;
}

/** Compares a version with the recorded one, so that an unapproved local edit cannot excuse a gained capability. */
export function checkVersion(
  home: string,
  skill: Skill,
  copies: readonly SkillCopy[],
  next: SourceVersion,
): VersionCheck {
  const approved = readSkillVersion(home, skill.hash);
  const before = assessSkill(approved);
  const after = assessSkill(next.files);
  const change = compareCapabilities(before, after);
  // A risky capability was approved only for the commands that the skill had at the time.
  const keepsRisk = change.risky.length === 0 && capabilitiesOf(after).some(isRisky);
  const approvedParts = listRunnableParts(approved, before.evidence);
  const applies: Record<Hold, boolean> = {
    edited: isEdited(skill, copies),
    patched: skill.patched === true,
    gains_risk: change.risky.length > 0,
    changes_commands:
      keepsRisk && [...listRunnableParts(next.files, after.evidence)].some((part) => !approvedParts.has(part)),
    requires_approval: before.manifest.requiresApproval || after.manifest.requiresApproval,
    not_approved: !isTrusted(skill.state),
    rolled_back: skill.declined?.includes(next.origin.hash) === true,
  };
  return { change, holds: holdNames.filter((hold) => applies[hold]) };
}

/** Stores a version for a person to review. No agent sees it. */
export async function stageVersion(
  skillContext: SkillContext,
  skill: Skill,
  { origin, files }: SourceVersion,
  holds: Hold[],
): Promise<Skill> {
  const { home } = skillContext;
  const { hash } = origin;
  const staged = { ...origin, holds };
  const why = holds.map((hold) => holdReasons[hold]).join("; ") || "a new version was looked at";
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

/** Drops a staged version that its source no longer has. */
export async function unstageVersion(skillContext: SkillContext, skill: Skill): Promise<Skill> {
  if (!skill.staged) return skill;
  await removeNews(skillContext.home, skillKey(skill), ["staged"]);
  const event = { action: "unstage", why: "its source no longer has that version", hash: skill.staged.hash };
  return saveSkill(skillContext.home, appendLog(skillContext, { ...skill, staged: undefined }, event));
}

/** Returns the record of a skill that exactly matches a version of its source, with no pending decision. */
export function atVersion(skill: Skill, origin: SkillOrigin): Skill {
  const cleared = { patched: undefined, staged: undefined, reviewed: undefined, declined: undefined };
  return { ...skill, ...cleared, hash: origin.hash, origin, withdrawn: undefined };
}

/** Makes a version the skill's current one. A disabled skill gets the files when it is next activated. */
export async function applyVersion(
  skillContext: SkillContext,
  skill: Skill,
  copies: readonly SkillCopy[],
  { origin, files }: SourceVersion,
  event: SkillEvent,
): Promise<Skill> {
  await saveVersion(skillContext.home, files);
  const targetHash = () => (isInFolders(skill) ? origin.hash : null);
  const updated = await applyChange(skillContext, {
    before: skill,
    after: atVersion(skill, origin),
    copies,
    targetHash,
    ...event,
  });
  await removeNews(skillContext.home, skillKey(skill), ["staged", "edited"]);
  return updated;
}
