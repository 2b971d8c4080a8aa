import type { ChatSpan } from "../../importing/chats/cursors.ts";
import { selectColumn, statement } from "../../platform/sqlite/connection.ts";
import type { Handoff } from "../../store/records/handoffs.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { StateTransaction } from "../../transactions/project-context.ts";

// A claim records that an agent on this machine has taken a hand-off, so that no other agent gets it.

/** Who took a hand-off, as far as is known. */
export interface Claimant extends Partial<ChatRef> {
  /** The id of the injection that carries the hand-off. */
  readonly injection?: string;
}

export interface Claim extends Partial<ChatRef> {
  readonly at: string;
}

type HandoffVersion = Pick<Handoff, "id" | "date">;

/** A chat's first turn may be written this long before or after its agent asks. */
const slackMs = 120_000;

export function findClaim({ db, memory }: StateTransaction, { id, date }: HandoffVersion): Claim | undefined {
  const sql = "SELECT at, agent, session FROM claims WHERE memory = ? AND handoff = ? AND version = ?";
  const row = statement<{ at: number; agent?: string; session?: string }>(db, sql).get(memory, id, date);
  if (!row) return undefined;
  return { at: new Date(row.at).toISOString(), agent: row.agent ?? undefined, session_id: row.session ?? undefined };
}

/** Claims all of the hand-offs or, if any is taken, none. The transaction lets only one of two agents win. */
export function claimHandoffs(
  state: StateTransaction,
  handoffs: readonly HandoffVersion[],
  claimant: Claimant,
): boolean {
  if (handoffs.some((handoff) => findClaim(state, handoff))) return false;
  const insert = statement(state.db, "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const { id, date } of handoffs)
    insert.run(
      state.memory,
      id,
      date,
      Date.now(),
      claimant.agent ?? null,
      claimant.session_id ?? null,
      claimant.injection ?? null,
    );
  return true;
}

export function releaseClaims({ db, memory }: StateTransaction, claimant: ChatRef | { injection: string }): void {
  if ("injection" in claimant) statement(db, "DELETE FROM claims WHERE injection = ?").run(claimant.injection);
  else {
    const sql = "DELETE FROM claims WHERE memory = ? AND agent = ? AND session = ?";
    statement(db, sql).run(memory, claimant.agent, claimant.session_id);
  }
}

/**
 * Returns the ids of the hand-offs that a chat received. A tool call names no chat, so its claim is matched by time.
 */
export function listReceivedHandoffs(
  { db, memory }: StateTransaction,
  { agent, session_id }: ChatRef,
  { began, ended }: ChatSpan,
): string[] {
  const sql = `SELECT DISTINCT handoff FROM claims WHERE memory = ? AND agent = ?
    AND (session = ? OR (session IS NULL AND at BETWEEN ? AND ?))`;
  return selectColumn(db, sql, memory, agent, session_id, Date.parse(began) - slackMs, Date.parse(ended) + slackMs);
}
