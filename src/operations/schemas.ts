import * as z from "zod";
import { drifts, fileStates } from "../drift/inspector.ts";
import { steps } from "../search/floor.ts";
import { flags } from "../search/reputation.ts";
import { statuses } from "../search/standing.ts";
import { emptyReasons } from "../search/why-empty.ts";
import { tiers } from "../store/layout.ts";
import { tokenEncodings } from "../text/analysis/token-counter.ts";
import { noticeCodes } from "../transactions/read-context.ts";

// Shapes that several operations share.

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

export const wordings = {
  alt_queries: oneOrMany(query, 8)
    .optional()
    .describe("a rewording or a translation to search for as well; may be repeated"),
  rerank: flag("reorder the best with the cross-encoder; --no-rerank overrides the configuration"),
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

export const Doubts = z.object({
  drift: z.enum(drifts).optional(),
  drift_files: z
    .array(z.object({ path: z.string(), state: z.enum(fileStates), now: z.string().optional() }))
    .optional(),
  flagged: z.enum(flags).optional(),
});

export const Result = z.object({
  id: z.string(),
  path: z.string(),
  scope: z.enum(["user", "shared"]),
  tier: z.enum(tiers),
  type: z.string(),
  title: z.string(),
  date: z.string(),
  score: z.number(),
  snippet: z.string(),
  lines: z.tuple([z.int(), z.int()]),
  heading: z.string().optional(),
  source: z.object({ agent: z.string(), session_id: z.string() }).optional(),
  status: z.enum(statuses).optional(),
  superseded_by: z.string().optional(),
  pinned: z.literal(true).optional(),
  repository: z.string().optional(),
  outcome: z.string().optional(),
  confidence: z.number().optional(),
  expires_at: z.string().optional(),
  ...Doubts.shape,
  found_by: z.enum(steps).optional(),
});

/** Why an item in a note may not be relied on. */
export const ItemMarks = Result.pick({ status: true, superseded_by: true, flagged: true });

export const Answer = z.object({
  results: z.array(Result),
  why_empty: z
    .object({
      reason: z.enum(emptyReasons),
      message: z.string(),
      suggestions: z.array(z.string()),
      best_scores: z.object({ meaning: z.number(), keywords: z.number() }).partial().optional(),
      filters: z.array(z.object({ filter: z.string(), value: z.string(), removed: z.int() })).optional(),
      unknown_words: z.array(z.object({ word: z.string(), nearest: z.array(z.string()) })).optional(),
    })
    .optional(),
  notices: z.array(z.object({ code: z.enum(noticeCodes), message: z.string(), fix: z.string() })).optional(),
});

export const Overhead = z.object({
  tokens: z.int(),
  token_count: z.int(),
  tokenizer: z.enum(tokenEncodings),
  is_estimate: z.literal(false),
  bytes: z.int(),
  encoding: z.literal("utf8"),
  included: z.boolean(),
  measured_fields: z.array(z.string()),
  report: z.string(),
});

export const FileProblems = z.array(z.object({ path: z.string(), reason: z.string() }));

export const FileChange = z.object({
  path: z.string(),
  action: z.enum(["created", "updated", "removed", "unchanged", "skipped"]),
  reason: z.string().optional(),
  set_aside: z.string().optional(),
});

export const Hunks = z.array(
  z.object({
    line: z.int(),
    lines: z.array(z.object({ change: z.enum(["same", "added", "removed"]), text: z.string() })),
  }),
);

// Shapes that the writing operations share.

export const notePath = text(1000);
export const statementText = text(20_000);
export const agent = text(100).optional().describe("the agent that is speaking for the user");
export const yes = flag("do it; without this, only show what would be done");
