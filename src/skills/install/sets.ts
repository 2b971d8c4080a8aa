import { homedir } from "node:os";
import { join, relative, sep } from "node:path";
import { uniq } from "es-toolkit";
import { readFileIfExists } from "../../config/files/json-file.ts";
import type { SkillScope, SkillSource } from "../../config/files/skills-config.ts";
import { namePattern } from "../../config/names.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { absolutePath, isWithin, realPath } from "../../platform/fs/paths.ts";
import { shortHash } from "../../platform/strings.ts";
import { sharedFolder } from "../../store/layout.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { openStore, withWriteContext } from "../../transactions/write-context.ts";
import type { SkillContext } from "../context.ts";
import { isInFolders, listInstalledSkills, type SkillSelection, selectSkills } from "../folders/inventory.ts";
import { listSkillScopes, type ResolvedScope, requireSkillScope, resolveSkillScope } from "../folders/scopes.ts";
import type { SourceVersion } from "../sources/catalogue.ts";
import type { SourceReader } from "../sources/reader.ts";
import { builtInSource, checkSourceUrl, requireSource } from "../sources/registry.ts";
import { isTrusted } from "../states.ts";
import type { Skill } from "../store/schema.ts";
import { readSet, type SkillSet, setFormat } from "./set-format.ts";

// A skill set pins skills to versions of their sources. It is saved as a lock file, or as a profile in the store.

function whyLeftOut(skill: Skill): string | undefined {
  if (!skill.source || !skill.origin) return "it is no version of a source";
  if (!isInFolders(skill) || !isTrusted(skill.state)) return `it is ${skill.state}`;
  return undefined;
}

/** Builds the set of the user's and this project's skills. A local change cannot be pinned, so it gives a warning. */
function buildSkillSet(skillContext: SkillContext, selection: SkillSelection) {
  const { settings } = skillContext;
  const here = listInstalledSkills(skillContext).filter(
    ({ project }) => !project || project === settings.checkout?.folder,
  );
  const skills = selectSkills(skillContext, here, selection);
  const warnings: string[] = [];
  const pinned = skills.flatMap((skill) => {
    const { name, scope, source, origin } = skill;
    const reason = whyLeftOut(skill);
    if (reason || skill.hash !== origin?.hash)
      warnings.push(reason ? `${name} is left out: ${reason}.` : `${name} is pinned without its local patch.`);
    if (reason || !source || !origin) return [];
    const { commit, path, hash } = origin;
    const folders = skill.folders.map((folder) => toPortablePath(skill, folder));
    return { name, scope, source: requireSource(settings, source), commit, path, hash, folders };
  });
  const scopes = uniq(pinned.map(({ scope }) => scope)).map((name) => [name, requireSkillScope(settings, name)]);
  const set: SkillSet = { format: setFormat, skills: pinned, scopes: Object.fromEntries(scopes) };
  return { set, warnings };
}

/**
 * Returns the set's scopes that this machine lacks. A file from elsewhere may name agents, but never a folder to write
 * in.
 */
export function findMissingScopes({ settings }: SkillContext, set: SkillSet): Record<string, SkillScope> {
  const missing = uniq(set.skills.map(({ scope }) => scope)).filter((name) => !listSkillScopes(settings).has(name));
  return Object.fromEntries(
    missing.map((name) => {
      const scope = Object.hasOwn(set.scopes, name) ? set.scopes[name] : undefined;
      if (scope && !scope.folders?.length) return [name, scope];
      if (!scope)
        throw new AmsError("INVALID_INPUT", `The set uses the scope ${name}, and lacks it.`, "Save it again.");
      const fix = `Say where it is on this machine: ams skills scopes add ${name} --folder DIR`;
      throw new AmsError("NOT_FOUND", `The set uses the scope ${name}, which has folders of its own.`, fix);
    }),
  );
}

