import * as z from "zod";
import { tiers } from "../ledger/layout.ts";
import { noticeCodes } from "../retrieval/notices.ts";
import { statuses } from "../retrieval/standing.ts";
import { emptyReasons } from "../retrieval/why-empty.ts";

// Shapes that several operations share.

export const text = (max: number) =>
  z.string().trim().min(1, "must not be empty").max(max, `must be at most ${max} characters`);
export const count = (max: number) =>
  z.int("must be a whole number").min(1, "must be at least 1").max(max, `must be at most ${max}`);

export const limit = count(1000).default(10).describe("how many results");
export const target = text(1000).describe("an item's path, id or title");

export const filters = {
  type: text(100).optional().describe("only this type, such as decision, pitfall or session"),
  tag: z
    .union([z.array(text(100)).max(20), text(100).transform((tag) => [tag])])
    .optional()
    .describe("only items with this tag; may be repeated"),
  since: text(100).optional().describe("only from this date, time or age (30d)"),
  until: text(100).optional().describe("only up to this date, time or age"),
};

const Result = z.object({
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
  status: z.enum(statuses).optional(),
});

export const Answer = z.object({
  results: z.array(Result),
  why_empty: z
    .object({ reason: z.enum(emptyReasons), message: z.string(), suggestions: z.array(z.string()) })
    .optional(),
  notices: z.array(z.object({ code: z.enum(noticeCodes), message: z.string(), fix: z.string() })).optional(),
});
