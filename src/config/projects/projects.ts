import { join } from "node:path";
import { uniq } from "es-toolkit";
import * as z from "zod";
import { compareText } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { readJsonFile } from "../files/json-file.ts";
import {
  cheapAliases,
  cloneSourceAliases,
  defaultProjectName,
  hasPushRemote,
  isCloneOrOriginal,
  isIdentifyingAlias,
  localCheckoutId,
  sourceAliases,
} from "./aliases.ts";
import type { Checkout } from "./checkout.ts";
import { identifyCheckout, type NamedProject } from "./identity.ts";

export const projectsFolder = "projects";

/** `projects/<id>.json`. Machines that mint apart leave several for one project. */
const ProjectRecord = z.looseObject({
  id: z.string().regex(/^p-[\da-f]{12}$/),
  name: z.string(),
  created: z.string(),
  aliases: z.array(z.string()),
  /** By its `folder:` alias, the source aliases that each checkout was last seen with. */
  checkouts: z.record(z.string(), z.array(z.string())).optional(),
  /** Source aliases that a checkout has exchanged for others. */
  former_sources: z.array(z.string()).optional(),
  former_names: z.array(z.string()).optional(),
  /** When a person last chose the name. */
  named: z.string().optional(),
});
export type ProjectRecord = z.infer<typeof ProjectRecord>;

export interface Project {
  /** Undefined until something is written for it. */
  readonly id: string | undefined;
  readonly name: string;
  /** Whatever an item's `project` may say to belong to it: its ids, and in lower case its names. */
  readonly keys: readonly string[];
  /** The oldest first. */
  readonly records: readonly ProjectRecord[];
}

/** Records that share an alias are one project, under the oldest's id. So machines agree without being asked. */
export function listProjects(root: string): Project[] {
  const groups: { aliases: Set<string>; records: ProjectRecord[] }[] = [];
  for (const record of readRecords(root)) {
    const aliases = [`project:${record.id}`, ...record.aliases.filter(isIdentifyingAlias)];
    const joined = groups.filter((group) => aliases.some((alias) => group.aliases.has(alias)));
    for (const group of joined) groups.splice(groups.indexOf(group), 1);
    groups.push({
      aliases: new Set([...aliases, ...joined.flatMap((group) => [...group.aliases])]),
      records: [record, ...joined.flatMap((group) => group.records)],
    });
  }
  return withClonesJoined(groups.map(({ records }) => toProject(records))).sort((a, b) => compareText(a.name, b.name));
}

/** Two machines may each have minted a record, one for an original and one for its clone. */
function withClonesJoined(projects: readonly Project[]): Project[] {
  const joined = new Map(projects.map((project) => [project, project.records]));
  for (const project of projects.filter((one) => !hasPushRemote(projectAliases(one)))) {
    const others = projects.filter((other) => other !== project);
    const relative = relativeOf(projectAliases(project), others);
    const theirs = relative && joined.get(relative);
    if (!theirs) continue;
    joined.set(relative, [...theirs, ...(joined.get(project) ?? [])]);
    joined.delete(project);
  }
  return Array.from(joined, ([project, records]) => (records === project.records ? project : toProject(records)));
}

export const projectAliases = ({ records }: Pick<Project, "records">) => records.flatMap(({ aliases }) => aliases);

