import { existsSync, renameSync } from "node:fs";
import { uniq } from "es-toolkit";
import { type GlobalConfig, updateGlobalConfig } from "../config/files/global-config.ts";
import { checkName } from "../config/names.ts";
import {
  bindProject,
  defaultRepositoryName,
  ensureRegistration,
  findRepository,
  listRegistrations,
  listRepositories,
  type Repository,
  resolveRepository,
} from "../config/repositories.ts";
import { resolveScope } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import { stripCredentials } from "../platform/git-url.ts";
import type { RepositoryDescription } from "./schemas.ts";

// The repositories that this machine knows. Everything here changes only the global configuration and index folders.

export function describeRepository({ name, root, indexDir }: Repository, config: GlobalConfig): RepositoryDescription {
  const { githubUrl, locations = [], attached = [] } = listRegistrations(config).get(name) ?? {};
  return {
    name,
    memory_dir: root,
    index_dir: indexDir,
    github_url: githubUrl ? stripCredentials(githubUrl) : null,
    locations,
    attached,
  };
}

/** Names are compared without case, because on most desktops two such repositories would share an index folder. */
export function requireFreeName(home: string, config: GlobalConfig, name: string): void {
  const lowerName = checkName("repository", name).toLowerCase();
  const taken = listRepositories(home, config).find((repository) => repository.name.toLowerCase() === lowerName);
  if (!taken) return;
  const fix = `Run \`ams repo use ${taken.name}\` to use it, or choose another name.`;
  throw new AmsError("REPOSITORY_EXISTS", `A repository named ${taken.name} is already at ${taken.root}.`, fix, {
    repository: describeRepository(taken, config),
  });
}

export function describeAllRepositories({ settings: { home, config } }: Context) {
  const active = config.activeRepository ?? defaultRepositoryName;
  const repositories = listRepositories(home, config).map((repository) => ({
    ...describeRepository(repository, config),
    active: repository.name === active,
  }));
  return { active, repositories };
}

export function describeCurrentRepository({ settings, caller }: Context): RepositoryDescription {
  return describeRepository(resolveScope(settings, caller).repository, settings.config);
}

/** Makes a repository the machine's default, and the current project's. */
export function useRepository({ settings: { home, checkout } }: Context, name: string): Promise<RepositoryDescription> {
  return updateGlobalConfig(home, (config) => {
    const repository = findRepository(home, config, name);
    config.activeRepository = name;
    // A folder that was never set up follows the default, and goes on doing so.
    if (checkout && (checkout.config || resolveRepository(home, config, checkout).name !== name))
      bindProject(home, config, repository, checkout);
    return describeRepository(repository, config);
  });
}

export function renameRepository(
  { settings: { home } }: Context,
  name: string,
  newName: string,
): Promise<RepositoryDescription> {
  return updateGlobalConfig(home, (config) => {
    const old = findRepository(home, config, name);
    requireFreeName(home, config, newName);
    if (name === defaultRepositoryName) {
      throw new AmsError(
        "INVALID_INPUT",
        `${name} is built in, and keeps its name.`,
        `Register its folder under a second name: ams repo add ${newName} ${old.root}`,
      );
    }
    const rename = (other: string) => (other === name ? newName : other);
    const entries = Object.entries(config.repositories ?? {});
    config.repositories = Object.fromEntries(
      entries.map(([key, entry]) => [rename(key), { ...entry, attached: entry.attached?.map(rename) }]),
    );
    config.activeRepository &&= rename(config.activeRepository);
    const renamed = findRepository(home, config, newName);
    if (existsSync(old.indexDir) && !existsSync(renamed.indexDir)) renameSync(old.indexDir, renamed.indexDir);
    return describeRepository(renamed, config);
  });
}

export function attachRepository({ settings, caller }: Context, name: string): Promise<RepositoryDescription> {
  return updateGlobalConfig(settings.home, (config) => {
    const { repository } = resolveScope(settings, caller);
    if (realPath(findRepository(settings.home, config, name).root) === realPath(repository.root))
      throw new AmsError(
        "INVALID_INPUT",
        `${name} is the repository in use.`,
        "Choose your own with `ams repo use NAME`, then attach the team's.",
      );
    const registration = ensureRegistration(config, repository);
    registration.attached = uniq([...(registration.attached ?? []), name]);
    return describeRepository(repository, config);
  });
}

export function detachRepository({ settings, caller }: Context, name: string): Promise<RepositoryDescription> {
  return updateGlobalConfig(settings.home, (config) => {
    const { repository } = resolveScope(settings, caller);
    const registration = ensureRegistration(config, repository);
    // An unknown name is an error, unless it is attached: a repository that is gone can still be detached.
    if (!registration.attached?.includes(name)) findRepository(settings.home, config, name);
    registration.attached = registration.attached?.filter((other) => other !== name);
    return describeRepository(repository, config);
  });
}
