import * as z from "zod";
import { dry_run, FileProblems, flag, text } from "../operations/schemas.ts";

export const recordsSettings = ["auto", "share", "private"] as const;

export const SyncInput = z.strictObject({
  status: flag("only show the sync status, without using the network"),
  pull: flag("take in the remote's changes; with neither this nor --push, both are done"),
  push: flag("send this machine's changes"),
  dry_run,
  auto: flag("for a timer: do nothing unless a sync is due"),
  force: flag("sync even if it is not due; it never forces a push"),
  keep: z.enum(["mine", "theirs", "both"]).optional().describe("after a conflict: whose lines to keep"),
  rewritten: z
    .enum(["follow", "restore"])
    .optional()
    .describe("after a forced push to the remote: drop its lost commits here too, or push them back"),
  records: z
    .enum(recordsSettings)
    .optional()
    .describe("whether to push your summaries, candidates, hand-offs and usage; auto does if only you use the remote"),
  remote: text(2000).optional().describe("set the remote: https, ssh or a local path"),
  github: flag("make a private remote with the GitHub CLI"),
  adopt: flag("let AMS commit in a git repository that it did not make"),
});
export type SyncInput = z.output<typeof SyncInput>;

/** How the last sync on this machine ended. */
const SyncAttempt = z.object({
  at: z.string(),
  succeeded_at: z.string().optional(),
  /** The number of consecutive failures. */
  failures: z.int(),
  error: z
    .object({ code: z.string(), message: z.string(), fix: z.string(), conflicts: z.array(z.string()).optional() })
    .optional(),
});
export type SyncAttempt = z.infer<typeof SyncAttempt>;

export const SyncStatus = z.object({
  state: z.enum(["synced", "held", "ahead", "behind", "diverged", "conflict", "failed", "no_remote", "not_tracked"]),
  remote: z.string().nullable(),
  branch: z.string().nullable(),
  /** `ahead` and `behind` count commits, as of the last fetch. */
  ahead: z.int(),
  behind: z.int(),
  uncommitted: z.int(),
  /** The files that no commit will include. */
  held: FileProblems,
  last: SyncAttempt.nullable(),
  /** Whether the user's Records go to the remote, as of the last sync. */
  records: z.enum(["synced", "private"]).optional(),
});
export type SyncStatus = z.infer<typeof SyncStatus>;

/** A decision that lost to an earlier one on the same candidate, made on another machine. */
const OverruledDecision = z.object({
  id: z.string(),
  stands: z.string(),
  overruled: z.string(),
  content: z.string().optional(),
});
export type OverruledDecision = z.infer<typeof OverruledDecision>;

export const syncSteps = ["create_remote", "set_remote", "commit", "pull", "push"] as const;

export const SyncOutput = SyncStatus.extend({
  repository: z.string(),
  /** The steps that a dry run would take. */
  plan: z.array(z.enum(syncSteps)).optional(),
  throttled: z.literal(true).optional(),
  committed: z.int().optional(),
  pulled: z.int().optional(),
  merged: z.boolean().optional(),
  pushed: z.boolean().optional(),
  overruled: z.array(OverruledDecision).optional(),
  notices: z.array(z.string()).optional(),
  /** After a remote is set, what a push will send to it. */
  sends: z.array(z.string()).optional(),
  attached: z.array(z.object({ repository: z.string(), pulled: z.int(), error: z.string().optional() })).optional(),
});
export type SyncOutput = z.infer<typeof SyncOutput>;
