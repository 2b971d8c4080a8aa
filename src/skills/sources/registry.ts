import { updateGlobalConfig } from "../../config/files/global-config.ts";
import type { SkillSource, SkillsConfig } from "../../config/files/skills-config.ts";
import { namePattern } from "../../config/names.ts";
import type { Settings } from "../../config/settings.ts";
import { AmsError } from "../../platform/errors.ts";
import { checkRemote } from "../../platform/git-url.ts";

export interface NamedSource extends SkillSource {
  readonly name: string;
}

/** The source of AMS's own skill, which is shipped and upgraded with the package. */
export const builtInSource: NamedSource = { name: "ams", url: "built-in" };

export function listSources({ config }: Pick<Settings, "config">): NamedSource[] {
  const own = Object.entries(config.skills?.sources ?? {}).map(([name, source]) => ({ name, ...source }));
  return [builtInSource, ...own.filter(({ name }) => name !== builtInSource.name)];
}

export function requireSource(settings: Settings, name: string): NamedSource {
  const source = listSources(settings).find((listed) => listed.name === name);
  if (source) return source;
  throw new AmsError("NOT_FOUND", `There is no source named ${name}.`, "Add it with `ams skills sources add`.");
}

export function nameOfUrl(url: string): string {
  const name = url.replace(/[/\\]*(\.git)?[/\\]*$/, "").replace(/.*[/\\:]/s, "");
  return namePattern.test(name) ? name : "source";
}

/** Resolves a source's name, a URL or a path. A new source is not registered until it has been read. */
export function resolveSource(settings: Settings, nameOrUrl: string, ref?: string): SkillSource {
  const named = listSources(settings).find(({ name }) => name === nameOrUrl);
  return { url: named?.url ?? checkSourceUrl(nameOrUrl), ref: ref ?? named?.ref };
}

export const checkSourceUrl = (url: string) => (url === builtInSource.url ? url : checkRemote(url));

export function editSkillsConfig<T>(home: string, edit: (skills: SkillsConfig) => T): Promise<T> {
  return updateGlobalConfig(home, (config) => {
    config.skills ??= {};
    return edit(config.skills);
  });
}

/** Returns the source's name: the one that it already has, or else an unused one. */
export async function registerSource(
  home: string,
  { url, ref }: SkillSource,
  preferredName = nameOfUrl(url),
): Promise<string> {
  if (url === builtInSource.url) return builtInSource.name;
  return editSkillsConfig(home, (skills) => {
    const known = listSources({ config: { skills } });
    const same = known.find((source) => source.url === url && source.ref === ref);
    if (same) return same.name;
    let name = preferredName;
    for (let suffix = 2; known.some((source) => source.name === name); suffix++)
      name = `${preferredName.slice(0, 60)}-${suffix}`;
    skills.sources = { ...skills.sources, [name]: { url, ref } };
    return name;
  });
}
