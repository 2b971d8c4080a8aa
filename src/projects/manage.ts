import { sum, uniq } from "es-toolkit";
import { checkName } from "../config/names.ts";
import { findProject, listProjects, type Project } from "../config/projects/projects.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { statement } from "../platform/sqlite/connection.ts";
import { mergeProjects, renameProject } from "../store/projects.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { requirePerson } from "../transactions/actor.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { withWriteContext } from "../transactions/write-context.ts";
import type { ProjectMergeInput, ProjectRenameInput } from "./schemas.ts";

// Listing, renaming and merging the projects that a repository knows.

export const summarizeProject = ({ id = "", name }: Project) => ({ id, name });

/** Finds a project by its name or id. With no reference, finds the caller's own. */
export function findProjectOrOwn({ scope }: Context, root: string, reference: string | undefined): Project {
  const key = reference ?? scope.project?.id;
  if (key) return findProject(root, key);
  throw new AmsError(
    "UNKNOWN_PROJECT",
    "This folder is in no project that the memory knows.",
    "Name one from `ams project list`, or run `ams project init`.",
  );
}

export function describeProjects(context: Context) {
  return withReadContext(context, ({ db, scope }) => {
    const counts = new Map(
      statement<[string, number]>(db, "SELECT project, count(*) FROM items GROUP BY project").raw().all(),
    );
    const projects = listProjects(scope.repository.root).map((project) => ({
      ...summarizeProject(project),
      items: sum(project.keys.map((key) => counts.get(key) ?? 0)),
      remotes: uniq(
        project.records.flatMap(({ aliases }) => aliases.flatMap((alias) => /^remote:(.*)/.exec(alias)?.[1] ?? [])),
      ),
      current: project.keys.includes(scope.project?.id ?? ""),
    }));
    return { projects };
  });
}

/** With one name, renames the caller's project. With two, renames the project that has the first. */
export function changeProjectName(context: Context, input: ProjectRenameInput) {
  const name = checkName("project", input.new_name ?? input.project);
  return withWriteContext(context, {}, async ({ store }) => {
    const project = findProjectOrOwn(context, store.root, input.new_name === undefined ? undefined : input.project);
    const hasName = (other: Project) => other.id !== project.id && other.name.toLowerCase() === name.toLowerCase();
    if (listProjects(store.root).some(hasName))
      throw new AmsError(
        "INVALID_INPUT",
        `Another project is named ${name}.`,
        "Choose another name, or join the two with `ams project merge`.",
      );
    await renameProject(store, project, store.sanitize(name, "name"));
    return { result: { ...summarizeProject(project), name }, message: `Rename the project ${project.name} to ${name}` };
  });
}

export function mergeProjectInto(context: Context, input: ProjectMergeInput) {
  return withWriteContext(context, {}, async ({ store, actor }) => {
    requirePerson({ store, actor }, "ams project merge");
    const from = findProject(store.root, input.project);
    const into = findProjectOrOwn(context, store.root, input.into);
    if (from.id !== into.id) await mergeProjects(store, from, into);
    const result = { ...summarizeProject(findProject(store.root, into.id ?? "")), merged: summarizeProject(from) };
    return { result, message: `Merge the project ${from.name} into ${into.name} (${describeActor(actor)})` };
  });
}
