import type { Origin } from "../agents/hook-dialect.ts";
import type { Cue } from "../hooks/process/spool.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { inState } from "../transactions/project-context.ts";
import { releaseClaimsOf } from "./claims.ts";
import { confirmInjection, type Injection, retractInjection } from "./injections.ts";
import { type LiveChat, readLiveChat, updateLiveChat } from "./live-chats.ts";

/** Notes what a hook said. For a receipt, gives the injection that has now reached its agent. */
export function noteCue(store: MemoryStore, cue: Omit<Cue, "folder" | "at">): Injection | undefined {
  const { agent, session: session_id, delivered, undelivered, moment, transcript } = cue;
  if (session_id === undefined) return undefined;
  return inState(store, (state) => {
    if (delivered) return confirmInjection(state, delivered);
    if (undelivered) return void retractInjection(state, undelivered);
    const name = { agent, session_id };
    const chat = readLiveChat(state, name);
    // A client that was opened and closed again must not use a hand-off up.
    if (moment === "end" && chat.greeting && !chat.wasPrompted) releaseClaimsOf(state, name);
    updateLiveChat(state, name, changesFor(cue, chat), transcript);
    return undefined;
  });
}

function changesFor(
  { moment, origin, clientPid }: Pick<Cue, "moment" | "origin" | "clientPid">,
  { hasEnded }: LiveChat,
): LiveChat {
  const opened = (as: Origin | undefined) => ({ origin: as, greeting: undefined, hasEnded: false });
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
