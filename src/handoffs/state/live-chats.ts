import type { SessionOrigin } from "../../agents/hooks/dialect.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { StateTransaction } from "../../transactions/project-context.ts";

/** What this machine knows of a chat beyond its transcript. */
export interface LiveChat {
  readonly origin?: SessionOrigin;
  /** The injection that opened it, or `true` if there was nothing to say. Unset while that is still due. */
  readonly greeting?: string | true;
  readonly wasPrompted?: boolean;
  /** It compacted or ended, so its hand-off need not wait for quiet. */
  readonly isAtRest?: boolean;
  readonly hasEnded?: boolean;
  /** The process that ran its last prompt's hook. */
  readonly clientPid?: number;
  /** The date of the hand-off that was last written for it. */
  readonly handedOff?: string;
}

const keptMs = 30 * 24 * 3_600_000;

export function readLiveChat({ db, memory }: StateTransaction, { agent, session_id }: ChatRef): LiveChat {
  const sql = "SELECT chat FROM live_chats WHERE memory = ? AND agent = ? AND session = ?";
  return JSON.parse(statement<string>(db, sql).pluck().get(memory, agent, session_id) ?? "{}");
}

/** It writes only if something changes, since most cues change nothing and a write waits for the disk. */
export function updateLiveChat(state: StateTransaction, name: ChatRef, changes: LiveChat, transcript?: string): void {
  const { db, memory } = state;
  const sql = `INSERT INTO live_chats VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET changed = excluded.changed, chat = excluded.chat, transcript = coalesce(excluded.transcript, transcript)
    WHERE chat != excluded.chat OR transcript IS NOT coalesce(excluded.transcript, transcript)`;
  const chat = JSON.stringify({ ...readLiveChat(state, name), ...changes });
  statement(db, sql).run(memory, name.agent, name.session_id, Date.now(), transcript ?? null, chat);
  statement(db, "DELETE FROM live_chats WHERE changed < ?").run(Date.now() - keptMs);
}

export function listIdleChats({ db, memory }: StateTransaction): ChatRef[] {
  const sql = "SELECT agent, session AS session_id FROM live_chats WHERE memory = ? AND chat ->> 'isAtRest'";
  return statement<ChatRef>(db, sql).all(memory);
}
