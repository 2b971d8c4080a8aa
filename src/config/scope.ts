import { userInfo } from "node:os";
import { uniq } from "es-toolkit";
import { isWithin } from "../platform/fs/paths.ts";
import type { AllowList } from "../text/secrets/scan.ts";
import { type RepoPolicy, readRepoPolicy } from "./files/repo-file.ts";
import { checkName, namePattern } from "./names.ts";
import type { Checkout } from "./projects/checkout.ts";
import type { NamedProject } from "./projects/identity.ts";
import { type Project, projectAliases, resolveCheckoutProject, resolveNamedProject } from "./projects/projects.ts";
import {
  findRepository,
  listRegistrations,
  listRepositories,
  type Repository,
  resolveRepository,
} from "./repositories.ts";
import type { Settings } from "./settings.ts";

/** Whose memory an operation works on. Resolved once, at the edge. */
export interface Scope {
  readonly repository: Repository;
  readonly policy: RepoPolicy;
  /** Their shared notes are searched too. */
  readonly attached: readonly Repository[];
  readonly user: string;
  /** Where it is set, other projects' items are left out of searches. */
  readonly project?: Project;
  readonly allowedSecrets: AllowList;
}

/** The part of a scope that the configuration alone decides. */
export type MemoryTarget = Pick<Scope, "repository" | "attached" | "user">;
type ScopeRequest = { readonly repository?: string; readonly user?: string };

/** Unchecked, and whatever the repository, so that it can be had where `resolveMemoryTarget` fails. */
export const requestedUser = (settings: Settings, asked: ScopeRequest) => asked.user ?? settings.user ?? loginName();

export function resolveMemoryTarget(settings: Settings, asked: ScopeRequest = {}): MemoryTarget {
  const { home, config, checkout } = settings;
  const repository =
    asked.repository === undefined
      ? resolveRepository(home, config, checkout)
      : findRepository(home, config, asked.repository);
  const { attached: attachedNames = [], users = {} } = listRegistrations(config).get(repository.name) ?? {};
  const attached = listRepositories(home, config).filter(({ name }) => attachedNames.includes(name));
  const named = requestedUser(settings, asked);
  const user = repository.server?.user ?? new Map(Object.entries(users)).get(named) ?? named;
  return { repository, attached, user: checkName("user", user) };
}

export function resolveScope(settings: Settings, asked: ScopeRequest = {}): Scope {
  const { home, config, checkout } = settings;
  const { repository, attached, user } = resolveMemoryTarget(settings, asked);
  const policy = readRepoPolicy(repository.root);
  return {
    repository,
    policy,
    attached,
    user,
    project: checkout
      ? projectAcross(checkout, repository, attached, home)
      : settings.namedProject && namedAcross(settings.namedProject, repository, attached),
    allowedSecrets: [...(config.secrets?.allow ?? []), ...(policy.file?.secrets?.allow ?? [])],
  };
}

/** Each repository has its own id for the project. */
function projectAcross(
  checkout: Checkout,
  own: Repository,
  attached: readonly Repository[],
  home: string,
): Project | undefined {
  // A memory is under git too, but a person who stands in it is in no project.
  if (!checkout.config && [own, ...attached].some(({ root }) => isWithin(root, checkout.folder))) return undefined;
  const project = resolveCheckoutProject(checkout, own.root, home);
  const inAttached = attached.flatMap(({ root }) => {
    const theirs = resolveCheckoutProject(checkout, root, home);
    // The team's record may have only a remote that the checkout once had.
    return (theirs.id ? theirs : resolveNamedProject({ name: theirs.name, aliases: projectAliases(project) }, root))
      .keys;
  });
  return { ...project, keys: uniq([...project.keys, ...inAttached]) };
}

function namedAcross(named: NamedProject, own: Repository, attached: readonly Repository[]): Project {
  const project = resolveNamedProject(named, own.root);
  const identity = "id" in named ? { name: project.name, aliases: projectAliases(project) } : named;
  return {
    ...project,
    keys: uniq([...project.keys, ...attached.flatMap(({ root }) => resolveNamedProject(identity, root).keys)]),
  };
}

/** The default user. Where team mates have the same, ledger/namesakes.ts tells them apart. */
export function loginName(): string {
  try {
    const name = userInfo().username.replace(/[^\p{L}\p{N}._-]+/gu, "-");
    return namePattern.test(name) ? name : "user";
  } catch {
    return "user"; // a container may run under an id that has no name
  }
}
