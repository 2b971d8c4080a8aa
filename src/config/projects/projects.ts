import { join } from "node:path";
import { uniq } from "es-toolkit";
import * as z from "zod";
import { compareText } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { readJsonFile } from "../files/json-file.ts";
import { hasPushRemote, isCloneOrOriginal, isIdentifyingAlias } from "./alias-matching.ts";
import { cheapAliases, cloneSourceAliases, defaultProjectName, localCheckoutId, sourceAliases } from "./aliases.ts";
import type { Checkout } from "./checkout.ts";
import { identifyCheckout, type NamedProject } from "./identity.ts";

// Reads a repository's project records, and finds the project that a checkout or a name refers to.

export const projectsFolder = "projects";

/** The file `projects/<id>.json`. Machines that create records independently leave several for one project. */
const ProjectRecord = z.looseObject({
  id: z.string().regex(/^p-[\da-f]{12}$/),
  name: z.string(),
  created: z.string(),
  aliases: z.array(z.string()),
  /** Maps each checkout's `folder:` alias to the source aliases that it was last seen with. */
  checkouts: z.record(z.string(), z.array(z.string())).optional(),
  /** Source aliases that a checkout has since replaced. */
  former_sources: z.array(z.string()).optional(),
  former_names: z.array(z.string()).optional(),
  /** When a person last chose the name. */
  named: z.string().optional(),
});
export type ProjectRecord = z.infer<typeof ProjectRecord>;

export interface Project {
  /** Undefined until something is first written for the project. */
  readonly id: string | undefined;
  readonly name: string;
  /** The values of an item's `project` field that refer to this project: its ids, and its names in lower case. */
  readonly keys: readonly string[];
  /** The project's records, oldest first. */
  readonly records: readonly ProjectRecord[];
}

/**
 * Records that share an alias form one project, under the oldest record's id. Machines thus agree without coordinating.
 */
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
  const projects = groups.map(({ records }) => toProject(records));
  return mergeClones(projects).sort((a, b) => compareText(a.name, b.name));
}

/** Two machines may each have created a record, one for an original and one for its clone. */
function mergeClones(projects: readonly Project[]): Project[] {
  const joined = new Map(projects.map((project) => [project, project.records]));
  for (const project of projects.filter((candidate) => !hasPushRemote(projectAliases(candidate)))) {
    const otherProjects = projects.filter((other) => other !== project);
    const related = findRelatedProject(projectAliases(project), otherProjects);
    const relatedRecords = related && joined.get(related);
    if (!relatedRecords) continue;
    joined.set(related, [...relatedRecords, ...(joined.get(project) ?? [])]);
    joined.delete(project);
  }
  return Array.from(joined, ([project, records]) => (records === project.records ? project : toProject(records)));
}

export const projectAliases = ({ records }: Pick<Project, "records">) => records.flatMap(({ aliases }) => aliases);

