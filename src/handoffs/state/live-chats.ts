import type { SessionOrigin } from "../../agents/hooks/dialect.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { StateTransaction } from "../../transactions/project-context.ts";

/** What this machine knows about a chat beyond its transcript. It is stored as JSON, so the field names must stay. */
export interface LiveChat {
  readonly origin?: SessionOrigin;
  /** The id of the injection that held the chat's brief, or `true` if none was needed. Unset while the brief is due. */
  readonly greeting?: string | true;
  readonly wasPrompted?: boolean;
  /** The chat compacted or ended, so its hand-off need not wait for it to go quiet. */
  readonly isAtRest?: boolean;
  readonly hasEnded?: boolean;
  /** The pid of the client that ran the hook of the chat's last prompt. */
  readonly clientPid?: number;
  /** The date of the last hand-off that was written for the chat. */
  readonly handedOff?: string;
}

const retentionMs = 30 * 24 * 3_600_000;

export function readLiveChat({ db, memory }: StateTransaction, { agent, session_id }: ChatRef): LiveChat {
  const sql = "SELECT chat FROM live_chats WHERE memory = ? AND agent = ? AND session = ?";
  return JSON.parse(statement<string>(db, sql).pluck().get(memory, agent, session_id) ?? "{}");
}

/** Writes only if something changes, because most hook events change nothing and a write waits for the disk. */
export function updateLiveChat(state: StateTransaction, chat: ChatRef, changes: LiveChat, transcript?: string): void {
  const { db, memory } = state;
  const sql = `INSERT INTO live_chats VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET changed = excluded.changed, chat = excluded.chat, transcript = coalesce(excluded.transcript, transcript)
    WHERE chat != excluded.chat OR transcript IS NOT coalesce(excluded.transcript, transcript)`;
  const json = JSON.stringify({ ...readLiveChat(state, chat), ...changes });
  statement(db, sql).run(memory, chat.agent, chat.session_id, Date.now(), transcript ?? null, json);
  statement(db, "DELETE FROM live_chats WHERE changed < ?").run(Date.now() - retentionMs);
}

export function listIdleChats({ db, memory }: StateTransaction): ChatRef[] {
  const sql = "SELECT agent, session AS session_id FROM live_chats WHERE memory = ? AND chat ->> 'isAtRest'";
  return statement<ChatRef>(db, sql).all(memory);
}
