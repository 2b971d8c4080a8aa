import { LRUCache } from "lru-cache";
import { isRisky } from "./capabilities.ts";
import type { SkillContext } from "./context.ts";
import type { SkillCopy } from "./files.ts";
import {
  isEdited,
  isReachable,
  isTracked,
  listAllSkills,
  readDistinctCopies,
  type SkillSelection,
  selectSkills,
  type UntrackedSkill,
} from "./folders/inventory.ts";
import { type Assessment, assessSkill } from "./scan/assessment.ts";
import { CapabilityReport, SkillIdentity } from "./schemas.ts";
import { describeScopes, describeSources } from "./settings.ts";
import { nextStates } from "./states.ts";
import { unreadNews } from "./store/news.ts";
import { lastRound } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { readSkillVersion } from "./store/versions.ts";

// Describes skills for `ams skills status`, `capabilities` and `lifecycle`, and for the web page.

export const listSkills = (skillContext: SkillContext, selection: SkillSelection) =>
  selectSkills(skillContext, listAllSkills(skillContext).filter(isReachable), selection);

export function describeSkill(entry: UntrackedSkill | Skill) {
  const { name, scope, project, folders } = entry;
  if (!isTracked(entry)) {
    const untouched = { edited: false, patched: false, backups: [] };
    return { name, scope, project, folders, state: "discovered" as const, ...untouched };
  }
  const { state, source, hash, origin, staged, patched = false, backups } = entry;
  return {
    name,
    scope,
    project,
    folders,
    state,
    source,
    hash,
    commit: origin?.commit,
    edited: isEdited(entry),
    patched,
    staged: staged && { hash: staged.hash, commit: staged.commit, holds: staged.holds },
    backups: backups.map(({ hash, at, before, local }) => ({ hash, at, before, local })).reverse(),
  };
}

export function describeLifecycle(entry: UntrackedSkill | Skill) {
  const { state = "discovered", log = [] } = isTracked(entry) ? entry : {};
  return { name: entry.name, scope: entry.scope, project: entry.project, state, next: nextStates(state), log };
}

export function describeCapabilities(skillContext: SkillContext, selection: SkillSelection) {
  return listSkills(skillContext, selection).flatMap((skill) =>
    assessCopies(skillContext, skill).map(({ manifest, evidence, ...report }) => ({
      ...SkillIdentity.parse(skill),
      ...report,
      authority: manifest.authority,
      requires_approval: manifest.requiresApproval,
      suggested_scope: manifest.scope,
      evidence,
      warnings: manifest.warnings,
    })),
  );
}

export async function describeAllSkills(skillContext: SkillContext) {
  const skills = listSkills(skillContext, {}).flatMap((skill) => {
    const [assessment] = assessCopies(skillContext, skill);
    if (!assessment) return [];
    return {
      ...describeSkill(skill),
      ...CapabilityReport.parse(assessment),
      warnings: assessment.manifest.warnings,
      log: describeLifecycle(skill).log.slice(-20),
    };
  });
  return {
    skills,
    sources: await describeSources(skillContext),
    scopes: describeScopes(skillContext),
    news: unreadNews(skillContext.home),
    last_round: lastRound(skillContext.home),
    every_hours: skillContext.settings.config.skills?.everyHours,
  };
}

/** Assessments are cached by content hash, so that the daemon does not scan every skill at each visit to the page. */
const assessments = new LRUCache<string, Assessment>({ max: 256 });

/** Assesses each distinct copy that agents would read now. The copy with the most concerns comes first. */
function assessCopies({ home }: SkillContext, entry: UntrackedSkill | Skill): (Assessment & { folder?: string })[] {
  const copies = readDistinctCopies(entry).filter(({ hash }) => hash !== null);
  if (copies.length === 0 && isTracked(entry)) return [assessSkill(readSkillVersion(home, entry.hash))];
  const concernCount = (assessment: Assessment) =>
    assessment.undeclared.filter(isRisky).length + assessment.manifest.warnings.length;
  return copies
    .map((copy) => ({ ...assessCopy(copy), ...(copies.length > 1 && { folder: copy.folder }) }))
    .sort((a, b) => concernCount(b) - concernCount(a));
}

function assessCopy({ hash, files, problem }: SkillCopy): Assessment {
  if (!files || !hash) {
    const blank = assessSkill(new Map());
    return { ...blank, manifest: { ...blank.manifest, warnings: [`It was not scanned: ${problem}`] } };
  }
  const assessment = assessments.get(hash) ?? assessSkill(files);
  assessments.set(hash, assessment);
  return assessment;
}
