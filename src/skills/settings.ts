import type { SkillScope, SkillSource } from "../config/files/skills-config.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { absolutePath } from "../platform/fs/paths.ts";
import { checkRemote } from "../platform/git-url.ts";
import { requirePersonForSkill, type SkillContext } from "./context.ts";
import { listInstalledSkills } from "./folders/inventory.ts";
import {
  builtInScopes,
  listSkillScopes,
  requireSkillScope,
  resolveSkillScope,
  skillFoldersOf,
} from "./folders/scopes.ts";
import { lastSnapshotOf, SourceReader } from "./sources/reader.ts";
import {
  builtInSource,
  editSkillsConfig,
  listSources,
  type NamedSource,
  registerSource,
  requireSource,
} from "./sources/registry.ts";

// Lists, adds and removes the sources and scopes in the global configuration.

const skillsFrom = (skillContext: SkillContext, source: string) =>
  listInstalledSkills(skillContext).flatMap((skill) => (skill.source === source ? skill.name : []));

function describeSource(skillContext: SkillContext, source: NamedSource) {
  const { at, skills, ...snapshot } = lastSnapshotOf(skillContext.home, source) ?? { skills: [] };
  return {
    ...source,
    ...snapshot,
    checked: source === builtInSource ? undefined : at,
    skills,
    installed: skillsFrom(skillContext, source.name),
  };
}

/** Describes each source as it last answered. Only the built-in source is read afresh. */
export async function describeSources(skillContext: SkillContext) {
  await new SourceReader(skillContext).open(builtInSource);
  return listSources(skillContext.settings).map((source) => describeSource(skillContext, source));
}

/** If the name is taken, that source is pointed at the new address, and its skills follow. */
export async function addSource(skillContext: SkillContext, input: SkillSource & { name?: string }) {
  const { home, settings } = skillContext;
  const source = { url: checkRemote(input.url), ref: input.ref };
  refuseBuiltIn(input.name);
  const isTaken = listSources(settings).some(({ name }) => name === input.name);
  if (isTaken) requirePersonForSkill(skillContext, `sources add URL --name ${input.name}`);
  await new SourceReader(skillContext).require(source);
  const name = input.name ?? (await registerSource(home, source));
  await editSkillsConfig(home, (skills) => Object.assign(skills, { sources: { ...skills.sources, [name]: source } }));
  return describeSource(skillContext, { name, ...source });
}

export async function removeSource(skillContext: SkillContext, name: string): Promise<void> {
  refuseBuiltIn(requireSource(skillContext.settings, name).name);
  const skillNames = skillsFrom(skillContext, name);
  if (skillNames.length > 0)
    throw new AmsError(
      "INVALID_INPUT",
      `The source ${name} still has ${skillNames.join(", ")}.`,
      "Uninstall them first.",
    );
  await editSkillsConfig(skillContext.home, (skills) => delete skills.sources?.[name]);
}

function refuseBuiltIn(name: string | undefined): void {
  if (name === builtInSource.name)
    throw new AmsError("INVALID_INPUT", `The source ${name} is built in.`, "Choose another name.");
}

function describeScope(skillContext: SkillContext, name: string, scope: SkillScope) {
  const { settings } = skillContext;
  const { agents = [], inProject = false, index = false } = scope;
  const skills = listInstalledSkills(skillContext).filter((skill) => skill.scope === name).length;
  const summary = { name, agents, in_project: inProject, index, skills };
  try {
    const { folders } = resolveSkillScope(settings, name, scope);
    return { ...summary, folders };
  } catch (error) {
    // A project scope is expected to have no folders outside a project.
    const isOutsideProject = inProject && !settings.checkout;
    return { ...summary, folders: [], ...(!isOutsideProject && { problem: messageOf(error) }) };
  }
}

export const describeScopes = (skillContext: SkillContext) =>
  Array.from(listSkillScopes(skillContext.settings), ([name, scope]) => describeScope(skillContext, name, scope));

/** Makes a scope, or changes the given fields of one. Its skills stay where they are until they are installed again. */
export async function addScope(skillContext: SkillContext, name: string, input: SkillScope) {
  const earlier = listSkillScopes(skillContext.settings).get(name);
  const inProject = input.inProject ?? earlier?.inProject;
  const folders = inProject ? input.folders : input.folders?.map((folder) => absolutePath(folder));
  const changes = Object.entries({ ...input, folders }).filter(([, value]) => value !== undefined);
  const scope: SkillScope = { ...earlier, ...Object.fromEntries(changes) };
  for (const agent of scope.agents ?? []) skillFoldersOf(agent);
  if (!scope.agents?.length && !scope.folders?.length)
    throw new AmsError("INVALID_INPUT", `The scope ${name} would have no folder.`, "Give an --agent or a --folder.");
  await editSkillsConfig(skillContext.home, (skills) =>
    Object.assign(skills, { scopes: { ...skills.scopes, [name]: scope } }),
  );
  return describeScope(skillContext, name, scope);
}

/** Removing a built-in scope resets it. */
export async function removeScope(skillContext: SkillContext, name: string): Promise<void> {
  requireSkillScope(skillContext.settings, name);
  const skillNames = listInstalledSkills(skillContext).flatMap((skill) => (skill.scope === name ? skill.name : []));
  if (skillNames.length > 0 && !Object.hasOwn(builtInScopes, name))
    throw new AmsError(
      "INVALID_INPUT",
      `The scope ${name} still has ${skillNames.join(", ")}.`,
      "Uninstall them first.",
    );
  await editSkillsConfig(skillContext.home, (skills) => delete skills.scopes?.[name]);
}
