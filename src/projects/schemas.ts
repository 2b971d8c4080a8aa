import * as z from "zod";
import { flag, text, yes } from "../operations/schemas.ts";

const reference = text(200).describe("a project's name or id");

export const ProjectSummary = z.object({ id: z.string(), name: z.string() });

export const hereFlag = flag("make the current folder itself the project, such as one package of a monorepo");

export const ProjectInitInput = z.strictObject({
  name: text(200).optional().describe("name the project; checkouts that are given the same name share one memory"),
  separate: flag("keep a fork's memory apart from its origin's"),
  here: hereFlag,
  instructions: z.boolean().default(true).describe("leave AGENTS.md, CLAUDE.md and the like as they are"),
});
export type ProjectInitInput = z.output<typeof ProjectInitInput>;

export const ProjectRenameInput = z.strictObject({
  project: text(200).describe("this project's new name, or the name or id of another project to rename"),
  new_name: text(200).optional().describe("the other project's new name"),
});
export type ProjectRenameInput = z.output<typeof ProjectRenameInput>;

export const ProjectMergeInput = z.strictObject({
  project: reference,
  into: text(200).optional().describe("the project to merge it into, which keeps its name (default: this project)"),
});
export type ProjectMergeInput = z.output<typeof ProjectMergeInput>;

export const ProjectPurgeInput = z.strictObject({
  project: reference.optional().describe("a project's name or id (default: this project)"),
  yes,
});
export type ProjectPurgeInput = z.output<typeof ProjectPurgeInput>;
