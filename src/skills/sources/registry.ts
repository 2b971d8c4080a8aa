import { updateGlobalConfig } from "../../config/files/global-config.ts";
import type { SkillSource, SkillsConfig } from "../../config/files/skills-config.ts";
import { namePattern } from "../../config/names.ts";
import type { Settings } from "../../config/settings.ts";
import { AmsError } from "../../platform/errors.ts";
import { checkRemote } from "../../platform/git-url.ts";

export interface NamedSource extends SkillSource {
  readonly name: string;
}

/** AMS's own skill, which comes and is upgraded with the package. */
export const builtInSource: NamedSource = { name: "ams", url: "built-in" };

export function listSources({ config }: Pick<Settings, "config">): NamedSource[] {
  const own = Object.entries(config.skills?.sources ?? {}).map(([name, source]) => ({ name, ...source }));
  return [builtInSource, ...own.filter(({ name }) => name !== builtInSource.name)];
}

export function requireSource(settings: Settings, name: string): NamedSource {
  const source = listSources(settings).find((one) => one.name === name);
  if (source) return source;
  throw new AmsError("NOT_FOUND", `There is no source named ${name}.`, "Add it with `ams skills sources add`.");
}

export function nameOfUrl(url: string): string {
  const name = url.replace(/[/\\]*(\.git)?[/\\]*$/, "").replace(/.*[/\\:]/s, "");
  return namePattern.test(name) ? name : "source";
}

/** What someone meant by a source's name, a URL or a path. It is not registered until it has been read. */
export function resolveSource(settings: Settings, written: string, ref?: string): SkillSource {
  const named = listSources(settings).find(({ name }) => name === written);
  return { url: named?.url ?? checkSourceUrl(written), ref: ref ?? named?.ref };
}

export const checkSourceUrl = (url: string) => (url === builtInSource.url ? url : checkRemote(url));

export function editSkillsConfig<T>(home: string, edit: (skills: SkillsConfig) => T): Promise<T> {
  return updateGlobalConfig(home, (config) => {
    config.skills ??= {};
    return edit(config.skills);
  });
}

/** Returns its name: the one that it has, or else a free one. */
export async function registerSource(
  home: string,
  { url, ref }: SkillSource,
  wanted = nameOfUrl(url),
): Promise<string> {
  if (url === builtInSource.url) return builtInSource.name;
  return editSkillsConfig(home, (skills) => {
    const known = listSources({ config: { skills } });
    const same = known.find((source) => source.url === url && source.ref === ref);
    if (same) return same.name;
    let name = wanted;
    for (let n = 2; known.some((source) => source.name === name); n++) name = `${wanted.slice(0, 60)}-${n}`;
    skills.sources = { ...skills.sources, [name]: { url, ref } };
    return name;
  });
}
