import { groupBy } from "../../platform/collections.ts";
import { AmsError, type SerializedError, toAmsError } from "../../platform/errors.ts";
import type { SkillContext } from "../context.ts";
import { shortHash } from "../files.ts";
import { isEdited, readCopies, type SkillSelection, selectUpdatableSkills } from "../folders/inventory.ts";
import type { CapabilityChange } from "../scan/assessment.ts";
import type { SourceVersion } from "../sources/catalogue.ts";
import { findListingOrError, orThrow, SourceReader } from "../sources/reader.ts";
import { requireSource } from "../sources/registry.ts";
import type { Hold } from "../states.ts";
import { addNews, removeNews } from "../store/news.ts";
import { type SkillIdentity, skillKey } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { applyVersion, checkVersion, stageVersion, unstageVersion } from "./staging.ts";

export interface UpdateResult extends SkillIdentity {
  readonly outcome: "current" | "outdated" | "updated" | "staged" | "failed" | "no_source";
  readonly edited: boolean;
  /** Of the source's version, where that is another. */
  readonly hash?: string;
  readonly commit?: string;
  readonly holds?: Hold[];
  readonly capabilities?: CapabilityChange;
  readonly error?: SerializedError;
}

export interface UpdateRequest extends SkillSelection {
  readonly deep?: boolean;
  /** Only say how things stand. */
  readonly dry_run?: boolean;
}

export async function updateSkills(
  skillContext: SkillContext,
  request: UpdateRequest,
  reader = new SourceReader(skillContext),
) {
  const skills = selectUpdatableSkills(skillContext, request);
  const latest = await findLatestVersions(skillContext, reader, skills, request.deep);
  const checked: UpdateResult[] = [];
  for (const skill of skills) {
    skillContext.monitor.signal?.throwIfAborted();
    const result = await updateSkill(skillContext, skill, latest.get(skill), request);
    if (!request.dry_run) await recordNews(skillContext, skill, result);
    checked.push(result);
  }
  return { skills: checked, lookups: reader.lookups, passed: checked.every(({ error }) => !error) };
}

async function updateSkill(
  skillContext: SkillContext,
  skill: Skill,
  latest: LatestVersion,
  { dry_run }: UpdateRequest,
): Promise<UpdateResult> {
  const { name, scope, project } = skill;
  const copies = readCopies(skill);
  const about = { name, scope, project, edited: isEdited(skill, copies) };
  try {
    const sourceVersion = orThrow(latest);
    if (!sourceVersion) {
      if (!dry_run) await unstageVersion(skillContext, skill);
      return { ...about, outcome: skill.source ? "current" : "no_source" };
    }
    const { hash, commit } = sourceVersion.origin;
    const { holds, change } = checkVersion(skillContext.home, skill, copies, { hash, files: sourceVersion.files });
    const found = { ...about, hash, commit, holds, capabilities: change };
    if (dry_run) return { ...found, outcome: "outdated" };
    if (holds.length > 0) await stageVersion(skillContext, skill, sourceVersion, holds);
    else
      await applyVersion(skillContext, skill, copies, sourceVersion, {
        action: "update",
        why: "it was clean, and gains no risk",
      });
    return { ...found, outcome: holds.length > 0 ? "staged" : "updated" };
  } catch (thrown) {
    const { code, message, fix } = toAmsError(thrown);
    return { ...about, outcome: "failed", error: { code, message, fix } };
  }
}

/** What happens unwatched must reach the user. Staging announces itself. */
async function recordNews(
  { home }: SkillContext,
  skill: Skill,
  { outcome, edited, hash = "", error }: UpdateResult,
): Promise<void> {
  const [subject, { name }] = [skillKey(skill), skill];
  if (outcome === "updated")
    await addNews(home, subject, { kind: "updated", name, detail: `to ${shortHash(hash)}`, version: hash });
  if (error) await addNews(home, subject, { kind: "failed", name, detail: error.message, version: error.code });
  if (edited) {
    const version = readCopies(skill).map((copy) => copy.hash);
    await addNews(home, subject, {
      kind: "edited",
      name,
      detail: "it is not as it was approved",
      version: version.join(),
    });
  }
  await removeNews(home, subject, [...(error ? [] : ["failed" as const]), ...(edited ? [] : ["edited" as const])]);
}

/** What a skill's source has for it: another version, nothing new, or a reason why it cannot say. */
export type LatestVersion = SourceVersion | undefined | AmsError;

/** Asks each source once, and reads only the skills whose files have changed, unless `deep`. */
export async function findLatestVersions(
  { settings }: SkillContext,
  reader: SourceReader,
  skills: readonly Skill[],
  deep = false,
): Promise<Map<Skill, LatestVersion>> {
  const latest = new Map<Skill, LatestVersion>();

  async function querySource(name: string, group: readonly Skill[]): Promise<void> {
    const source = requireSource(settings, name);
    const catalogue = await reader.require(source);
    const moved = group.flatMap((skill) => {
      const listing = findListingOrError(catalogue, source, skill.name, skill.origin?.path);
      if (!(listing instanceof AmsError)) return deep || listing.tree !== skill.origin?.tree ? { skill, listing } : [];
      latest.set(skill, listing);
      return [];
    });
    const offers = await catalogue.read(moved.map(({ listing }) => listing));
    for (const [index, { skill }] of moved.entries()) {
      const sourceVersion = offers[index];
      if (sourceVersion instanceof AmsError || sourceVersion?.origin.hash !== skill.origin?.hash)
        latest.set(skill, sourceVersion);
    }
  }

  const bySource = [...groupBy(skills, ({ source }) => source)];
  await Promise.all(
    bySource.map(async ([name, group]) => {
      if (name === undefined) return;
      await querySource(name, group).catch((error) => {
        for (const skill of group) latest.set(skill, toAmsError(error));
      });
    }),
  );
  return latest;
}
