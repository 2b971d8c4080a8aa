import { writeDueHandoffs } from "../../handoffs/build.ts";
import { answerHook } from "../../hooks/answer.ts";
import { countInjection, recordHookEvent } from "../../hooks/events.ts";
import type { HookRequest, HookResponse } from "../../hooks/process/ask-daemon.ts";
import type { HookEvent } from "../../hooks/process/spool.ts";
import { lookUpForHook } from "../../hooks/recall.ts";
import { storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { callServer, connectionForProject } from "../../team/client/connection.ts";
import { serverHookMemory } from "../../team/client/sync.ts";
import { projectContextOf } from "../../transactions/project-context.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { openProjectContext, queueCommit } from "../../transactions/write-context.ts";

// What the daemon does for hooks. No person or model asks for these, so they are not operations.

const countTimeoutMs = 10_000;

export function processHookEvent(context: Context, cue: HookEvent): void {
  const { scope, settings } = context;
  const injection = recordHookEvent(storeOf(context), cue);
  if (!injection) return;
  const { moment, items, text, tokens, tokenizer, agent } = injection;
  const ids = items.filter(({ path }) => !path.startsWith("handoffs/")).map(({ id }) => id);
  const cost = { token_count: tokens, tokenizer, bytes: Buffer.byteLength(text) };
  const injected = { moment, has_handoff: ids.length < items.length, ids, ...cost };
  const projectContext = scope.repository.server && projectContextOf(scope, settings);
  const link = projectContext && connectionForProject(projectContext, AbortSignal.timeout(countTimeoutMs));
  // The next hook waits for this cue, and must not wait for a server.
  if (link) callServer({ ...link, agent }, "relay_injected", injected).catch(() => {});
  else countInjection(context, injected);
}

export async function answerHookRequest(context: Context, question: HookRequest): Promise<HookResponse> {
  if (Date.now() > question.expires) return { missed: "timeout" };
  const projectContext = await openProjectContext(context);
  const link = connectionForProject(projectContext);
  if (link)
    return answerHook(
      projectContext,
      serverHookMemory(projectContext, { ...link, agent: question.agent }, question.expires),
      question,
    );
  return withReadContext(context, (readContext) =>
    answerHook(
      projectContext,
      { lookUp: (wanted) => lookUpForHook({ ...readContext, scope: projectContext.store.scope }, wanted) },
      question,
    ),
  );
}

/** Says in how many milliseconds the next may be due. */
export async function writeHandoffs(context: Context): Promise<number | undefined> {
  const projectContext = projectContextOf(context.scope, context.settings);
  if (!projectContext || projectContext.store.scope.policy.refusal) return undefined;
  const nextMs = await writeDueHandoffs(projectContext);
  queueCommit(context, projectContext.store, "Leave a hand-off");
  return nextMs;
}
