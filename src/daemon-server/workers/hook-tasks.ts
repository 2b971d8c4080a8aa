import { writeDueHandoffs } from "../../handoffs/build.ts";
import { answerHook } from "../../hooks/answer.ts";
import { countInjection, measureInjection, recordHookEvent } from "../../hooks/events.ts";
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

// What the worker threads do for hooks. No person or model asks for these tasks, so they are not operations.

const countTimeoutMs = 10_000;

/** Records a spooled event. If the event is a receipt, the injection is counted wherever the memory is. */
export function processHookEvent(context: Context, event: HookEvent): void {
  const { scope, settings } = context;
  const injection = recordHookEvent(storeOf(context), event);
  if (!injection) return;
  const usage = measureInjection(injection);
  const projectContext = scope.repository.server && projectContextOf(scope, settings);
  const connection = projectContext && connectionForProject(projectContext, AbortSignal.timeout(countTimeoutMs));
  // The call is not awaited: the next hook waits for this event, and must not wait for a team server.
  if (connection) callServer({ ...connection, agent: injection.agent }, "relay_injected", usage).catch(() => {});
  else countInjection(context, usage);
}

/** Answers a hook from the team server if the project uses one, or else from the local index. */
export async function answerHookRequest(context: Context, request: HookRequest): Promise<HookResponse> {
  if (Date.now() > request.expires) return { missed: "timeout" };
  const projectContext = await openProjectContext(context);
  const connection = connectionForProject(projectContext);
  if (connection) {
    const memory = serverHookMemory(projectContext, { ...connection, agent: request.agent }, request.expires);
    return answerHook(projectContext, memory, request);
  }
  return withReadContext(context, (readContext) => {
    const inProject = { ...readContext, scope: projectContext.store.scope };
    return answerHook(projectContext, { lookUp: (lookup) => lookUpForHook(inProject, lookup) }, request);
  });
}

/** Returns the milliseconds until the next hand-off may be due. */
export async function writeHandoffs(context: Context): Promise<number | undefined> {
  const projectContext = projectContextOf(context.scope, context.settings);
  if (!projectContext || projectContext.store.scope.policy.refusal) return undefined;
  const nextDueMs = await writeDueHandoffs(projectContext);
  queueCommit(context, projectContext.store, "Leave a hand-off");
  return nextDueMs;
}
