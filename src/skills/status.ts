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
import { nextStates } from "./states.ts";
import type { Skill } from "./store/schema.ts";
import { readSkillVersion } from "./store/versions.ts";

export const listSkills = (skillContext: SkillContext, selection: SkillSelection) =>
  selectSkills(skillContext, listAllSkills(skillContext).filter(isReachable), selection);

/** It asks no source. */
export function describeSkill(entry: UntrackedSkill | Skill) {
  const { name, scope, project, folders } = entry;
  if (!isTracked(entry)) {
    const untouched = { edited: false, patched: false, backups: [] };
    return { name, scope, project, folders, state: "discovered" as const, ...untouched };
  }
  const { state, source, hash, origin, staged, patched = false, backups } = entry;
  return {
    ...{ name, scope, project, folders, state, source, hash, commit: origin?.commit },
    ...{ edited: isEdited(entry), patched },
    staged: staged && { hash: staged.hash, commit: staged.commit, holds: staged.holds },
    backups: backups.map(({ hash, at, before, local }) => ({ hash, at, before, local })).reverse(),
  };
}

export function describeLifecycle(entry: UntrackedSkill | Skill) {
  const { state = "discovered", log = [] } = isTracked(entry) ? entry : {};
  return { name: entry.name, scope: entry.scope, project: entry.project, state, next: nextStates(state), log };
}

/** By hash, so that the page does not have the daemon scan every skill at each visit. */
const assessed = new Map<SkillCopy["hash"], Assessment>();
const maxRemembered = 256;

/** Of what agents would read now: each copy that differs from the others, the most worrying first. */
export function assessCopies(
  { home }: SkillContext,
  entry: UntrackedSkill | Skill,
): (Assessment & { folder?: string })[] {
  const copies = readDistinctCopies(entry).filter(({ hash }) => hash !== null);
  if (copies.length === 0 && isTracked(entry)) return [assessSkill(readSkillVersion(home, entry.hash))];
  const worry = (one: Assessment) => one.undeclared.filter(isRisky).length + one.manifest.warnings.length;
  return copies
    .map((copy) => ({ ...assessCopy(copy), ...(copies.length > 1 && { folder: copy.folder }) }))
    .sort((a, b) => worry(b) - worry(a));
}

function assessCopy({ hash, files, problem }: SkillCopy): Assessment {
  if (!files) {
    const blank = assessSkill(new Map());
    return { ...blank, manifest: { ...blank.manifest, warnings: [`It was not scanned: ${problem}`] } };
  }
  const assessment = assessed.get(hash) ?? assessSkill(files);
  if (assessed.size >= maxRemembered) assessed.clear();
  assessed.set(hash, assessment);
  return assessment;
}