/** Reads each skill at its pinned commit and checks its pinned hash, unless `latest` is set. */
export function resolveSetTargets(
  skillContext: SkillContext,
  reader: SourceReader,
  set: SkillSet,
  latest = false,
): Promise<InstallTarget>[] {
  const scopes = new Map(Object.entries(findMissingScopes(skillContext, set)));
  return set.skills.map(async ({ name, scope, commit, path, hash, ...pinned }) => {
    const source = { ...pinned.source, url: checkSourceUrl(pinned.source.url) };
    const resolvedScope = resolveSkillScope(skillContext.settings, scope, scopes.get(scope));
    // AMS's own skill always matches the installed version of AMS.
    const isPinned = !latest && source.url !== builtInSource.url;
    const version = await reader.readSkill(isPinned ? { url: source.url, ref: commit } : source, name, path);
    if (!isPinned || version.origin.hash === hash) return { name, source, resolvedScope, version };
    const message = `${name} at ${shortHash(commit)} is not what was pinned: ${shortHash(version.origin.hash)}, not ${shortHash(hash)}.`;
    throw new AmsError("CANDIDATE_CHANGED", message, "Ask whoever saved the set to save it again.");
  });
}

/** A skill that has been read from its source, with the scope to install it in. */
export interface InstallTarget {
  readonly name: string;
  readonly source: SkillSource & { readonly name?: string };
  readonly resolvedScope: ResolvedScope;
  readonly version: SourceVersion;
}

const profilesFolder = "skill-profiles";
const profilesFolderOf = (store: MemoryStore, shared: boolean) =>
  shared ? `${sharedFolder}/${profilesFolder}` : store.userPath(profilesFolder);

const profilePath = (store: MemoryStore, name: string, shared: boolean) =>
  `${profilesFolderOf(store, shared)}/${name}.json`;

/** Lists the user's own profiles, and then the team's. */
function listProfiles(store: MemoryStore): { name: string; shared: boolean; path: string }[] {
  return [false, true].flatMap((shared) =>
    store
      .list(profilesFolderOf(store, shared))
      .flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? [])
      .filter((name) => namePattern.test(name))
      .map((name) => ({ name, shared, path: profilePath(store, name, shared) })),
  );
}

const readProfileAt = (store: MemoryStore, path: string) =>
  readSet(store.read(path) ?? Buffer.alloc(0), store.absolutePath(path));

export function readProfile(store: MemoryStore, name: string): SkillSet {
  const profile = listProfiles(store).find((listed) => listed.name === name);
  if (profile) return readProfileAt(store, profile.path);
  throw new AmsError(
    "NOT_FOUND",
    `There is no profile named ${name}.`,
    "Run `ams sync`, then `ams skills profile list`.",
  );
}

/** Makes a path the same on any machine, and keeps the home folder's name out of the file. */
function toPortablePath({ project }: Skill, folder: string): string {
  const [base, prefix] = project ? [project, ""] : [realPath(homedir()), "~/"];
  return isWithin(base, folder) ? prefix + relative(base, folder).replaceAll(sep, "/") : folder;
}

export async function lockSkills(
  skillContext: SkillContext,
  request: SkillSelection & { write?: boolean; out?: string },
) {
  const { set, warnings } = buildSkillSet(skillContext, request);
  const { checkout, workingFolder = process.cwd() } = skillContext.settings;
  if (!request.write && !request.out) return { ...set, warnings };
  const path = request.out ? absolutePath(request.out) : join(checkout?.folder ?? workingFolder, "skills-lock.json");
  // Other installers use the same file name.
  if (readFileIfExists(path)?.includes(setFormat) === false)
    throw new AmsError("INVALID_INPUT", `${path} is not AMS's, so it was left alone.`, "Name another file with --out.");
  await replaceFile(path, formatJsonFile(set));
  return { ...set, warnings, path };
}

export function saveProfile(
  context: Context,
  skillContext: SkillContext,
  request: SkillSelection & { name: string; shared?: boolean },
) {
  const { name, shared = false } = request;
  const { set, warnings } = buildSkillSet(skillContext, request);
  if (set.skills.length === 0)
    throw new AmsError(
      "NOT_FOUND",
      `There is no skill to save. ${warnings.join(" ")}`.trim(),
      "Install one from a source.",
    );
  return withWriteContext(context, {}, async ({ store }) => {
    const path = profilePath(store, name, shared);
    await store.writeJson(path, store.sanitize(set));
    const result = { name, shared, path, skills: set.skills.map((skill) => skill.name), warnings };
    return { result, message: `Save the skill profile ${name}` };
  });
}

export async function describeProfiles(context: Context) {
  const store = await openStore(context, context.scope);
  return listProfiles(store).map((profile) => {
    try {
      return { ...profile, skills: readProfileAt(store, profile.path).skills.map(({ name }) => name) };
    } catch (error) {
      return { ...profile, skills: [], problem: messageOf(error) };
    }
  });
}
