import { existsSync } from "node:fs";
import { join } from "node:path";
import { namePattern } from "../config/names.ts";
import { unique } from "../platform/collections.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { withLock } from "../platform/lock.ts";
import { namesIn } from "../platform/paths.ts";
import { checkSkillName } from "./containment.ts";
import { type Copy, readCopy } from "./copies.ts";
import { mainFile } from "./files.ts";
import { finishPlacing } from "./placement.ts";
import { foldersFor, type Reach, reachesHere, scopeNamed, usableReach } from "./scopes.ts";
import { isWithdrawn } from "./states.ts";
import { storePath } from "./store/paths.ts";
import { type Identity, keyOf, readRecords, readSkills } from "./store/records.ts";
import type { Skill } from "./store/schema.ts";
import { dropUnused, publishedVersions } from "./store/versions.ts";
import type { Warden } from "./warden.ts";

/** A skill in an agent's folder that is on no record. */
export type Stray = Identity & Pick<Skill, "folders">;

export interface Selection {
  readonly names?: readonly string[];
  readonly scope?: string;
}

/** Runs `work` while nothing else changes a skill, once any change that was cut short is finished. */
export function holdingSkills<T>(warden: Pick<Warden, "home" | "monitor">, work: () => Promise<T>): Promise<T> {
  const { home, monitor } = warden;
  const onWait = () => monitor.say?.("Waiting for another `ams skills` to finish.");
  return withLock(storePath(home, "skills.lock"), { timeoutMs: 180_000, signal: monitor.signal, onWait }, async () => {
    const earlier = readSkills(home);
    for (const skill of earlier.filter(({ moving }) => moving)) {
      await finishPlacing(warden, skill).catch((error) =>
        monitor.say?.(`The last change to ${skill.name} could not be finished: ${messageOf(error)}`),
      );
    }
    const result = await work();
    const { skills, damage } = readRecords(home);
    if (damage.length === 0) dropUnused(home, publishedVersions(earlier), skills);
    return result;
  });
}

export const isInFolders = ({ state, uninstalled }: Skill) => !uninstalled && !isWithdrawn(state);

/** Not one of a project that has been deleted or moved. */
export const isReachable = ({ project }: Identity) => project === undefined || existsSync(project);

/** A folder of its name that has appeared in its scope is one of a skill's copies, not another skill. */
export function installedSkills({ home, settings }: Warden): Skill[] {
  const skills = readSkills(home).filter(({ uninstalled }) => !uninstalled);
  const taken = new Set(skills.flatMap(({ folders }) => folders));
  const reaches = new Map<string, Reach | undefined>();
  return skills.map((skill) => {
    const key = keyOf({ ...skill, name: "" });
    if (!reaches.has(key)) reaches.set(key, usableReach(settings, skill.scope, skill.project));
    const reach = reaches.get(key);
    const appeared = reach ? foldersFor(reach, skill.name).filter((one) => !taken.has(one) && holdsSkill(one)) : [];
    for (const folder of appeared) taken.add(folder);
    return { ...skill, folders: [...skill.folders, ...appeared] };
  });
}

const holdsSkill = (folder: string) => existsSync(join(folder, mainFile));

/** Two records must never answer for one folder. */
export function requireUnclaimed(skill: Stray, others: readonly Skill[]): void {
  const owner = others.find(
    (other) => keyOf(other) !== keyOf(skill) && other.folders.some((folder) => skill.folders.includes(folder)),
  );
  if (!owner) return;
  const message = `The scope ${owner.scope} has a ${skill.name} in the same folder.`;
  throw new AmsError("INVALID_INPUT", message, `Uninstall that first, or give --scope ${owner.scope}.`);
}

export const copiesOf = ({ folders }: Stray) => folders.map(readCopy);

export function distinctCopies(skill: Stray): Copy[] {
  return copiesOf(skill).filter((copy, at, all) => all.findIndex(({ hash }) => hash === copy.hash) === at);
}

/** Whether its folders hold anything but what is on record. A copy that was deleted counts. */
export function isEdited(skill: Skill, copies: readonly Copy[] = copiesOf(skill)): boolean {
  if (isInFolders(skill)) return copies.some(({ hash }) => hash !== skill.hash);
  return copies.some(({ hash }) => hash !== null) || Object.keys(skill.withdrawn ?? {}).length > 0;
}

export function strays(warden: Warden): Stray[] {
  const taken = new Set(installedSkills(warden).flatMap(({ folders }) => folders));
  return reachesHere(warden.settings).flatMap((reach) => {
    const names = unique(reach.folders.flatMap(namesIn)).filter((name) => namePattern.test(name));
    return names.sort().flatMap((name) => {
      const folders = foldersFor(reach, name).filter((one) => !taken.has(one) && holdsSkill(one));
      for (const folder of folders) taken.add(folder);
      return folders.length > 0 ? { ...reach, name, folders } : [];
    });
  });
}

export const everySkill = (warden: Warden): (Stray | Skill)[] => [...installedSkills(warden), ...strays(warden)];

export const isOnRecord = (entry: Stray | Skill): entry is Skill => "state" in entry;

/** Those that may still get a new version. */
export const livingSkills = (warden: Warden, selection: Selection) =>
  select(warden, installedSkills(warden), selection).filter((skill) => skill.state !== "retired" && isReachable(skill));

/** With no names, all. A name must mean one skill: this project's or the user's, before another project's. */
export function select<Entry extends Identity>(
  { settings }: Warden,
  entries: readonly Entry[],
  { names = [], scope }: Selection,
): Entry[] {
  if (scope !== undefined && !entries.some((entry) => entry.scope === scope)) scopeNamed(settings, scope);
  const inScope = entries.filter((entry) => scope === undefined || entry.scope === scope);
  if (names.length === 0) return inScope;
  return unique(names).map((name) => {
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

export function selectOne<Entry extends Identity>(
  warden: Warden,
  entries: readonly Entry[],
  { name, scope }: { name: string; scope?: string },
): Entry {
  return select(warden, entries, { names: [name], scope })[0] as Entry;
}
