import * as z from "zod";
import { agent, count, flag, notePath, oneOrMany, statementText, target, text } from "../operations/schemas.ts";
import { decisionsNote } from "../store/layout.ts";
import { Candidate, candidateActions, decisionChoices, risks } from "../store/proposals/candidate.ts";
import { parseDeadline } from "../text/dates/calendar.ts";
import { kinds } from "../text/notes/kinds.ts";

// The inputs and outputs of the review operations. The logic takes its types from here.

export const futureDate = text(100).transform((input, context) => {
  const date = parseDeadline(input);
  if (!date) context.addIssue("must be a date (2026-07-02), a time or a span (14d), and not ambiguous");
  return date ?? z.NEVER;
});

const assessmentFields = {
  risk: z.enum(risks).default("medium").describe("low, medium or high: the harm if it is wrong"),
  confidence: z
    .number()
    .min(0, "must be from 0 to 1")
    .max(1, "must be from 0 to 1")
    .default(0.7)
    .describe("from 0 to 1"),
  action: z.enum(candidateActions).default("append").describe("append or create; neither replaces any text"),
  type: text(100).optional().describe("such as decision, convention or pitfall"),
  supersedes: text(1000).optional().describe("the id or path of an item that it replaces"),
  global: flag("for every project, not only this one"),
};

const maxCandidates = 100;
const reason = text(2000).optional().describe("why, for whoever reviews it");
const stringList = (max: number) =>
  z
    .array(z.string().trim().max(20_000, "must be at most 20000 characters"), "must be a list of strings")
    .max(max, `must be at most ${max}`)
    .transform((entries) => entries.filter(Boolean))
    .optional();

export const ReviewInput = z.strictObject({
  limit: count(1000).default(50).describe("how many candidates"),
  offset: z.int().min(0).optional().describe("how many candidates to skip"),
  except: oneOrMany(text(200), 10_000).optional().describe("a candidate to leave out; may be repeated"),
  all_projects: flag("include other projects' candidates"),
});
export type ReviewInput = z.output<typeof ReviewInput>;

export const ApproveInput = z.strictObject({
  id: text(200).describe("the candidate's id"),
  decision: z
    .enum(decisionChoices, `must be one of ${decisionChoices.join(", ")}`)
    .optional()
    .describe("approve (the default), edit, skip or never"),
  content: statementText.optional().describe("for edit: the text to keep instead"),
  supersedes: text(1000).optional().describe("the id or path of an item that it replaces"),
  hash: text(100).optional().describe("refuse unless it still has this hash, from `ams review`"),
  agent,
});
export type ApproveInput = z.output<typeof ApproveInput>;

export const ReopenInput = z.strictObject({
  id: text(200).describe("the candidate's id"),
  at: text(100).optional().describe("take back only the decision with this time, from `ams approve`"),
  agent,
});
export type ReopenInput = z.output<typeof ReopenInput>;

export const AddSessionInput = z.strictObject({
  task: text(8000).describe("what was asked"),
  agent,
  task_id: text(200).optional().describe("from `ams begin`"),
  summary: z.string().trim().max(20_000).optional().describe("what happened, in prose"),
  completed: stringList(1000).describe("what was done"),
  changed_files: stringList(5000).describe("the paths that changed"),
  decisions: stringList(maxCandidates).describe("what was decided; each becomes a candidate"),
  failed_attempts: stringList(1000).describe("what was tried and did not work"),
  risks: stringList(1000).describe("what may still go wrong"),
  todos: stringList(1000).describe("what is left"),
  next_actions: stringList(1000).describe("what to do next"),
  tags: z.array(text(100)).max(20).optional().describe("labels to filter by"),
  suggested_candidates: z
    .array(
      z.strictObject({
        content: statementText,
        target_path: notePath.default(decisionsNote),
        reason: z.string().max(2000).default(""),
        ...assessmentFields,
      }),
    )
    .max(maxCandidates, `must be at most ${maxCandidates}`)
    .optional()
    .describe("facts worth keeping: content, target_path, reason, risk, confidence, action"),
});
export type AddSessionInput = z.output<typeof AddSessionInput>;

export const ProposeUpdateInput = z.strictObject({
  title: text(200).describe("a heading for it"),
  proposed_changes: statementText.describe("the text to add"),
  target_paths: z
    .array(notePath)
    .min(1, "must name a note")
    .max(10)
    .default([decisionsNote])
    .describe("the notes to add it to"),
  reason: z.string().max(2000).default("").describe("why it is worth keeping"),
  impact: z.string().max(2000).optional().describe("what it affects"),
  agent,
  ...assessmentFields,
});
export type ProposeUpdateInput = z.output<typeof ProposeUpdateInput>;

