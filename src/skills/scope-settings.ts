import type { SkillScope } from "../config/skills-config.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { absolutePath } from "../platform/paths.ts";
import { installedSkills } from "./roster.ts";
import { builtInScopes, reachOf, scopeNamed, scopesOf, skillFoldersOf } from "./scopes.ts";
import { editSkillsConfig } from "./sources/registry.ts";
import type { Warden } from "./warden.ts";

function describe(warden: Warden, name: string, scope: SkillScope) {
  const { settings } = warden;
  const { agents = [], inProject = false, index = false } = scope;
  const skills = installedSkills(warden).filter((skill) => skill.scope === name).length;
  const about = { name, agents, in_project: inProject, index, skills };
  try {
    const { folders } = reachOf(settings, name, scope);
    return { ...about, folders };
  } catch (error) {
    return { ...about, folders: [], ...(!(inProject && !settings.checkout) && { problem: messageOf(error) }) };
  }
}

export const describeScopes = (warden: Warden) =>
  Array.from(scopesOf(warden.settings), ([name, scope]) => describe(warden, name, scope));

/** Makes a scope, or changes what is given of one. Skills that it has stay where they are until installed again. */
export async function addScope(warden: Warden, name: string, given: SkillScope) {
  const earlier = scopesOf(warden.settings).get(name);
  const inProject = given.inProject ?? earlier?.inProject;
  const folders = inProject ? given.folders : given.folders?.map((folder) => absolutePath(folder));
  const changes = Object.entries({ ...given, folders }).filter(([, value]) => value !== undefined);
  const scope: SkillScope = { ...earlier, ...Object.fromEntries(changes) };
  for (const agent of scope.agents ?? []) skillFoldersOf(agent);
  if (!scope.agents?.length && !scope.folders?.length)
    throw new AmsError("INVALID_INPUT", `The scope ${name} would have no folder.`, "Give an --agent or a --folder.");
  await editSkillsConfig(warden.home, (skills) =>
    Object.assign(skills, { scopes: { ...skills.scopes, [name]: scope } }),
  );
  return describe(warden, name, scope);
}

/** A built-in one goes back to how it was. */
export async function removeScope(warden: Warden, name: string): Promise<void> {
  scopeNamed(warden.settings, name);
  const held = installedSkills(warden).flatMap((skill) => (skill.scope === name ? skill.name : []));
  if (held.length > 0 && !Object.hasOwn(builtInScopes, name))
    throw new AmsError("INVALID_INPUT", `The scope ${name} still has ${held.join(", ")}.`, "Uninstall them first.");
  await editSkillsConfig(warden.home, (skills) => delete skills.scopes?.[name]);
}
