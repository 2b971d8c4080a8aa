import * as z from "zod";

// Input fields and output shapes that several operations share.

export const text = (max: number) =>
  z.string().trim().min(1, "must not be empty").max(max, `must be at most ${max} characters`);
export const count = (max: number) =>
  z.int("must be a whole number").min(1, "must be at least 1").max(max, `must be at most ${max}`);

export const flag = (description: string) => z.boolean().optional().describe(description);

export const dry_run = flag("only say what would be done");
export const limit = count(1000).default(10).describe("how many results");
export const query = text(8000).regex(/^$|[^\s\p{C}]/u, "must not be empty");
export const oneOrMany = (element: z.ZodString, max: number) =>
  z.union([z.array(element).max(max, `must be at most ${max}`), element.transform((value) => [value])]);

export const queryOptions = {
  alt_queries: oneOrMany(query, 8)
    .optional()
    .describe("a rewording or a translation to search for as well; may be repeated"),
  rerank: flag("reorder the best results with a slower, more accurate model; --no-rerank overrides the configuration"),
};
export const target = text(1000).describe("an item's path, id or title");

export const inclusions = {
  all_projects: flag("include other projects' items"),
  include_expired: flag("include items that have expired"),
  include_procedure: flag("include procedures"),
};

export const filters = {
  type: text(100).optional().describe("only this type, such as decision, pitfall or session"),
  tag: oneOrMany(text(100), 20).optional().describe("only items with this tag; may be repeated"),
  since: text(100).optional().describe("only from this date, time or age (30d)"),
  until: text(100).optional().describe("only up to this date, time or age"),
  ...inclusions,
};

export const NamedItem = z.object({ id: z.string(), path: z.string(), title: z.string() });

export const FileProblems = z.array(z.object({ path: z.string(), reason: z.string() }));

export const FileChange = z.object({
  path: z.string(),
  action: z.enum(["created", "updated", "removed", "unchanged", "skipped"]),
  reason: z.string().optional(),
  set_aside: z.string().optional(),
});
export type FileChange = z.infer<typeof FileChange>;

export const Hunks = z.array(
  z.object({
    line: z.int(),
    lines: z.array(z.object({ change: z.enum(["same", "added", "removed"]), text: z.string() })),
  }),
);

// Fields of the operations that write.

export const notePath = text(1000);
export const statementText = text(20_000);
export const agent = text(100).optional().describe("the agent that is making this call for the user");
export const yes = flag("do it; without this, only show what would be done");
