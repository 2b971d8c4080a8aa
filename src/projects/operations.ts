import { sum, uniq } from "es-toolkit";
import * as z from "zod";
import { checkName } from "../config/names.ts";
import { findProject, listProjects, type Project } from "../config/projects/projects.ts";
import { resolveScope } from "../config/scope.ts";
import { withScope } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { text, yes } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { statement } from "../platform/sqlite/connection.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { withReadContext } from "../transactions/read-context.ts";

const reference = text(200).describe("a project's name or id");
const Summary = z.object({ id: z.string(), name: z.string() });
const summaryOf = ({ id = "", name }: Project) => ({ id, name });
const load = async () => ({
  ...(await import("../transactions/write-context.ts")),
  ...(await import("../store/projects.ts")),
  ...(await import("../transactions/actor.ts")),
});

export const projectList = defineOperation({
  name: "project_list",
  summary: "List the projects that this memory knows",
  command: "project list",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    projects: z.array(Summary.extend({ items: z.int(), remotes: z.array(z.string()), current: z.boolean() })),
  }),
  run: (_input, context) =>
    withReadContext(context, ({ db, scope }) => {
      const counts = new Map(
        statement<[string, number]>(db, "SELECT project, count(*) FROM items GROUP BY project").raw().all(),
      );
      const projects = listProjects(scope.repository.root).map((project) => ({
        ...summaryOf(project),
        items: sum(project.keys.map((key) => counts.get(key) ?? 0)),
        remotes: uniq(
          project.records.flatMap(({ aliases }) => aliases.flatMap((alias) => /^remote:(.*)/.exec(alias)?.[1] ?? [])),
        ),
        current: project.keys.includes(scope.project?.id ?? ""),
      }));
      return { projects };
    }),
});

function ownProject({ scope: { project } }: Context): Project {
  if (project?.id) return project;
  throw new AmsError(
    "UNKNOWN_PROJECT",
    "This folder is in no project that the memory knows.",
    "Name one from `ams project list`, or run `ams project init`.",
  );
}

export const projectRename = defineOperation({
  name: "project_rename",
  role: "admin",
  summary: "Rename this project, or with two names, another",
  command: "project rename <project> [new_name]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    project: text(200).describe("this project's new name; or another's present name or id"),
    new_name: text(200).optional().describe("that other's new name"),
  }),
  output: Summary,
  async run(input, context) {
    const { withWriteContext, renameProject } = await load();
    const name = checkName("project", input.new_name ?? input.project);
    return withWriteContext(context, {}, async ({ store }) => {
      const project = findProject(
        store.root,
        input.new_name === undefined ? (ownProject(context).id ?? "") : input.project,
      );
      if (
        listProjects(store.root).some(
          (other) => other.id !== project.id && other.name.toLowerCase() === name.toLowerCase(),
        )
      )
        throw new AmsError(
          "INVALID_INPUT",
          `Another project is named ${name}.`,
          "Choose another name, or join the two with `ams project merge`.",
        );
      await renameProject(store, project, store.sanitize(name, "name"));
      return { result: { ...summaryOf(project), name }, message: `Rename the project ${project.name} to ${name}` };
    });
  },
});

export const projectMerge = defineOperation({
  name: "project_merge",
  role: "admin",
  summary: "Make two projects one",
  command: "project merge <project> [into]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    project: reference,
    into: text(200).optional().describe("the one whose name stays (default: this project)"),
  }),
  output: Summary.extend({ merged: Summary }),
  async run(input, context) {
    const { withWriteContext, mergeProjects, requirePerson } = await load();
    return withWriteContext(context, {}, async ({ store, actor }) => {
      requirePerson({ store, actor }, "ams project merge");
      const [from, into] = [
        findProject(store.root, input.project),
        findProject(store.root, input.into ?? ownProject(context).id ?? ""),
      ];
      if (from.id !== into.id) await mergeProjects(store, from, into);
      const result = { ...summaryOf(findProject(store.root, into.id ?? "")), merged: summaryOf(from) };
      return { result, message: `Merge the project ${from.name} into ${into.name} (${describeActor(actor)})` };
    });
  },
});

export const projectPurge = defineOperation({
  name: "project_purge",
  summary: "Remove a project's items, sessions, candidates and usage from your folder",
  command: "project purge [project]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    project: reference.optional().describe("a project's name or id (default: this project)"),
    yes,
  }),
  output: Summary.extend({
    applied: z.boolean(),
    items: z.int(),
    paths: z.array(z.string()),
    candidates: z.int(),
    usage_events: z.int(),
  }),
  async run(input, context) {
    const [{ openStore, withWriteContext, actorOf, requirePerson }, { planPurge }, { dropFacts }] = await Promise.all([
      load(),
      import("./purge.ts"),
      import("../importing/backlog/backlog.ts"),
    ]);
    // Turning a project off and then purging it is the usual order.
    const scope = resolveScope(context.settings, context.caller);
    const anywhere = withScope(context, scope);
    const store = await openStore(context, scope);
    const project = findProject(store.root, input.project ?? ownProject(anywhere).id ?? "");
    // A name that two projects have says nothing of whose a note is.
    const others = listProjects(store.root).flatMap(({ id, keys }) => (id === project.id ? [] : keys));
    const keys = project.keys.filter((key) => !others.includes(key));
    const sql =
      "SELECT key AS id, file, path, tier FROM items WHERE scope = 'user' AND project IN (SELECT value FROM json_each(?)) ORDER BY path";
    const items = await withReadContext(anywhere, ({ db }) =>
      statement<{ id: string; file: string; path: string; tier: string }>(db, sql).all(JSON.stringify(keys)),
    );
    const { candidates, usageEvents } = planPurge(store, items, keys);
    const paths = uniq(items.map(({ path }) => path));
    const result = {
      ...summaryOf(project),
      applied: input.yes === true,
      items: items.length,
      paths,
      candidates: candidates.length,
      usage_events: usageEvents,
    };
    if (!input.yes) return result;

    requirePerson({ store, actor: actorOf(context, scope) }, "ams project purge");
    const { eraseCopies } = await import("../forget/erasure.ts");
    const replaces = uniq(items.flatMap(({ file, tier }) => (tier === "history" ? [] : file)));
    return withWriteContext(anywhere, { replaces }, async (writeContext) => {
      dropFacts(writeContext.store, ({ project = "" }) => keys.includes(project));
      await planPurge(writeContext.store, items, keys).apply();
      eraseCopies(writeContext.store);
      return { result, message: `Purge the project ${project.name} (${describeActor(writeContext.actor)})` };
    });
  },
});
