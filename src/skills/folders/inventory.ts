import { existsSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { namePattern } from "../../config/names.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import type { SkillContext } from "../context.ts";
import { checkSkillName, mainFile, readCopy, type SkillCopy } from "../files.ts";
import type { SkillIdentity } from "../schemas.ts";
import { isWithdrawn } from "../states.ts";
import { skillStorePath } from "../store/paths.ts";
import { readSkillRecords, readSkills, skillKey } from "../store/records.ts";
import type { Skill } from "../store/schema.ts";
import { deleteUnusedVersions, publishedVersions } from "../store/versions.ts";
import { resumeChange } from "./apply-change.ts";
import {
  foldersFor,
  type ResolvedScope,
  requireSkillScope,
  resolveUsableScopes,
  tryResolveSkillScope,
} from "./scopes.ts";

// Lists the skills in the agents' folders, tracked or not, and selects among them by name and scope.

/** A skill in an agent's folder that AMS has no record of. */
export type UntrackedSkill = SkillIdentity & Pick<Skill, "folders">;

export interface SkillSelection {
  readonly names?: readonly string[];
  readonly scope?: string;
}

/** Runs `work` while no other process changes a skill. Any interrupted change is finished first. */
export function withSkillsLock<T>(
  skillContext: Pick<SkillContext, "home" | "monitor">,
  work: () => Promise<T>,
): Promise<T> {
  const { home, monitor } = skillContext;
  const onWait = () => monitor.say?.("Waiting for another `ams skills` to finish.");
  const options = { timeoutMs: 180_000, signal: monitor.signal, onWait };
  return withLock(skillStorePath(home, "skills.lock"), options, async () => {
    const earlier = readSkills(home);
    for (const skill of earlier.filter(({ moving }) => moving)) {
      await resumeChange(skillContext, skill).catch((error) =>
        monitor.say?.(`The last change to ${skill.name} could not be finished: ${messageOf(error)}`),
      );
    }
    const result = await work();
    const { skills, damage } = readSkillRecords(home);
    if (damage.length === 0) deleteUnusedVersions(home, publishedVersions(earlier), skills);
    return result;
  });
}

export const isInFolders = ({ state, uninstalled }: Skill) => !uninstalled && !isWithdrawn(state);

/** A skill is unreachable if its project has been deleted or moved. */
export const isReachable = ({ project }: SkillIdentity) => project === undefined || existsSync(project);

/** If a folder with a skill's name has appeared in its scope, it counts as one more copy of that skill. */
export function listInstalledSkills({ home, settings }: SkillContext): Skill[] {
  const skills = readSkills(home).filter(({ uninstalled }) => !uninstalled);
  const claimed = new Set(skills.flatMap(({ folders }) => folders));
  const resolvedScopes = new Map<string, ResolvedScope | undefined>();
  return skills.map((skill) => {
    const key = skillKey({ ...skill, name: "" });
    if (!resolvedScopes.has(key)) resolvedScopes.set(key, tryResolveSkillScope(settings, skill.scope, skill.project));
    const resolvedScope = resolvedScopes.get(key);
    const appeared = resolvedScope
      ? foldersFor(resolvedScope, skill.name).filter((folder) => !claimed.has(folder) && containsSkill(folder))
      : [];
    for (const folder of appeared) claimed.add(folder);
    return { ...skill, folders: [...skill.folders, ...appeared] };
  });
}

const containsSkill = (folder: string) => existsSync(join(folder, mainFile));

/** A folder must never belong to two records. */
export function requireUnclaimed(skill: UntrackedSkill, others: readonly Skill[]): void {
  const owner = others.find(
    (other) => skillKey(other) !== skillKey(skill) && other.folders.some((folder) => skill.folders.includes(folder)),
  );
  if (!owner) return;
  const message = `The scope ${owner.scope} has a ${skill.name} in the same folder.`;
  throw new AmsError("INVALID_INPUT", message, `Uninstall that first, or give --scope ${owner.scope}.`);
}

export const readCopies = ({ folders }: UntrackedSkill) => folders.map(readCopy);

export function readDistinctCopies(skill: UntrackedSkill): SkillCopy[] {
  return readCopies(skill).filter(
    (copy, position, all) => all.findIndex(({ hash }) => hash === copy.hash) === position,
  );
}

/** Whether the skill's folders differ from its record. A deleted copy counts as an edit. */
export function isEdited(skill: Skill, copies: readonly SkillCopy[] = readCopies(skill)): boolean {
  if (isInFolders(skill)) return copies.some(({ hash }) => hash !== skill.hash);
  return copies.some(({ hash }) => hash !== null) || Object.keys(skill.withdrawn ?? {}).length > 0;
}

export function findUntrackedSkills(skillContext: SkillContext): UntrackedSkill[] {
  const claimed = new Set(listInstalledSkills(skillContext).flatMap(({ folders }) => folders));
  return resolveUsableScopes(skillContext.settings).flatMap((resolvedScope) => {
    const names = uniq(resolvedScope.folders.flatMap(listFolder)).filter((name) => namePattern.test(name));
    return names.sort().flatMap((name) => {
      const folders = foldersFor(resolvedScope, name).filter((folder) => !claimed.has(folder) && containsSkill(folder));
      for (const folder of folders) claimed.add(folder);
      return folders.length > 0 ? { ...resolvedScope, name, folders } : [];
    });
  });
}

export const listAllSkills = (skillContext: SkillContext): (UntrackedSkill | Skill)[] => [
  ...listInstalledSkills(skillContext),
  ...findUntrackedSkills(skillContext),
];

export const isTracked = (entry: UntrackedSkill | Skill): entry is Skill => "state" in entry;

export const selectUpdatableSkills = (skillContext: SkillContext, selection: SkillSelection) =>
  selectSkills(skillContext, listInstalledSkills(skillContext), selection).filter(
    (skill) => skill.state !== "retired" && isReachable(skill),
  );

/**
 * With no names, selects every entry. A name must match exactly one skill; this project's and the user's skills take
 * precedence over another project's.
 */
export function selectSkills<Entry extends SkillIdentity>(
  { settings }: SkillContext,
  entries: readonly Entry[],
  { names = [], scope }: SkillSelection,
): Entry[] {
  if (scope !== undefined && !entries.some((entry) => entry.scope === scope)) requireSkillScope(settings, scope);
  const inScope = entries.filter((entry) => scope === undefined || entry.scope === scope);
  if (names.length === 0) return inScope;
  return uniq(names).map((name) => {
    const named = inScope.filter((entry) => entry.name === checkSkillName(name));
    const here = named.filter(({ project }) => project === undefined || project === settings.checkout?.folder);
    const [found, ...others] = here.length > 0 ? here : named;
    if (!found) {
      const fix = "`ams skills status` lists them, and `ams skills adopt` takes on one that was put there by hand.";
      throw new AmsError("NOT_FOUND", `AMS keeps no skill named ${checkSkillName(name)}.`, fix);
    }
    if (others.length === 0) return found;
    const places = [found, ...others].map((entry) => [entry.scope, entry.project].filter(Boolean).join(" "));
    const fix = "Choose with --scope, or run it in the project.";
    throw new AmsError("INVALID_INPUT", `There is a ${name} in each of: ${places.join(", ")}.`, fix);
  });
}

export function selectSkill<Entry extends SkillIdentity>(
  skillContext: SkillContext,
  entries: readonly Entry[],
  { name, scope }: { name: string; scope?: string },
): Entry {
  return selectSkills(skillContext, entries, { names: [name], scope })[0] as Entry;
}
