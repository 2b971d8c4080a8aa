import { askServer } from "../client/team-server.ts";
import { answerHook } from "../continuity/answer.ts";
import { noteCue } from "../continuity/cues.ts";
import { leaveDueHandoffs } from "../continuity/handoffs/leave.ts";
import type { Answer, Question } from "../continuity/hook/daemon.ts";
import type { Cue } from "../continuity/hook/spool.ts";
import { recollect } from "../continuity/recollect.ts";
import { linkOf } from "../continuity/relay/call.ts";
import { sourcesOnServer } from "../continuity/relay/sources.ts";
import { projectContextOf } from "../continuity/site.ts";
import { storeOf } from "./context.ts";
import { reportWrite } from "./open-ledger.ts";
import { withReadContext } from "./open-memory.ts";
import { openProjectContext } from "./open-site.ts";
import type { Context } from "./operation.ts";
import { countInjected } from "./relay/injected.ts";

// What the daemon does for hooks. No person or model asks for these, so they are not operations.

const countTimeoutMs = 10_000;

export function takeCue(context: Context, cue: Cue): void {
  const { scope, settings } = context;
  const injection = noteCue(storeOf(context), cue);
  if (!injection) return;
  const { moment, items, text, tokens, tokenizer, agent } = injection;
  const ids = items.filter(({ path }) => !path.startsWith("handoffs/")).map(({ id }) => id);
  const cost = { token_count: tokens, tokenizer, bytes: Buffer.byteLength(text) };
  const injected = { moment, has_handoff: ids.length < items.length, ids, ...cost };
  const projectContext = scope.repository.server && projectContextOf(scope, settings);
  const link = projectContext && linkOf(projectContext, AbortSignal.timeout(countTimeoutMs));
  // The next hook waits for this cue, and must not wait for a server.
  if (link) askServer({ ...link, agent }, "relay_injected", injected).catch(() => {});
  else countInjected(context, injected);
}

export async function answer(context: Context, question: Question): Promise<Answer> {
  if (Date.now() > question.expires) return { missed: "timeout" };
  const projectContext = await openProjectContext(context);
  const link = linkOf(projectContext);
  if (link)
    return answerHook(
      projectContext,
      sourcesOnServer(projectContext, { ...link, agent: question.agent }, question.expires),
      question,
    );
  return withReadContext(context, (readContext) =>
    answerHook(
      projectContext,
      { recollect: (wanted) => recollect({ ...readContext, scope: projectContext.store.scope }, wanted) },
      question,
    ),
  );
}

/** Says in how many milliseconds the next may be due. */
export async function leaveHandoffs(context: Context): Promise<number | undefined> {
  const projectContext = projectContextOf(context.scope, context.settings);
  if (!projectContext || projectContext.store.scope.policy.refusal) return undefined;
  const nextMs = await leaveDueHandoffs(projectContext);
  reportWrite(context, projectContext.store, "Leave a hand-off");
  return nextMs;
}
