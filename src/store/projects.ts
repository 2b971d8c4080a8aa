import { isDeepStrictEqual } from "node:util";
import type { Checkout } from "../config/checkout.ts";
import { localIdentityOf, sourceAliases } from "../config/project-aliases.ts";
import { noteCheckout } from "../config/project-folders.ts";
import { identify, type NamedProject } from "../config/project-identity.ts";
import { isShared } from "../config/project-matching.ts";
import {
  aliasesOf,
  listProjects,
  type Project,
  type ProjectRecord,
  projectLeftBy,
  projectNamed,
  projectOf,
  projectsFolder,
  toProject,
} from "../config/projects.ts";
import { uniq } from "es-toolkit";
import { fingerprint } from "../platform/hash.ts";
import { screen } from "../text/screen.ts";
import type { MemoryStore } from "./memory-store.ts";
import { newRecord, withAliases, withoutCheckout, withSources } from "./project-records.ts";

function save(store: MemoryStore, record: ProjectRecord): Promise<void> {
  return store.writeJson(`${projectsFolder}/${record.id}.json`, record);
}

/** Mints the checkout's project, or teaches it what the checkout has gained: a first commit, a new remote. */
export async function registerProject(store: MemoryStore, checkout: Checkout): Promise<Project> {
  noteCheckout(store.home, checkout);
  const known = listProjects(store.root);
  const left = projectLeftBy(checkout, store.home, known);
  if (left) await saveChanged(store, left, withoutCheckout(left, localIdentityOf(checkout, store.home)));
  const project = projectOf(checkout, store.root, store.home, known);
  return saveChanged(store, project, recordsWith(store, project, checkout));
}

function recordsWith(store: MemoryStore, project: Project, checkout: Checkout): ProjectRecord[] {
  const { home } = store;
  const screened = (aliases: string[]) => store.screen(aliases, "the project's remote");
  const taught = withAliases(project, screened(identify(checkout, home).aliases));
  return withSources(toProject(taught), localIdentityOf(checkout, home), screened(sourceAliases(checkout, home)));
}

/** The same for a checkout on another machine. */
export async function registerNamedProject(store: MemoryStore, named: NamedProject): Promise<Project> {
  const project = projectNamed(named, store.root);
  if ("id" in named) return project;
  const taken = new Set(listProjects(store.root).flatMap(aliasesOf).filter(isShared));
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
      const isLeftAlone = !named && aliasesOf({ records }).every((alias) => alias.startsWith("path:"));
      return isLeftAlone || aliases.includes(aliasOfLost()) ? id : [];
    }),
  );
}

/** So that a clone is recognised even if nothing has been written since the first commit or a new remote. */
export async function keepProjectKnown(store: MemoryStore, checkout: Checkout | undefined): Promise<void> {
  const { project, policy } = store.scope;
  if (!checkout || !project?.id || policy.refusal) return;
  noteCheckout(store.home, checkout);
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
