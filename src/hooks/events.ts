import type { SessionOrigin } from "../agents/hooks/dialect.ts";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { releaseClaims } from "../handoffs/state/claims.ts";
import { confirmInjection, type Injection, listInjections, retractInjection } from "../handoffs/state/injections.ts";
import { type LiveChat, readLiveChat, updateLiveChat } from "../handoffs/state/live-chats.ts";
import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { logRecall } from "../search/recall-log.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { withStoreState } from "../transactions/project-context.ts";
import { automaticTaskLabels, countUsage } from "../usage/metering.ts";
import type { HookEvent } from "./process/spool.ts";
import type { InjectionUsage } from "./schemas.ts";

// Records hook events in the machine's state, and counts and lists the injections that hooks have delivered.

/** Records an event in the machine's state. For a receipt, returns the injection that has now reached its agent. */
export function recordHookEvent(store: MemoryStore, event: Omit<HookEvent, "folder" | "at">): Injection | undefined {
  const { agent, session: session_id, delivered, undelivered, moment, transcript } = event;
  if (session_id === undefined) return undefined;
  return withStoreState(store, (state) => {
    if (delivered) return confirmInjection(state, delivered);
    if (undelivered) return void retractInjection(state, undelivered);
    const chat = { agent, session_id };
    const liveChat = readLiveChat(state, chat);
    // A client that was opened and closed without a prompt must not use up a hand-off.
    if (moment === "end" && liveChat.greeting && !liveChat.wasPrompted) releaseClaims(state, chat);
    updateLiveChat(state, chat, changesFor(event, liveChat), transcript);
    return undefined;
  });
}

function changesFor(
  { moment, origin, clientPid }: Pick<HookEvent, "moment" | "origin" | "clientPid">,
  { hasEnded }: LiveChat,
): LiveChat {
  const open = (origin: SessionOrigin | undefined) => ({ origin, greeting: undefined, hasEnded: false });
  switch (moment) {
    case "start":
      return open(origin);
    case "prompt":
      // Not every client says that a chat is resumed.
      return { ...(hasEnded && open("resume")), wasPrompted: true, isAtRest: false, clientPid };
    case "compact":
      return { ...open("compact"), isAtRest: true };
    case "end":
      return { isAtRest: true, hasEnded: true };
    default:
      return {};
  }
}

export function measureInjection({ moment, items, text, tokens, tokenizer }: Injection): InjectionUsage {
  const ids = items.filter(({ path }) => !path.startsWith("handoffs/")).map(({ id }) => id);
  const has_handoff = ids.length < items.length;
  return { moment, has_handoff, ids, token_count: tokens, tokenizer, bytes: Buffer.byteLength(text) };
}

/** Adds a delivered injection to the usage counts and the recall log, on the machine that holds the memory. */
export function countInjection(context: Context, { moment, has_handoff, ids, ...cost }: InjectionUsage): void {
  const operation = `hook ${moment}`;
  const task = has_handoff ? automaticTaskLabels.handoff : automaticTaskLabels.recall;
  countUsage(context, { operation, task }, cost);
  const items = ids.map((id) => ({ id }));
  if (items.length > 0) logRecall(context, { operation, agent: context.caller.agent }, items);
}

/** `ams recalls`: lists the delivered injections, after turning automatic recall on or off if that was asked for. */
export async function showRecalls(
  { limit, all_projects, on, off }: { limit: number; all_projects?: boolean; on?: boolean; off?: boolean },
  { scope, settings }: Context,
) {
  if (on && off) throw new AmsError("INVALID_INPUT", "Give --on or --off, not both.", "See `ams help recalls`.");
  const auto = on || off ? on === true : undefined;
  if (auto !== undefined)
    await updateGlobalConfig(settings.home, (config) => Object.assign(config, { recall: { auto } }));
  const projects = all_projects ? undefined : scope.project?.keys;
  const injections = withStoreState(storeOf({ scope, settings }), (state) => listInjections(state, projects, limit));
  return {
    enabled: settings.checkout?.config?.recall?.auto ?? auto ?? settings.config.recall?.auto !== false,
    recalls: injections.map(({ project: _project, items, ...injection }) => ({ ...injection, items: [...items] })),
  };
}
