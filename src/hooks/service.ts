import { askServer } from "../client/team-server.ts";
import { noteCue } from "../handoffs/cues.ts";
import { leaveDueHandoffs } from "../handoffs/leave.ts";
import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { linkOf } from "../team/relay/call.ts";
import { countInjected } from "../team/relay/injected.ts";
import { sourcesOnServer } from "../team/relay/sources.ts";
import { openProjectContext } from "../transactions/open-project.ts";
import { projectContextOf } from "../transactions/project-context.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { reportWrite } from "../transactions/write-context.ts";
import { answerHook } from "./answer.ts";
import type { Answer, Question } from "./process/daemon.ts";
import type { Cue } from "./process/spool.ts";
import { recollect } from "./recollect.ts";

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
