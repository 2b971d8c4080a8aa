import { type Assessment, assess } from "./assessment.ts";
import { isRisky } from "./capabilities/names.ts";
import type { Copy } from "./copies.ts";
import {
  distinctCopies,
  everySkill,
  isEdited,
  isOnRecord,
  isReachable,
  type Selection,
  type Stray,
  select,
} from "./roster.ts";
import { nextStates } from "./states.ts";
import type { Skill } from "./store/schema.ts";
import { readVersion } from "./store/versions.ts";
import type { Warden } from "./warden.ts";

export const allSkills = (warden: Warden, selection: Selection) =>
  select(warden, everySkill(warden).filter(isReachable), selection);

/** It asks no source. */
export function statusOf(entry: Stray | Skill) {
  const { name, scope, project, folders } = entry;
  if (!isOnRecord(entry)) {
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

export function lifecycleOf(entry: Stray | Skill) {
  const { state = "discovered", log = [] } = isOnRecord(entry) ? entry : {};
  return { name: entry.name, scope: entry.scope, project: entry.project, state, next: nextStates(state), log };
}

/** By hash, so that the page does not have the daemon scan every skill at each visit. */
const assessed = new Map<Copy["hash"], Assessment>();
const maxRemembered = 256;

/** Of what agents would read now: each copy that differs from the others, the most worrying first. */
export function assessmentsOf({ home }: Warden, entry: Stray | Skill): (Assessment & { folder?: string })[] {
  const copies = distinctCopies(entry).filter(({ hash }) => hash !== null);
  if (copies.length === 0 && isOnRecord(entry)) return [assess(readVersion(home, entry.hash))];
  const worry = (one: Assessment) => one.undeclared.filter(isRisky).length + one.manifest.warnings.length;
  return copies
    .map((copy) => ({ ...assessCopy(copy), ...(copies.length > 1 && { folder: copy.folder }) }))
    .sort((a, b) => worry(b) - worry(a));
}

function assessCopy({ hash, files, problem }: Copy): Assessment {
  if (!files) {
    const blank = assess(new Map());
    return { ...blank, manifest: { ...blank.manifest, warnings: [`It was not scanned: ${problem}`] } };
  }
  const assessment = assessed.get(hash) ?? assess(files);
  if (assessed.size >= maxRemembered) assessed.clear();
  assessed.set(hash, assessment);
  return assessment;
}
