import { uniq } from "es-toolkit";
import { hasOriginal, hasPushRemote, shareFirstCommit } from "../config/projects/aliases.ts";
import { lastSourceAliases, type Project, type ProjectRecord, projectAliases } from "../config/projects/projects.ts";
import { randomId } from "../platform/hash.ts";

// How a project's records change with its checkouts. Each function returns all the records, the oldest first.

const linkTo = ({ id }: ProjectRecord) => `project:${id}`;

/** A project that has no record gets its first. */
export function withAliases(project: Project, aliases: readonly string[]): ProjectRecord[] {
  const [oldest = newRecord(project.name), ...others] = project.records;
  // A checkout may be all that two records of one history have in common, as after a rename.
  const links = others.filter((other) => shareFirstCommit(oldest.aliases, other.aliases)).map(linkTo);
  const known = projectAliases(project);
  const learnt = uniq([...aliases, ...links]).filter((alias) => !known.includes(alias));
  return [{ ...oldest, aliases: [...oldest.aliases, ...learnt] }, ...others];
}

export function newRecord(name: string, aliases: string[] = []): ProjectRecord {
  return { id: `p-${randomId()}`, name, created: new Date().toISOString(), aliases };
}

/** Records where the code of the checkout `folder` now comes from. */
export function withSources(project: Project, folder: string, sources: readonly string[]): ProjectRecord[] {
  const [oldest, ...others] = project.records;
  const before = lastSourceAliases(project, folder) ?? [];
  const isSame = before.join() === sources.join();
  // A remote that was only removed is still the last that the checkout had.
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

export function withoutCheckout({ records }: Project, folder: string): ProjectRecord[] {
  const remaining = records.map((record) => {
    if (!record.checkouts) return record;
    const { [folder]: _, ...checkouts } = record.checkouts;
    return { ...record, checkouts };
  });
  return withoutUnusedSources(withoutAliases(remaining, [folder]));
}

/** The remote that a clone has given up may be a starter's, whose next clone is another project. */
function withoutUnusedSources(records: ProjectRecord[]): ProjectRecord[] {
  if (hasOriginal(projectAliases({ records }))) return records;
  const used = records.flatMap(({ checkouts = {} }) => Object.entries(checkouts).flat(2));
  const unused = records.flatMap(({ former_sources = [] }) => former_sources).filter((alias) => !used.includes(alias));
  return withoutAliases(records, unused);
}

/** The records are linked, since those aliases may be what held them together. */
function withoutAliases(records: ProjectRecord[], dropped: readonly string[]): ProjectRecord[] {
  if (!projectAliases({ records }).some((alias) => dropped.includes(alias))) return records;
  return records.map((record, index) => {
    const links = index === 0 ? records.slice(1).map(linkTo) : [];
    return { ...record, aliases: uniq([...record.aliases, ...links]).filter((alias) => !dropped.includes(alias)) };
  });
}
