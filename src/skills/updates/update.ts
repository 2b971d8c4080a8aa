import { groupBy } from "../../platform/collections.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { shortHash } from "../../platform/strings.ts";
import type { SkillContext } from "../context.ts";
import { isEdited, readCopies, type SkillSelection, selectUpdatableSkills } from "../folders/inventory.ts";
import type { UpdateResult } from "../schemas.ts";
import type { SourceVersion } from "../sources/catalogue.ts";
import { findListingOrError, orThrow, SourceReader } from "../sources/reader.ts";
import { requireSource } from "../sources/registry.ts";
import { addNews, removeNews } from "../store/news.ts";
import { skillKey } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { applyVersion, checkVersion, stageVersion, unstageVersion } from "./staging.ts";

interface UpdateRequest extends SkillSelection {
  readonly deep?: boolean;
  /** Only report what would change. */
  readonly dry_run?: boolean;
}

/** Applies each new version that nothing holds back, and stages the others. */
export async function updateSkills(
  skillContext: SkillContext,
  request: UpdateRequest,
  reader = new SourceReader(skillContext),
) {
  const skills = selectUpdatableSkills(skillContext, request);
  const latest = await findLatestVersions(skillContext, reader, skills, request.deep);
  const results: UpdateResult[] = [];
  for (const skill of skills) {
    skillContext.monitor.signal?.throwIfAborted();
    const result = await updateSkill(skillContext, skill, latest.get(skill), request);
    if (!request.dry_run) await recordNews(skillContext, skill, result);
    results.push(result);
  }
  return { skills: results, lookups: reader.lookups, passed: results.every(({ error }) => !error) };
}

async function updateSkill(
  skillContext: SkillContext,
  skill: Skill,
  latest: LatestVersion,
  { dry_run }: UpdateRequest,
): Promise<UpdateResult> {
  const { name, scope, project } = skill;
  const copies = readCopies(skill);
  const base = { name, scope, project, edited: isEdited(skill, copies) };
  try {
    const version = orThrow(latest);
    if (!version) {
      if (!dry_run) await unstageVersion(skillContext, skill);
      return { ...base, outcome: skill.source ? "current" : "no_source" };
    }
    const { hash, commit } = version.origin;
    const { holds, change } = checkVersion(skillContext.home, skill, copies, version);
    const found = { ...base, hash, commit, holds, capabilities: change };
    if (dry_run) return { ...found, outcome: "outdated" };
    if (holds.length > 0) await stageVersion(skillContext, skill, version, holds);
    else
      await applyVersion(skillContext, skill, copies, version, {
        action: "update",
        why: "it was clean, and gains no risk",
      });
    return { ...found, outcome: holds.length > 0 ? "staged" : "updated" };
  } catch (thrown) {
    const { code, message, fix } = toAmsError(thrown);
    return { ...base, outcome: "failed", error: { code, message, fix } };
  }
}

/** Updates may run unattended, so their outcome goes in the news. Staging adds its own news. */
async function recordNews(
  { home }: SkillContext,
  skill: Skill,
  { outcome, edited, hash = "", error }: UpdateResult,
): Promise<void> {
  const subject = skillKey(skill);
  const { name } = skill;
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

/** A source's answer for a skill: a new version, undefined if there is none, or an error. */
type LatestVersion = SourceVersion | undefined | AmsError;

/** Asks each source once. Unless `deep` is set, it reads only the skills whose git trees have changed. */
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
    const changed = group.flatMap((skill) => {
      const listing = findListingOrError(catalogue, source, skill.name, skill.origin?.path);
      if (!(listing instanceof AmsError)) return deep || listing.tree !== skill.origin?.tree ? { skill, listing } : [];
      latest.set(skill, listing);
      return [];
    });
    const versions = await catalogue.read(changed.map(({ listing }) => listing));
    for (const [index, { skill }] of changed.entries()) {
      const sourceVersion = versions[index];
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
