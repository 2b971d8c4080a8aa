import * as z from "zod";
import { drifts, fileStates } from "../drift/checker.ts";
import { tiers } from "../store/layout.ts";
import { tokenEncodings } from "../text/analysis/token-counter.ts";
import { noticeCodes } from "../transactions/read-context.ts";
import { flags } from "./feedback.ts";
import { statuses } from "./ranking/boosts.ts";
import { steps } from "./ranking/threshold.ts";
import { emptyReasons } from "./results/why-empty.ts";

export const Warnings = z.object({
  drift: z.enum(drifts).optional(),
  drift_files: z
    .array(z.object({ path: z.string(), state: z.enum(fileStates), now: z.string().optional() }))
    .optional(),
  flagged: z.enum(flags).optional(),
});

export const SearchResult = z.object({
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
  ...Warnings.shape,
  found_by: z.enum(steps).optional(),
});

/** Why an item in a note may not be relied on. */
export const ItemMarks = SearchResult.pick({ status: true, superseded_by: true, flagged: true });

export const ResultList = z.object({
  results: z.array(SearchResult),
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
