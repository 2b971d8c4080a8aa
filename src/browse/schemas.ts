import * as z from "zod";
import { count, filters, flag, NamedItem, text } from "../operations/schemas.ts";
import { ItemMarks, Overhead, SearchResult } from "../search/schemas.ts";
import { turnKinds } from "../text/chat/turn.ts";

const linkKinds = ["link", "related", "supersedes"] as const;

export const ItemGraph = z.object({
  nodes: z.array(NamedItem),
  edges: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      kind: z.enum([...linkKinds, "entity"]),
      /** For an entity edge, the entity that both items have. */
      entity: z.string().optional(),
    }),
  ),
  truncated: z.literal(true).optional(),
});
export type ItemGraph = z.infer<typeof ItemGraph>;

/** `ams graph` stops at this many nodes, and sets `truncated`. */
export const maxGraphNodes = 500;

export const ReadInput = z.strictObject({
  target: text(1000)
    .regex(/^\P{Cc}*$/u, "must be one line")
    .describe("an item's id or path, or a chat's session id"),
  lines: z
    .string()
    .trim()
    .regex(/^[1-9]\d{0,8}(-([1-9]\d{0,8})?)?$/, "must be a line or a range, such as 12, 12-40 or 12-")
    .optional()
    .describe("only these lines of its file, such as 12-40; in a chat, the turns that hold them"),
  max_tokens: count(200_000).default(2000).describe("the most tokens to return"),
  offset: z.int().min(0).optional().describe("characters of the first line to skip, as `next` gives it"),
});
export type ReadInput = z.output<typeof ReadInput>;

export const ReadResponse = SearchResult.omit({ score: true, snippet: true, heading: true, found_by: true }).extend({
  notice: z.string(),
  text: z.string(),
  total_lines: z.int(),
  /** The marked items in `text` that are superseded, deprecated or flagged. */
  doubtful_items: z.array(ItemMarks.extend({ id: z.string(), line: z.int() })).optional(),
  /** The request that reads the next page. */
  next: z.object({ target: z.string(), lines: z.string().optional(), offset: z.int().optional() }).optional(),
  memory_prompt_overhead: Overhead,
});
export type ReadResponse = z.infer<typeof ReadResponse>;

const ViewedItem = SearchResult.omit({ score: true, snippet: true, lines: true, heading: true, found_by: true });
const ItemReference = ViewedItem.pick({ id: true, path: true, title: true, tier: true });

export const FileView = ViewedItem.extend({
  /** Every item in the file. */
  items: z.array(ViewedItem),
  /** A note's Markdown, in order. A passage with an id is a marked item. */
  passages: z.array(ItemMarks.extend({ id: z.string().optional(), line: z.int(), text: z.string() })),
  turns: z.array(
    z.object({
      kind: z.enum(turnKinds),
      at: z.string().optional(),
      line: z.int(),
      text: z.string(),
      rewound: z.literal(true).optional(),
    }),
  ),
  /** For a subagent's chat, the session of the agent that wrote its prompts. */
  subagent_of: z.string().optional(),
  /** For a chat or its summary, every file of the conversation. */
  conversation: z.array(ItemReference),
  backlinks: z.array(ItemReference.extend({ kind: z.enum(linkKinds) })),
});
export type FileView = z.infer<typeof FileView>;

export const ExportInput = z.strictObject({
  file: text(4000).optional().describe("where to save it (default: print it)"),
  format: z
    .enum(["markdown", "md", "json"])
    .optional()
    .describe("markdown or json (default: from the file's extension)"),
  project: text(200).optional().describe("only this project's items, and those for all projects"),
  force: flag("replace the file if it is there"),
  history: flag("include imported chats"),
  type: filters.type,
  tag: filters.tag,
  since: filters.since,
  until: filters.until,
});
export type ExportInput = z.output<typeof ExportInput>;

const ExportedItem = SearchResult.omit({ score: true, snippet: true, lines: true }).extend({
  project: z.string().optional(),
  tags: z.array(z.string()),
  /** The item's whole text, as its file has it. */
  text: z.string(),
});
export type ExportedItem = z.infer<typeof ExportedItem>;

/** A response has exactly one of `path`, `items` and `markdown`. */
export const ExportResponse = z.object({
  repository: z.string(),
  user: z.string(),
  format: z.enum(["markdown", "json"]),
  count: z.int(),
  path: z.string().optional(),
  items: z.array(ExportedItem).optional(),
  markdown: z.string().optional(),
});
export type ExportResponse = z.infer<typeof ExportResponse>;