export const RememberInput = z.strictObject({
  text: statementText.describe("what to remember, or - for standard input"),
  type: text(100)
    .optional()
    .describe(`one of ${kinds.join(", ")}; by default, as its wording suggests`),
  outcome: text(100).optional().describe("of an experience: success or failure"),
  evidence: oneOrMany(text(1000), 20).optional().describe("evidence that supports it; may be repeated"),
  confidence: assessmentFields.confidence,
  sources: oneOrMany(text(1000), 50).optional().describe("a session or item that it is drawn from; may be repeated"),
  entities: oneOrMany(text(80), 10).optional().describe("a thing that it is about; may be repeated"),
  files: oneOrMany(text(300), 30).optional().describe("a project file that it depends on; may be repeated"),
  expires_at: futureDate.optional().describe("hide it after this date, or after a span such as 14d"),
  review_after: futureDate.optional().describe("when to review it; the default depends on its type"),
  pinned: flag("rank it higher, and give it to every new chat"),
  supersedes: assessmentFields.supersedes,
  global: assessmentFields.global,
  target_path: notePath.optional().describe("the note to add it to; the default depends on its type"),
  reason,
  agent,
});
export type RememberInput = z.output<typeof RememberInput>;

export const PromoteInput = z.strictObject({
  target,
  to: z
    .enum(["project", "global", "cross-project", "shared"], "must be project, global (or cross-project) or shared")
    .optional()
    .describe("where to move it; by default, from this project to all of yours, or from there to the team"),
  global: flag("with --to shared: for every project as well"),
  path: notePath.optional().describe("the note to move it to; by default, the one of the same name"),
  reason,
  agent,
});
export type PromoteInput = z.output<typeof PromoteInput>;

/** How two statements relate, from the most to the least urgent for a reviewer. */
export const relations = ["duplicate", "may_conflict", "related"] as const;

/** An existing item that a candidate resembles. */
export const SimilarItem = z.object({
  id: z.string(),
  path: z.string(),
  title: z.string(),
  /** The part of the item that resembles the candidate. */
  snippet: z.string(),
  /** The item is a note that says more than the snippet, and superseding it would replace all of it. */
  partial: z.boolean(),
  relation: z.enum(relations),
  score: z.number(),
});
export type SimilarItem = z.infer<typeof SimilarItem>;

/** A candidate with everything that a person needs to decide on it. */
export const AnnotatedCandidate = Candidate.extend({
  hash: z.string(),
  recommended_decision: z.enum(decisionChoices),
  recommendation_reason: z.string(),
  similar: z.array(SimilarItem),
});
export type AnnotatedCandidate = z.infer<typeof AnnotatedCandidate>;

export const ProposalResponse = z.object({
  /** The candidates that now await a decision, whether they are new or were queued already. */
  candidates: z.array(AnnotatedCandidate),
  /** The drafts that need no decision, each with the earlier candidate that settles it. */
  not_proposed: z.array(
    z.object({ content: z.string(), reason: z.enum(["never", "approved", "decided"]), because_of: z.string() }),
  ),
  confirmation_request: z.object({
    required: z.boolean(),
    message: z.string(),
    allowed_decisions: z.array(z.enum(decisionChoices)).readonly(),
    candidates: z.array(
      AnnotatedCandidate.pick({
        id: true,
        content: true,
        target_path: true,
        reason: true,
        risk: true,
        confidence: true,
        action: true,
        recommended_decision: true,
        recommendation_reason: true,
      }),
    ),
  }),
});
export type ProposalResponse = z.infer<typeof ProposalResponse>;
export type ProposalResult = Omit<ProposalResponse, "confirmation_request">;

/** Adds what an agent needs to put the question to its user. */
export function withConfirmation(proposed: ProposalResult, needingPerson: readonly string[]): ProposalResponse {
  const required = proposed.candidates.length > 0;
  const relay = "Show each candidate to the user with your advice, and pass on only what they choose.";
  const next =
    needingPerson.length === 0
      ? relay
      : `${relay} Your word cannot approve ${needingPerson.join(", ")}: the user is asked by your client if it can, or else runs \`ams review\` in a terminal.`;
  const candidates = ProposalResponse.shape.confirmation_request.shape.candidates.parse(proposed.candidates, {
    jitless: true,
  });
  const message = required ? next : "There is nothing to confirm.";
  return { ...proposed, confirmation_request: { required, message, allowed_decisions: decisionChoices, candidates } };
}
