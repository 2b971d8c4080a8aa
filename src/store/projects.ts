import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { isIdentifyingAlias, localCheckoutId, sourceAliases } from "../config/projects/aliases.ts";
import type { Checkout } from "../config/projects/checkout.ts";
import { identifyCheckout, type NamedProject, recordCheckout } from "../config/projects/identity.ts";
import {
  findFormerProject,
  listProjects,
  type Project,
  type ProjectRecord,
  projectAliases,
  projectsFolder,
  resolveCheckoutProject,
  resolveNamedProject,
  toProject,
} from "../config/projects/projects.ts";
import { fingerprint } from "../platform/hash.ts";
import { screen } from "../text/secrets/screen.ts";
import type { MemoryStore } from "./memory-store.ts";
import { newRecord, withAliases, withoutCheckout, withSources } from "./project-records.ts";

function save(store: MemoryStore, record: ProjectRecord): Promise<void> {
  return store.writeJson(`${projectsFolder}/${record.id}.json`, record);
}

/** Mints the checkout's project, or teaches it what the checkout has gained: a first commit, a new remote. */
export async function registerProject(store: MemoryStore, checkout: Checkout): Promise<Project> {
  recordCheckout(store.home, checkout);
  const known = listProjects(store.root);
  const left = findFormerProject(checkout, store.home, known);
  if (left) await saveChanged(store, left, withoutCheckout(left, localCheckoutId(checkout, store.home)));
  const project = resolveCheckoutProject(checkout, store.root, store.home, known);
  return saveChanged(store, project, recordsWith(store, project, checkout));
}

function recordsWith(store: MemoryStore, project: Project, checkout: Checkout): ProjectRecord[] {
  const { home } = store;
  const screened = (aliases: string[]) => store.screen(aliases, "the project's remote");
  const taught = withAliases(project, screened(identifyCheckout(checkout, home).aliases));
  return withSources(toProject(taught), localCheckoutId(checkout, home), screened(sourceAliases(checkout, home)));
}

/** The same for a checkout on another machine. */
export async function registerNamedProject(store: MemoryStore, named: NamedProject): Promise<Project> {
  const project = resolveNamedProject(named, store.root);
  if ("id" in named) return project;
  const taken = new Set(listProjects(store.root).flatMap(projectAliases).filter(isIdentifyingAlias));
  const aliases = named.aliases.filter((alias) => !taken.has(alias));
  const screened = store.screen(project, "the project's name");
  return saveChanged(store, project, withAliases(screened, store.screen(aliases, "the project's remote")));
}

function changedIn({ records }: Project, updated: readonly ProjectRecord[]): ProjectRecord[] {
  return updated.filter((record) => !records.some((old) => isDeepStrictEqual(old, record)));
}

async function saveChanged(store: MemoryStore, project: Project, updated: readonly ProjectRecord[]): Promise<Project> {
  const changed = changedIn(project, updated);
  for (const record of changed) await save(store, record);
  return changed.length > 0 ? toProject(updated) : project;
}

/** For a folder that is gone, or was never recorded: all that can be known of it is its remote, or else its path. */
export async function registerLostProject(
  store: MemoryStore,
  folder: string | undefined,
  remote?: string,
): Promise<Project> {
  const isSafe = remote && screenOf(remote) === remote;
  const alias = isSafe ? `remote:${remote}` : aliasOfLost(folder);
  const known = listProjects(store.root).find(({ records }) => records.some(({ aliases }) => aliases.includes(alias)));
  if (known) return known;
  const record = newRecord(screenOf((isSafe ? remote : folder)?.match(/([^/\\]+)[/\\]*$/)?.[1] ?? "unknown"), [alias]);
  await save(store, record);
  return toProject([record]);
}

const screenOf = (text: string) => screen(text).text;
export const aliasOfLost = (folder = "") => `path:${fingerprint(folder).slice(0, 16)}`;

/** The ids under which chats are kept that have only a path, or no folder, and that no person has named or merged. */
export function idsOfUnplaced(store: MemoryStore): string[] {
  return listProjects(store.root).flatMap(({ records }) =>
    records.flatMap(({ id, aliases, named }) => {
      const isLeftAlone = !named && projectAliases({ records }).every((alias) => alias.startsWith("path:"));
      return isLeftAlone || aliases.includes(aliasOfLost()) ? id : [];
    }),
  );
}

/** So that a clone is recognised even if nothing has been written since the first commit or a new remote. */
export async function keepProjectKnown(store: MemoryStore, checkout: Checkout | undefined): Promise<void> {
  const { project, policy } = store.scope;
  if (!checkout || !project?.id || policy.refusal) return;
  recordCheckout(store.home, checkout);
  try {
    if (changedIn(project, recordsWith(store, project, checkout)).length > 0)
      await store.withLock("files", () => registerProject(store, checkout), { timeoutMs: 0 });
  } catch {} // it can wait for the next call
}

/** Items name a project by its id, so none is rewritten. */
export async function renameProject(store: MemoryStore, { records: [record] }: Project, name: string): Promise<void> {
  if (!record) return;
  const former_names = uniq([...(record.former_names ?? []), record.name]).filter((former) => former !== name);
  await save(store, { ...record, name, former_names, named: new Date().toISOString() });
}

export async function mergeProjects(
  store: MemoryStore,
  from: Project,
  { name, records: [record] }: Project,
): Promise<void> {
  if (!record) return;
  const aliases = uniq([...record.aliases, `project:${from.id}`]);
  await save(store, { ...record, name, aliases, named: new Date().toISOString() });
}
