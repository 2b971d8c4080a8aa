import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { hasOriginal, hasPushRemote, isIdentifyingAlias, shareFirstCommit } from "../config/projects/alias-matching.ts";
import { localCheckoutId, sourceAliases } from "../config/projects/aliases.ts";
import type { Checkout } from "../config/projects/checkout.ts";
import { recordCheckout } from "../config/projects/checkout-history.ts";
import { identifyCheckout, type NamedProject } from "../config/projects/identity.ts";
import {
  findFormerProject,
  lastSourceAliases,
  listProjects,
  type Project,
  type ProjectRecord,
  projectAliases,
  projectsFolder,
  resolveCheckoutProject,
  resolveNamedProject,
  toProject,
} from "../config/projects/projects.ts";
import { fingerprint, randomId } from "../platform/hash.ts";
import { screen } from "../text/secrets/screen.ts";
import type { MemoryStore } from "./memory-store.ts";

// Writes the project records under `projects/`. config/projects/ reads them, and matches checkouts to them.

function saveRecord(store: MemoryStore, record: ProjectRecord): Promise<void> {
  return store.writeJson(`${projectsFolder}/${record.id}.json`, record);
}

/**
 * Creates the checkout's project, or records what the checkout has gained since, such as a first commit or a
 * remote.
 */
export async function registerProject(store: MemoryStore, checkout: Checkout): Promise<Project> {
  recordCheckout(store.home, checkout);
  const projects = listProjects(store.root);
  const formerProject = findFormerProject(checkout, store.home, projects);
  if (formerProject)
    await saveChanged(store, formerProject, withoutCheckout(formerProject, localCheckoutId(checkout, store.home)));
  const project = resolveCheckoutProject(checkout, store.root, store.home, projects);
  return saveChanged(store, project, recordsWithCheckout(store, project, checkout));
}

function recordsWithCheckout(store: MemoryStore, project: Project, checkout: Checkout): ProjectRecord[] {
  const { home } = store;
  const sanitize = (aliases: string[]) => store.sanitize(aliases, "the project's remote");
  const records = withAliases(project, sanitize(identifyCheckout(checkout, home).aliases));
  return withSources(toProject(records), localCheckoutId(checkout, home), sanitize(sourceAliases(checkout, home)));
}

/** Like `registerProject`, for a checkout on another machine. */
export async function registerNamedProject(store: MemoryStore, named: NamedProject): Promise<Project> {
  const project = resolveNamedProject(named, store.root);
  if ("id" in named) return project;
  const taken = new Set(listProjects(store.root).flatMap(projectAliases).filter(isIdentifyingAlias));
  const aliases = named.aliases.filter((alias) => !taken.has(alias));
  const sanitized = store.sanitize(project, "the project's name");
  return saveChanged(store, project, withAliases(sanitized, store.sanitize(aliases, "the project's remote")));
}

function changedRecords({ records }: Project, updated: readonly ProjectRecord[]): ProjectRecord[] {
  return updated.filter((record) => !records.some((old) => isDeepStrictEqual(old, record)));
}

async function saveChanged(store: MemoryStore, project: Project, updated: readonly ProjectRecord[]): Promise<Project> {
  const changed = changedRecords(project, updated);
  for (const record of changed) await saveRecord(store, record);
  return changed.length > 0 ? toProject(updated) : project;
}

/**
 * Registers a project for a folder that is gone or was never recorded. It is identified by its remote, or else by
 * its path.
 */
export async function registerMissingProject(
  store: MemoryStore,
  folder: string | undefined,
  remote?: string,
): Promise<Project> {
  const isSafe = remote && redactText(remote) === remote;
  const alias = isSafe ? `remote:${remote}` : missingFolderAlias(folder);
  const known = listProjects(store.root).find(({ records }) => records.some(({ aliases }) => aliases.includes(alias)));
  if (known) return known;
  const name = (isSafe ? remote : folder)?.match(/([^/\\]+)[/\\]*$/)?.[1] ?? "unknown";
  const record = newRecord(redactText(name), [alias]);
  await saveRecord(store, record);
  return toProject([record]);
}

const redactText = (text: string) => screen(text).text;
export const missingFolderAlias = (folder = "") => `path:${fingerprint(folder).slice(0, 16)}`;

/**
 * Lists the placeholder projects of chats that have only a path, or no folder, and that nobody has named or merged.
 */
export function unassignedProjectIds(store: MemoryStore): string[] {
  return listProjects(store.root).flatMap(({ records }) =>
    records.flatMap(({ id, aliases, named }) => {
      const isPlaceholder = !named && projectAliases({ records }).every((alias) => alias.startsWith("path:"));
      return isPlaceholder || aliases.includes(missingFolderAlias()) ? id : [];
    }),
  );
}