/** Finds the project that these aliases are a clone or the original of. If several qualify, none is chosen. */
function findRelatedProject(aliases: readonly string[], projects: readonly Project[]): Project | undefined {
  const commit = aliases.find((alias) => alias.startsWith("root:"))?.split(/[@#]/)[0];
  if (!commit) return undefined;
  const candidates = projects.filter(
    (project) =>
      project.records.some((record) => record.aliases.some((alias) => alias.startsWith(commit))) &&
      isCloneOrOriginal(aliases, projectAliases(project)),
  );
  return candidates.length === 1 ? candidates[0] : undefined;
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

/** Finds the checkout's project in the repository at `root`. If it has no record yet, the result has no id. */
export function resolveCheckoutProject(
  checkout: Checkout,
  root: string,
  home: string,
  projects = listProjects(root),
): Project {
  if (projects.length === 0) return unrecordedProject(defaultProjectName(checkout));
  const formerProject = findFormerProject(checkout, home, projects);
  const otherProjects = projects.filter((project) => project !== formerProject);
  const records = findRecordsByAlias(otherProjects, cheapAliases(checkout, home));
  if (records.length > 0) return toProject(records);
  return (
    findByFirstCommit(identifyCheckout(checkout, home).aliases, otherProjects) ??
    findByFirstCommit(cloneSourceAliases(checkout, home), otherProjects) ??
    unrecordedProject(defaultProjectName(checkout))
  );
}

function findByFirstCommit(aliases: readonly string[], projects: readonly Project[]): Project | undefined {
  return (
    projects.find((project) => findRecordsByAlias([project], aliases).length > 0) ??
    findRelatedProject(aliases, projects)
  );
}

export const lastSourceAliases = ({ records }: Project, folder: string) =>
  records.find(({ checkouts }) => checkouts?.[folder])?.checkouts?.[folder];

/**
 * Finds a project that the checkout belonged to and has now left. Normally a project follows its checkout to a new
 * remote, as after a rename. But if the project has itself moved on from the checkout's old remote, the new remote
 * belongs to a different project: the two were only clones of one starter.
 */
export function findFormerProject(checkout: Checkout, home: string, projects: readonly Project[]): Project | undefined {
  const folder = localCheckoutId(checkout, home);
  return projects.find((project) => {
    const previousSources = lastSourceAliases(project, folder);
    if (!previousSources?.length) return false;
    const formerSources = project.records.flatMap(({ former_sources = [] }) => former_sources);
    const aliases = projectAliases(project);
    const isOutdated = previousSources.every((alias) => formerSources.includes(alias));
    if (!isOutdated && (hasPushRemote(previousSources) || !hasPushRemote(aliases))) return false;
    const currentSources = sourceAliases(checkout, home);
    const isNew = !currentSources.some((alias) => aliases.includes(alias) || formerSources.includes(alias));
    const isPinned = cheapAliases(checkout, home).some((alias) => /^(name|id):/.test(alias) && aliases.includes(alias));
    return (
      isNew &&
      !isPinned &&
      (hasPushRemote(currentSources) || (isOutdated && !hasPushRemote(previousSources) && currentSources.length > 0))
    );
  });
}

/** Like `resolveCheckoutProject`, for a project whose folder is not on this machine. */
export function resolveNamedProject(named: NamedProject, root: string): Project {
  const projects = listProjects(root);
  if ("id" in named)
    return projects.find(({ records }) => records.some(({ id }) => id === named.id)) ?? findProject(root, named.id);
  const nonRootAliases = named.aliases.filter((alias) => !alias.startsWith("root:"));
  // Only the first match counts, so that a clone with a wrong remote cannot join two of a team's projects.
  const project = projects.find((candidate) => findRecordsByAlias([candidate], nonRootAliases).length > 0);
  return project ?? findByFirstCommit(named.aliases, projects) ?? unrecordedProject(named.name);
}

function findRecordsByAlias(projects: readonly Project[], aliases: readonly string[]): ProjectRecord[] {
  return projects.flatMap(({ records }) =>
    records.some((record) => record.aliases.some((alias) => aliases.includes(alias) && isIdentifyingAlias(alias)))
      ? records
      : [],
  );
}

const unrecordedProject = (name: string): Project => ({ id: undefined, name, keys: [name.toLowerCase()], records: [] });

export function findProject(root: string, reference: string): Project {
  const projects = listProjects(root);
  const key = reference.toLowerCase();
  const named = projects.filter(({ name }) => name.toLowerCase() === key);
  const [project, ...otherProjects] = named.length > 0 ? named : projects.filter(({ keys }) => keys.includes(key));
  if (project && otherProjects.length === 0) return project;
  const problem = project ? `${otherProjects.length + 1} projects are named` : "No project has the name or id";
  throw new AmsError(
    "UNKNOWN_PROJECT",
    `${problem} ${JSON.stringify(reference)}.`,
    "Give an id from `ams project list`.",
  );
}
