import type { Context } from "../operations/operation.ts";
import { decisionsNote } from "../store/layout.ts";
import { recordSession } from "../store/records/sessions.ts";
import { openStore, withWriteContext } from "../transactions/write-context.ts";
import { normalizeTargets, propose, proposeDraft, requireTeamReachable, toProposalResponse } from "./propose.ts";
import type { AddSessionInput, ProposeUpdateInput } from "./schemas.ts";

// The two JSON documents with which an agent submits candidates: a finished session, and a proposed update.

/** Records a session, and proposes its suggested candidates and its decisions. */
export async function submitSession(context: Context, input: AddSessionInput) {
  const store = await openStore(context, context.scope);
  const session = store.sanitize({ ...input, agent: input.agent ?? context.caller.agent });
  const { suggested_candidates: suggested = [], decisions = [], agent } = session;
  const fromDecisions = decisions
    .filter((content) => !suggested.some((candidate) => candidate.content === content))
    .map(draftFromDecision);
  const drafts = [...suggested, ...fromDecisions].map((draft) => normalizeTargets(store, draft));

  return withWriteContext(context, { inProject: true }, async (writeContext) => {
    const project = writeContext.readContext.scope.project?.id;
    const stored = await recordSession(writeContext.store, session, project);
    const sourcedDrafts = drafts.map(({ global, ...draft }) => ({
      ...draft,
      ...(global ? { global } : { project }),
      source: stored.id,
      agent,
    }));
    const proposed = await propose(writeContext, sourcedDrafts);
    return {
      result: { ...stored, ...toProposalResponse(writeContext, proposed) },
      message: `Record session ${stored.id}${agent ? ` of ${agent}` : ""}`,
    };
  });
}

function draftFromDecision(content: string) {
  return {
    content,
    target_path: decisionsNote,
    reason: "It was decided in a session.",
    risk: "medium",
    confidence: 0.7,
    action: "append",
    global: false,
  } as const;
}

/** Proposes one titled text for one or more notes. */
export async function submitUpdate(context: Context, input: ProposeUpdateInput) {
  const store = await openStore(context, context.scope);
  const { proposed_changes: content, global, title, agent = context.caller.agent, ...rest } = store.sanitize(input);
  const draft = normalizeTargets(store, {
    ...rest,
    content,
    agent,
    title: title.replace(/\s+/g, " "),
    target_path: "",
  });
  requireTeamReachable(context, draft.target_paths);
  return proposeDraft(context, draft, { global });
}
