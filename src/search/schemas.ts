// The shapes of a search's response, which browsing and context packs reuse. Their types are inferred from here.

import * as z from "zod";
import { phaseIds } from "../config/phases.ts";
import { Drift } from "../drift/checker.ts";
import { tiers } from "../store/layout.ts";
import { tokenEncodings } from "../text/analysis/token-counter.ts";
import { noticeCodes } from "../transactions/read-context.ts";

/** The rules by which an item can pass the relevance threshold. A result names the first that accepts it. */
export const foundByRules = ["meaning", "loose_meaning", "keywords", "entity", "date", "substring"] as const;
export type FoundBy = (typeof foundByRules)[number];

/** Reasons to check an item before relying on it. They come from the checkout and from feedback, not from the index. */
export const Warnings = z.object({
  ...Drift.shape,
  flagged: z.enum(["stale", "wrong"]).optional(),
});
export type Warnings = z.infer<typeof Warnings>;

const OutdatedStatus = z.enum(["superseded", "deprecated", "retired"]);
export type OutdatedStatus = z.infer<typeof OutdatedStatus>;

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
  /** The headings above the snippet. In a chat, it says whose turn the snippet is. */
  heading: z.string().optional(),
  /** Set for an imported chat and for its summary. */
  source: z.object({ agent: z.string(), session_id: z.string() }).optional(),
  status: OutdatedStatus.optional(),
  /** The id of the item that replaced this one. */
  superseded_by: z.string().optional(),
  pinned: z.literal(true).optional(),
  /** Set if the item is in an attached repository. */
  repository: z.string().optional(),
  outcome: z.string().optional(),
  confidence: z.number().optional(),
  expires_at: z.string().optional(),
  ...Warnings.shape,
  found_by: z.enum(foundByRules).optional(),
});
export type SearchResult = z.infer<typeof SearchResult>;

/** Why an item inside a note should not be relied on. */
export const ItemMarks = SearchResult.pick({ status: true, superseded_by: true, flagged: true });

const WhyEmpty = z.object({
  reason: z.enum([
    "empty_memory",
    "no_match",
    "below_threshold",
    "filtered_out",
    "other_projects",
    "cooldown",
    "task_budget_spent",
    "index_pending",
  ]),
  message: z.string(),
  suggestions: z.array(z.string()),
  /** The strongest evidence of each kind, as a share of the relevance threshold. */
  best_scores: z.object({ meaning: z.number(), keywords: z.number() }).partial().optional(),
  /** How many of the matching items each filter leaves out. */
  filters: z.array(z.object({ filter: z.string(), value: z.string(), removed: z.int() })).optional(),
  /** The words of the query that no item has. */
  unknown_words: z.array(z.object({ word: z.string(), nearest: z.array(z.string()) })).optional(),
});
export type WhyEmpty = z.infer<typeof WhyEmpty>;

export const ResultList = z.object({
  results: z.array(SearchResult),
  why_empty: WhyEmpty.optional(),
  notices: z.array(z.object({ code: z.enum(noticeCodes), message: z.string(), fix: z.string() })).optional(),
});
export type ResultList = z.infer<typeof ResultList>;

/** How many tokens the memory in a response costs an agent. budget/overhead.ts says how they are counted. */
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
export type Overhead = z.infer<typeof Overhead>;

const BudgetReport = z.object({
  phase: z.enum(phaseIds).optional(),
  items: z.int(),
  chars: z.int(),
  used_chars: z.int(),
  /** How many relevant items were left out, including the duplicates. */
  omitted: z.int(),
  duplicates: z.int(),
  task_chars_left: z.int().optional(),
});
export type BudgetReport = z.infer<typeof BudgetReport>;

/** A misspelt word of the query, and the word that was searched for instead. */
const Correction = z.object({ from: z.string(), to: z.string() });
export type Correction = z.infer<typeof Correction>;

/** Why each result ranks where it does. Here a ranked list is called a stream, and a boost is called a lift. */
const Diagnostics = z.object({
  terms: z.array(z.object({ term: z.string(), importance: z.number(), chunks: z.int() })),
  streams: z.array(z.object({ name: z.string(), weight: z.number(), hits: z.int(), best: z.number() })),
  results: z.array(
    z.object({
      id: z.string(),
      path: z.string(),
      streams: z.record(z.string(), z.object({ rank: z.int(), score: z.number(), share: z.number() })),
      lifts: z.record(z.string(), z.number()),
      /** Set if the item has feedback, which orders results of about equal relevance. */
      reliability: z.number().optional(),
    }),
  ),
});
export type Diagnostics = z.infer<typeof Diagnostics>;

export const SearchResponse = ResultList.extend({
  budget: BudgetReport.optional(),
  memory_prompt_overhead: Overhead.optional(),
  corrections: z.array(Correction).optional(),
  diagnostics: Diagnostics.optional(),
});
export type SearchResponse = z.infer<typeof SearchResponse>;
