import type { SkillSource } from "../../config/skills-config.ts";
import { AmsError } from "../../platform/errors.ts";
import { checkRemote } from "../../platform/git-url.ts";
import { installedSkills } from "../roster.ts";
import { requirePerson, type Warden } from "../warden.ts";
import { builtInSource, editSkillsConfig, register, type Source, sourceNamed, sourcesOf } from "./registry.ts";
import { lastSighted, Upstreams } from "./upstreams.ts";

const skillsFrom = (warden: Warden, source: string) =>
  installedSkills(warden).flatMap((skill) => (skill.source === source ? skill.name : []));

function describe(warden: Warden, source: Source) {
  const { at, skills, ...seen } = lastSighted(warden.home, source) ?? { skills: [] };
  return {
    ...source,
    ...seen,
    checked: source === builtInSource ? undefined : at,
    skills,
    installed: skillsFrom(warden, source.name),
  };
}

/** As each last answered. Only AMS's own is read. */
export async function describeSources(warden: Warden) {
  await new Upstreams(warden).open(builtInSource);
  return sourcesOf(warden.settings).map((source) => describe(warden, source));
}

/** A name that is taken is pointed at the new address, and its skills follow. */
export async function addSource(warden: Warden, given: SkillSource & { name?: string }) {
  const { home, settings } = warden;
  const source = { url: checkRemote(given.url), ref: given.ref };
  requireOwn(given.name);
  const isTaken = sourcesOf(settings).some(({ name }) => name === given.name);
  if (isTaken) requirePerson(warden, `sources add URL --name ${given.name}`);
  await new Upstreams(warden).require(source);
  const name = given.name ?? (await register(home, source));
  await editSkillsConfig(home, (skills) => Object.assign(skills, { sources: { ...skills.sources, [name]: source } }));
  return describe(warden, { name, ...source });
}

export async function removeSource(warden: Warden, name: string): Promise<void> {
  requireOwn(sourceNamed(warden.settings, name).name);
  const used = skillsFrom(warden, name);
  if (used.length > 0)
    throw new AmsError("INVALID_INPUT", `The source ${name} still has ${used.join(", ")}.`, "Uninstall them first.");
  await editSkillsConfig(warden.home, (skills) => delete skills.sources?.[name]);
}

function requireOwn(name: string | undefined): void {
  if (name === builtInSource.name)
    throw new AmsError("INVALID_INPUT", `The source ${name} is built in.`, "Choose another name.");
}