/** The one project that these aliases are a clone or the original of. Of several, none is likelier. */
function relativeOf(aliases: readonly string[], known: readonly Project[]): Project | undefined {
  const commit = aliases.find((alias) => alias.startsWith("root:"))?.split(/[@#]/)[0];
  if (!commit) return undefined;
  const relatives = known.filter(
    (project) =>
      project.records.some((record) => record.aliases.some((alias) => alias.startsWith(commit))) &&
      isCloneOrOriginal(aliases, projectAliases(project)),
  );
  return relatives.length === 1 ? relatives[0] : undefined;
}

function readRecords(root: string): ProjectRecord[] {
  const folder = join(root, projectsFolder);
  return listFolder(folder)
    .filter((name) => /^p-[\da-f]{12}\.json$/.test(name))
    .flatMap((name) => readJsonFile(join(folder, name), ProjectRecord) ?? []);
}

export function toProject(unordered: readonly ProjectRecord[]): Project {
  const records = unordered.toSorted((a, b) => compareText(a.created, b.created) || compareText(a.id, b.id));
  const lastNamed = records.toSorted((a, b) => compareText(b.named ?? "", a.named ?? ""))[0];
  const names = records.flatMap(({ name, former_names = [] }) => [name, ...former_names]);
  return {
    id: records[0]?.id,
    name: lastNamed?.name ?? "",
    keys: uniq([...records.map(({ id }) => id), ...names.map((name) => name.toLowerCase())]),
    records,
  };
}

/** The checkout's project in the repository at `root`. */
export function resolveCheckoutProject(
  checkout: Checkout,
  root: string,
  home: string,
  known = listProjects(root),
): Project {
  if (known.length === 0) return unminted(defaultProjectName(checkout));
  const left = findFormerProject(checkout, home, known);
  const others = known.filter((project) => project !== left);
  const records = recordsKnownAs(others, cheapAliases(checkout, home));
  if (records.length > 0) return toProject(records);
  return (
    projectByFirstCommit(identifyCheckout(checkout, home).aliases, others) ??
    projectByFirstCommit(cloneSourceAliases(checkout, home), others) ??
    unminted(defaultProjectName(checkout))
  );
}

function projectByFirstCommit(aliases: readonly string[], known: readonly Project[]): Project | undefined {
  return known.find((project) => recordsKnownAs([project], aliases).length > 0) ?? relativeOf(aliases, known);
}

export const lastSourceAliases = ({ records }: Project, folder: string) =>
  records.find(({ checkouts }) => checkouts?.[folder])?.checkouts?.[folder];

/**
 * A project follows a checkout to a new remote, as after a rename. But if the project has gone on from where this
 * checkout was, the new remote is another project's: the two were only clones of one starter.
 */
export function findFormerProject(checkout: Checkout, home: string, known: readonly Project[]): Project | undefined {
  const folder = localCheckoutId(checkout, home);
  return known.find((project) => {
    const before = lastSourceAliases(project, folder);
    if (!before?.length) return false;
    const former = project.records.flatMap(({ former_sources = [] }) => former_sources);
    const aliases = projectAliases(project);
    const isOutdated = before.every((alias) => former.includes(alias));
    if (!isOutdated && (hasPushRemote(before) || !hasPushRemote(aliases))) return false;
    const now = sourceAliases(checkout, home);
    const isNew = !now.some((alias) => aliases.includes(alias) || former.includes(alias));
    const isPinned = cheapAliases(checkout, home).some((alias) => /^(name|id):/.test(alias) && aliases.includes(alias));
    return isNew && !isPinned && (hasPushRemote(now) || (isOutdated && !hasPushRemote(before) && now.length > 0));
  });
}

/** The same for a project whose folder is not here. */
export function resolveNamedProject(named: NamedProject, root: string): Project {
  const known = listProjects(root);
  if ("id" in named)
    return known.find(({ records }) => records.some(({ id }) => id === named.id)) ?? findProject(root, named.id);
  const plain = named.aliases.filter((alias) => !alias.startsWith("root:"));
  // Only ever one: a clone with a wrong remote must not join two of a team's projects.
  const project = known.find((one) => recordsKnownAs([one], plain).length > 0);
  return project ?? projectByFirstCommit(named.aliases, known) ?? unminted(named.name);
}

function recordsKnownAs(known: readonly Project[], aliases: readonly string[]): ProjectRecord[] {
  return known.flatMap(({ records }) =>
    records.some((one) => one.aliases.some((alias) => aliases.includes(alias) && isIdentifyingAlias(alias)))
      ? records
      : [],
  );
}

const unminted = (name: string): Project => ({ id: undefined, name, keys: [name.toLowerCase()], records: [] });

export function findProject(root: string, reference: string): Project {
  const known = listProjects(root);
  const wanted = reference.toLowerCase();
  const named = known.filter(({ name }) => name.toLowerCase() === wanted);
  const [project, ...others] = named.length > 0 ? named : known.filter(({ keys }) => keys.includes(wanted));
  if (project && others.length === 0) return project;
  const problem = project ? `${others.length + 1} projects are named` : "No project has the name or id";
  throw new AmsError(
    "UNKNOWN_PROJECT",
    `${problem} ${JSON.stringify(reference)}.`,
    "Give an id from `ams project list`.",
  );
}