/**
 * Updates the project's aliases, so that a clone is recognised even if nothing was written since the first commit
 * or a new remote.
 */
export async function refreshProjectRecord(store: MemoryStore, checkout: Checkout | undefined): Promise<void> {
  const { project, policy } = store.scope;
  if (!checkout || !project?.id || policy.refusal) return;
  recordCheckout(store.home, checkout);
  try {
    if (changedRecords(project, recordsWithCheckout(store, project, checkout)).length > 0)
      await store.withLock("files", () => registerProject(store, checkout), { timeoutMs: 0 });
  } catch {} // The update can wait for the next call.
}

/** Items refer to a project by its id, so no item is rewritten. */
export async function renameProject(store: MemoryStore, { records: [record] }: Project, name: string): Promise<void> {
  if (!record) return;
  const former_names = uniq([...(record.former_names ?? []), record.name]).filter((former) => former !== name);
  await saveRecord(store, { ...record, name, former_names, named: new Date().toISOString() });
}

export async function mergeProjects(
  store: MemoryStore,
  from: Project,
  { name, records: [record] }: Project,
): Promise<void> {
  if (!record) return;
  const aliases = uniq([...record.aliases, `project:${from.id}`]);
  await saveRecord(store, { ...record, name, aliases, named: new Date().toISOString() });
}

// The functions below work out how a project's records change with its checkouts. Each returns all the records,
// oldest first.

const linkTo = ({ id }: ProjectRecord) => `project:${id}`;

/** Adds aliases to the oldest record, which is created if the project has none. */
function withAliases(project: Project, aliases: readonly string[]): ProjectRecord[] {
  const [oldest = newRecord(project.name), ...others] = project.records;
  // A checkout may be all that two records of one history have in common, as after a rename.
  const links = others.filter((other) => shareFirstCommit(oldest.aliases, other.aliases)).map(linkTo);
  const known = projectAliases(project);
  const newAliases = uniq([...aliases, ...links]).filter((alias) => !known.includes(alias));
  return [{ ...oldest, aliases: [...oldest.aliases, ...newAliases] }, ...others];
}

function newRecord(name: string, aliases: string[] = []): ProjectRecord {
  return { id: `p-${randomId()}`, name, created: new Date().toISOString(), aliases };
}

/** Records where the code of the checkout `folder` now comes from. */
function withSources(project: Project, folder: string, sources: readonly string[]): ProjectRecord[] {
  const [oldest, ...others] = project.records;
  const before = lastSourceAliases(project, folder) ?? [];
  const isSame = before.join() === sources.join();
  // A remote that was removed, and not replaced, still counts as the checkout's last.
  if (!oldest || isSame || sources.length === 0 || (hasPushRemote(before) && !hasPushRemote(sources)))
    return [...project.records];
  const former = uniq([...(oldest.former_sources ?? []), ...before]).filter((alias) => !sources.includes(alias));
  const updated = {
    ...oldest,
    checkouts: { ...oldest.checkouts, [folder]: [...sources] },
    ...((oldest.former_sources || former.length > 0) && { former_sources: former }),
  };
  return withoutUnusedSources([updated, ...others]);
}

function withoutCheckout({ records }: Project, folder: string): ProjectRecord[] {
  const remaining = records.map((record) => {
    if (!record.checkouts) return record;
    const { [folder]: _, ...checkouts } = record.checkouts;
    return { ...record, checkouts };
  });
  return withoutUnusedSources(withoutAliases(remaining, [folder]));
}

/** A remote that a clone has given up may be a template's, whose next clone is another project. */
function withoutUnusedSources(records: ProjectRecord[]): ProjectRecord[] {
  if (hasOriginal(projectAliases({ records }))) return records;
  const used = records.flatMap(({ checkouts = {} }) => Object.entries(checkouts).flat(2));
  const unused = records.flatMap(({ former_sources = [] }) => former_sources).filter((alias) => !used.includes(alias));
  return withoutAliases(records, unused);
}

/** Links the records explicitly, since the dropped aliases may be all that held them together. */
function withoutAliases(records: ProjectRecord[], dropped: readonly string[]): ProjectRecord[] {
  if (!projectAliases({ records }).some((alias) => dropped.includes(alias))) return records;
  return records.map((record, index) => {
    const links = index === 0 ? records.slice(1).map(linkTo) : [];
    return { ...record, aliases: uniq([...record.aliases, ...links]).filter((alias) => !dropped.includes(alias)) };
  });
}
