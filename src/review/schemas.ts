import * as z from "zod";
import { flag, text } from "../operations/schemas.ts";
import { Candidate, candidateActions, decisionChoices, risks } from "../store/proposals/candidate.ts";
import { parseDeadline } from "../text/dates/calendar.ts";

export const futureDate = text(100).transform((input, context) => {
  const date = parseDeadline(input);
  if (!date) context.addIssue("must be a date (2026-07-02), a time or a span (14d), and not ambiguous");
  return date ?? z.NEVER;
});

export const assessmentFields = {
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

export const AnnotatedCandidate = Candidate.extend({
  hash: z.string(),
  recommended_decision: z.enum(decisionChoices),
  recommendation_reason: z.string(),
  similar: z.array(
    z.object({
      id: z.string(),
      path: z.string(),
      title: z.string(),
      snippet: z.string(),
      partial: z.boolean(),
      relation: z.enum(["duplicate", "may_conflict", "related"]),
      score: z.number(),
    }),
  ),
});

export const ProposalResponse = z.object({
  candidates: z.array(AnnotatedCandidate),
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

/** Adds what an agent needs to put the question to its user. */
export function withConfirmation(
  proposed: Omit<z.output<typeof ProposalResponse>, "confirmation_request">,
  needingPerson: readonly string[],
): z.output<typeof ProposalResponse> {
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
