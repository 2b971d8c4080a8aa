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

/** Whose memory an operation works on. It is resolved once, when the operation starts. */
export interface Scope {
  readonly repository: Repository;
  readonly policy: RepoPolicy;
  /** Other repositories whose shared notes are searched too. */
  readonly attached: readonly Repository[];
  readonly user: string;
  /** If this is set, searches leave out other projects' items. */
  readonly project?: Project;
  readonly allowedSecrets: AllowList;
}

/** The part of a scope that the configuration alone decides. */
export type MemoryTarget = Pick<Scope, "repository" | "attached" | "user">;
type ScopeRequest = { readonly repository?: string; readonly user?: string };

/** The user's name before it is validated or mapped for a repository. It works even if `resolveMemoryTarget` fails. */
export const requestedUser = (settings: Settings, request: ScopeRequest) =>
  request.user ?? settings.user ?? loginName();

export function resolveMemoryTarget(settings: Settings, request: ScopeRequest = {}): MemoryTarget {
  const { home, config, checkout } = settings;
  const repository =
    request.repository === undefined
      ? resolveRepository(home, config, checkout)
      : findRepository(home, config, request.repository);
  const { attached: attachedNames = [], users = {} } = listRegistrations(config).get(repository.name) ?? {};
  const attached = listRepositories(home, config).filter(({ name }) => attachedNames.includes(name));
  const localUser = requestedUser(settings, request);
  const user = repository.server?.user ?? new Map(Object.entries(users)).get(localUser) ?? localUser;
  return { repository, attached, user: checkName("user", user) };
}

export function resolveScope(settings: Settings, request: ScopeRequest = {}): Scope {
  const { home, config, checkout } = settings;
  const { repository, attached, user } = resolveMemoryTarget(settings, request);
  const policy = readRepoPolicy(repository.root);
  return {
    repository,
    policy,
    attached,
    user,
    project: checkout
      ? resolveCheckoutAcross(checkout, repository, attached, home)
      : settings.namedProject && resolveNamedAcross(settings.namedProject, repository, attached),
    allowedSecrets: [...(config.secrets?.allow ?? []), ...(policy.file?.secrets?.allow ?? [])],
  };
}

/** Each repository has its own id for the project, so the keys from the attached repositories are added. */
function resolveCheckoutAcross(
  checkout: Checkout,
  primary: Repository,
  attached: readonly Repository[],
  home: string,
): Project | undefined {
  // A memory repository is a git checkout too, but a person who works inside it is not in a project.
  if (!checkout.config && [primary, ...attached].some(({ root }) => isWithin(root, checkout.folder))) return undefined;
  const project = resolveCheckoutProject(checkout, primary.root, home);
  const attachedKeys = attached.flatMap(({ root }) => {
    const match = resolveCheckoutProject(checkout, root, home);
    if (match.id) return match.keys;
    // The attached repository may know the project only by a remote that the checkout used to have.
    return resolveNamedProject({ name: match.name, aliases: projectAliases(project) }, root).keys;
  });
  return { ...project, keys: uniq([...project.keys, ...attachedKeys]) };
}

function resolveNamedAcross(named: NamedProject, primary: Repository, attached: readonly Repository[]): Project {
  const project = resolveNamedProject(named, primary.root);
  const identity = "id" in named ? { name: project.name, aliases: projectAliases(project) } : named;
  const attachedKeys = attached.flatMap(({ root }) => resolveNamedProject(identity, root).keys);
  return { ...project, keys: uniq([...project.keys, ...attachedKeys]) };
}

/** The default user name. Teammates may have the same one; the store detects that and asks for another. */
export function loginName(): string {
  try {
    const name = userInfo().username.replace(/[^\p{L}\p{N}._-]+/gu, "-");
    return namePattern.test(name) ? name : "user";
  } catch {
    // A container may run under a user id that has no name.
    return "user";
  }
}
