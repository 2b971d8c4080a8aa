import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { FileChange } from "../operations/schemas.ts";
import {
  hereFlag,
  ProjectInitInput,
  ProjectMergeInput,
  ProjectPurgeInput,
  ProjectRenameInput,
  ProjectSummary,
} from "./schemas.ts";

export const projectInit = defineOperation({
  name: "project_init",
  summary: "Set up this project: its configuration, its repository, the index and the agents' instructions",
  command: "project init",
  aliases: ["init"],
  surfaces: ["cli"],
  effect: "write",
  input: ProjectInitInput,
  output: z.object({
    enabled: z.boolean(),
    project: z.object({ id: z.string().nullable(), name: z.string(), folder: z.string() }),
    config: z.string(),
    repository: z.string(),
    memory_dir: z.string(),
    user: z.string(),
    instructions: z.array(FileChange),
  }),
  run: async (input, context) => (await import("./init.ts")).initProject(context, input),
});

function defineSwitch(verb: "enable" | "disable", summary: string) {
  return defineOperation({
    name: `project_${verb}`,
    summary,
    command: `project ${verb}`,
    aliases: [verb],
    surfaces: ["cli"],
    effect: "write",
    input: z.strictObject({ here: hereFlag }),
    output: z.object({ enabled: z.boolean(), folder: z.string(), config: z.string() }),
    run: async ({ here }, context) => (await import("./init.ts")).setProjectEnabled(context, verb === "enable", here),
  });
}

export const projectEnable = defineSwitch("enable", "Turn memory on in this project");
export const projectDisable = defineSwitch("disable", "Turn memory off in this project; nothing is deleted");

export const projectList = defineOperation({
  name: "project_list",
  summary: "List the projects that this memory knows",
  command: "project list",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    projects: z.array(ProjectSummary.extend({ items: z.int(), remotes: z.array(z.string()), current: z.boolean() })),
  }),
  run: async (_input, context) => (await import("./manage.ts")).describeProjects(context),
});

export const projectRename = defineOperation({
  name: "project_rename",
  role: "admin",
  summary: "Rename this project, or the named project",
  command: "project rename <project> [new_name]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: ProjectRenameInput,
  output: ProjectSummary,
  run: async (input, context) => (await import("./manage.ts")).changeProjectName(context, input),
});

export const projectMerge = defineOperation({
  name: "project_merge",
  role: "admin",
  summary: "Merge two projects into one",
  command: "project merge <project> [into]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: ProjectMergeInput,
  output: ProjectSummary.extend({ merged: ProjectSummary }),
  run: async (input, context) => (await import("./manage.ts")).mergeProjectInto(context, input),
});

export const projectPurge = defineOperation({
  name: "project_purge",
  summary: "Remove a project's items, sessions, candidates and usage from your folder",
  command: "project purge [project]",
  surfaces: ["cli"],
  effect: "write",
  input: ProjectPurgeInput,
  output: ProjectSummary.extend({
    applied: z.boolean(),
    items: z.int(),
    paths: z.array(z.string()),
    candidates: z.int(),
    usage_events: z.int(),
  }),
  run: async (input, context) => (await import("./purge.ts")).purgeProject(context, input),
});
