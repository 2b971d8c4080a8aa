import type { SessionOrigin } from "../agents/hooks/dialect.ts";
import { releaseClaims } from "../handoffs/state/claims.ts";
import { confirmInjection, type Injection, retractInjection } from "../handoffs/state/injections.ts";
import { type LiveChat, readLiveChat, updateLiveChat } from "../handoffs/state/live-chats.ts";
import type { Context } from "../operations/operation.ts";
import { logRecall } from "../search/recall-log.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { InjectionUsage } from "../team/server/operations.ts";
import { withStoreState } from "../transactions/project-context.ts";
import { automaticTaskLabels, countUsage } from "../usage/metering.ts";
import type { HookEvent } from "./process/spool.ts";

/** Notes what a hook said. For a receipt, gives the injection that has now reached its agent. */
export function recordHookEvent(store: MemoryStore, cue: Omit<HookEvent, "folder" | "at">): Injection | undefined {
  const { agent, session: session_id, delivered, undelivered, moment, transcript } = cue;
  if (session_id === undefined) return undefined;
  return withStoreState(store, (state) => {
    if (delivered) return confirmInjection(state, delivered);
    if (undelivered) return void retractInjection(state, undelivered);
    const name = { agent, session_id };
    const chat = readLiveChat(state, name);
    // A client that was opened and closed again must not use a hand-off up.
    if (moment === "end" && chat.greeting && !chat.wasPrompted) releaseClaims(state, name);
    updateLiveChat(state, name, changesFor(cue, chat), transcript);
    return undefined;
  });
}

function changesFor(
  { moment, origin, clientPid }: Pick<HookEvent, "moment" | "origin" | "clientPid">,
  { hasEnded }: LiveChat,
): LiveChat {
  const opened = (as: SessionOrigin | undefined) => ({ origin: as, greeting: undefined, hasEnded: false });
  switch (moment) {
    case "start":
      return opened(origin);
    case "prompt":
      // Not every client says that a chat is resumed.
      return { ...(hasEnded && opened("resume")), wasPrompted: true, isAtRest: false, clientPid };
    case "compact":
      return { ...opened("compact"), isAtRest: true };
    case "end":
      return { isAtRest: true, hasEnded: true };
    default:
      return {};
  }
}

/** Counts what a hook has delivered, where the memory is. */
export function countInjection(context: Context, { moment, has_handoff, ids, ...cost }: InjectionUsage): void {
  const call = {
    operation: `hook ${moment}`,
    task: has_handoff ? automaticTaskLabels.handoff : automaticTaskLabels.recall,
  };
  countUsage(context, call, cost);
  if (ids.length === 0) return;
  logRecall(
    context,
    { operation: call.operation, agent: context.caller.agent },
    ids.map((id) => ({ id })),
  );
}
