import type { ChatSpan } from "../../importing/chats/cursors.ts";
import { selectColumn, statement } from "../../platform/sqlite/connection.ts";
import type { Handoff } from "../../store/records/handoffs.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { StateTransaction } from "../../transactions/project-context.ts";

/** Who took a hand-off, as far as is known. */
export interface Claimant extends Partial<ChatRef> {
  /** The injection that carries it. */
  readonly injection?: string;
}

export interface Claim extends Partial<ChatRef> {
  readonly at: string;
}

type Version = Pick<Handoff, "id" | "date">;

/** A chat's first turn may be written this long before or after its agent asks. */
const slackMs = 120_000;

export function findClaim({ db, memory }: StateTransaction, { id, date }: Version): Claim | undefined {
  const sql = "SELECT at, agent, session FROM claims WHERE memory = ? AND handoff = ? AND version = ?";
  const row = statement<{ at: number; agent?: string; session?: string }>(db, sql).get(memory, id, date);
  return (
    row && { at: new Date(row.at).toISOString(), agent: row.agent ?? undefined, session_id: row.session ?? undefined }
  );
}

/** All of them or, if any is taken, none. The state's transaction lets only one of two agents win. */
export function claimHandoffs(state: StateTransaction, handoffs: readonly Version[], by: Claimant): boolean {
  if (handoffs.some((handoff) => findClaim(state, handoff))) return false;
  const insert = statement(state.db, "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const { id, date } of handoffs)
    insert.run(state.memory, id, date, Date.now(), by.agent ?? null, by.session_id ?? null, by.injection ?? null);
  return true;
}

export function releaseClaims({ db, memory }: StateTransaction, by: ChatRef | { injection: string }): void {
  if ("injection" in by) statement(db, "DELETE FROM claims WHERE injection = ?").run(by.injection);
  else
    statement(db, "DELETE FROM claims WHERE memory = ? AND agent = ? AND session = ?").run(
      memory,
      by.agent,
      by.session_id,
    );
}

/** The ids of the hand-offs that a chat received. A tool call does not say which chat it is from, so time does. */
export function listReceivedHandoffs(
  { db, memory }: StateTransaction,
  { agent, session_id }: ChatRef,
  { began, ended }: ChatSpan,
): string[] {
  const sql = `SELECT DISTINCT handoff FROM claims WHERE memory = ? AND agent = ?
    AND (session = ? OR (session IS NULL AND at BETWEEN ? AND ?))`;
  return selectColumn(db, sql, memory, agent, session_id, Date.parse(began) - slackMs, Date.parse(ended) + slackMs);
}
