import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { agent, notePath, statementText, text } from "../../operations/schemas.ts";
import { decisionsNote } from "../../store/layout.ts";
import { assessmentFields, ProposalResponse, withConfirmation } from "../schemas.ts";

const maxCandidates = 100;
const list = (max: number) =>
  z
    .array(z.string().trim().max(20_000, "must be at most 20000 characters"), "must be a list of strings")
    .max(max, `must be at most ${max}`)
    .transform((entries) => entries.filter(Boolean))
    .optional();

export const addSession = defineOperation({
  name: "add_session",
  summary: "Record what a task did, and propose what is worth keeping",
  command: "session add",
  document: true,
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: z.strictObject({
    task: text(8000).describe("what was asked"),
    agent,
    task_id: text(200).optional().describe("from `ams begin`"),
    summary: z.string().trim().max(20_000).optional().describe("what happened, in prose"),
    completed: list(1000).describe("what was done"),
    changed_files: list(5000).describe("the paths that changed"),
    decisions: list(maxCandidates).describe("what was decided; each becomes a candidate"),
    failed_attempts: list(1000).describe("what was tried and did not work"),
    risks: list(1000).describe("what may still go wrong"),
    todos: list(1000).describe("what is left"),
    next_actions: list(1000).describe("what to do next"),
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
  }),
  output: ProposalResponse.extend({ id: z.string(), path: z.string(), duplicate: z.boolean() }),
  async run(input, context) {
    const [{ openStore, withWriteContext }, { recordSession }, { normalizeTargets, idsNeedingPerson, propose }] =
      await Promise.all([
        import("../../transactions/write-context.ts"),
        import("../../store/records/sessions.ts"),
        import("../propose.ts"),
      ]);
    const store = await openStore(context, context.scope);
    const session = store.sanitize({ ...input, agent: input.agent ?? context.caller.agent });
    const { suggested_candidates: suggested = [], decisions = [], agent } = session;
    const fromDecisions = decisions
      .filter((content) => !suggested.some((candidate) => candidate.content === content))
      .map(
        (content) =>
          ({
            content,
            target_path: decisionsNote,
            reason: "It was decided in a session.",
            risk: "medium",
            confidence: 0.7,
            action: "append",
            global: false,
          }) as const,
      );
    const drafts = [...suggested, ...fromDecisions].map((draft) => normalizeTargets(store, draft));

    return withWriteContext(context, { inProject: true }, async (writeContext) => {
      const project = writeContext.readContext.scope.project?.id;
      const stored = await recordSession(writeContext.store, session, project);
      const proposed = await propose(
        writeContext,
        drafts.map(({ global, ...draft }) => ({
          ...draft,
          ...(global ? { global } : { project }),
          source: stored.id,
          agent,
        })),
      );
      return {
        result: { ...stored, ...withConfirmation(proposed, idsNeedingPerson(writeContext, proposed)) },
        message: `Record session ${stored.id}${agent ? ` of ${agent}` : ""}`,
      };
    });
  },
});

export const proposeUpdate = defineOperation({
  name: "propose_update",
  summary: "Propose a change to long-term memory, for a person to approve",
  command: "propose",
  document: true,
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: z.strictObject({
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
  }),
  output: ProposalResponse.extend({ id: z.string().nullable() }),
  async run(input, context) {
    const [{ openStore, withWriteContext }, { normalizeTargets, idsNeedingPerson, propose }] = await Promise.all([
      import("../../transactions/write-context.ts"),
      import("../propose.ts"),
    ]);
    const store = await openStore(context, context.scope);
    const { proposed_changes: content, global, title, agent = context.caller.agent, ...rest } = store.sanitize(input);
    const draft = normalizeTargets(store, {
      ...rest,
      content,
      agent,
      title: title.replace(/\s+/g, " "),
      target_path: "",
    });
    (await import("../propose.ts")).requireTeamReachable(context, draft.target_paths);
    return withWriteContext(context, { inProject: !global }, async (writeContext) => {
      const proposed = await propose(writeContext, [
        { ...draft, ...(global ? { global } : { project: writeContext.readContext.scope.project?.id }) },
      ]);
      const id = proposed.candidates[0]?.id ?? null;
      return {
        result: { id, ...withConfirmation(proposed, idsNeedingPerson(writeContext, proposed)) },
        message: `Propose ${id} for ${draft.target_path}`,
      };
    });
  },
});
