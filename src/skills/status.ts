import { type Assessment, assess } from "./assessment.ts";
import {
  copiesOf,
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
    backups: backups.map(({ origin: _, ...backup }) => backup).reverse(),
  };
}

export function lifecycleOf(entry: Stray | Skill) {
  const { state = "discovered", log = [] } = isOnRecord(entry) ? entry : {};
  return { name: entry.name, scope: entry.scope, project: entry.project, state, next: nextStates(state), log };
}

/** By hash, so that the page does not have the daemon scan every skill at each visit. */
const assessed = new Map<string, Assessment>();
const mostRemembered = 256;

/** Of what an agent would read now: an edited copy before the version on record. */
export function assessmentOf({ home }: Warden, entry: Stray | Skill): Assessment {
  const copies = copiesOf(entry).filter(({ hash }) => hash !== null);
  const recorded = isOnRecord(entry) ? entry.hash : "";
  const { hash, files, problem } = copies.find((copy) => copy.hash !== recorded) ?? copies[0] ?? {};
  if (problem) {
    const blank = assess(new Map());
    return { ...blank, manifest: { ...blank.manifest, warnings: [`It was not scanned: ${problem}`] } };
  }
  const assessment = assessed.get(hash ?? recorded) ?? assess(files ?? readVersion(home, recorded));
  if (assessed.size >= mostRemembered) assessed.clear();
  assessed.set(hash ?? recorded, assessment);
  return assessment;
}
