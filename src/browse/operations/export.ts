import { existsSync } from "node:fs";
import * as z from "zod";
import { findProject, listProjects } from "../../config/projects/projects.ts";
import { defineOperation } from "../../operations/operation.ts";
import { filters, flag, text } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../../platform/fs/durable.ts";
import { isWithin } from "../../platform/fs/paths.ts";
import { resolveOutputFile } from "../../platform/paths.ts";
import { buildFilters, inProject } from "../../search/filters.ts";
import { SearchResult } from "../../search/schemas.ts";
import { withReadContext } from "../../transactions/read-context.ts";

const Item = SearchResult.omit({ score: true, snippet: true, lines: true }).extend({
  project: z.string().optional(),
  tags: z.array(z.string()),
  text: z.string(),
});
const { all_projects, include_expired, include_procedure, ...narrowing } = filters;

export const exportMemory = defineOperation({
  name: "export",
  summary: "Write the memory out as one Markdown or JSON document",
  command: "export [file]",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({
    file: text(4000).optional().describe("where to save it (default: print it)"),
    format: z.enum(["markdown", "md", "json"]).optional().describe("by default, what the file's name says"),
    project: text(200).optional().describe("only what this project sees"),
    force: flag("replace the file if it is there"),
    history: flag("include imported chats"),
    ...narrowing,
  }),
  output: z.object({
    repository: z.string(),
    user: z.string(),
    format: z.enum(["markdown", "json"]),
    count: z.int(),
    /** Where it was saved; or else one of the other two. */
    path: z.string().optional(),
    items: z.array(Item).optional(),
    markdown: z.string().optional(),
  }),
  async run(input, context) {
    const { exportItems, toMarkdown } = await import("../export.ts");
    const { repository, user } = context.scope;
    const asJson = input.format ? input.format === "json" : (input.file?.toLowerCase().endsWith(".json") ?? true);
    const path = input.file && resolveOutputFile(input.file, `${repository.name}.${asJson ? "json" : "md"}`);
    if (path && isWithin(repository.root, path))
      throw new AmsError(
        "INVALID_INPUT",
        `${path} is inside the repository, where it would be indexed.`,
        "Save it elsewhere.",
      );
    if (path && existsSync(path) && !input.force)
      throw new AmsError("INVALID_INPUT", `${path} is already there.`, "Name a new file, or add --force.");
    const conditions = [
      ...buildFilters({ ...input, all_projects: true, include_expired: true, include_procedure: true }, context.scope),
      ...(input.project ? [inProject(findProject(repository.root, input.project))] : []),
      ...(input.history ? [] : [{ sql: "tier != 'history'", parameters: [] }]),
    ];
    const names = new Map(
      listProjects(repository.root).flatMap(({ name, records }) => records.map(({ id }) => [id, name])),
    );
    const items = (await withReadContext(context, (readContext) => exportItems(readContext, conditions))).map((item) =>
      item.project ? { ...item, project: names.get(item.project) ?? item.project } : item,
    );
    const summary = {
      repository: repository.name,
      user,
      format: asJson ? ("json" as const) : ("markdown" as const),
      count: items.length,
    };
    const markdown = asJson ? undefined : toMarkdown(`The memory of ${user} in ${repository.name}`, items);
    if (!path) return { ...summary, ...(asJson ? { items } : { markdown }) };
    await replaceFile(path, markdown ?? formatJsonFile({ ...summary, items }));
    return { ...summary, path };
  },
});
