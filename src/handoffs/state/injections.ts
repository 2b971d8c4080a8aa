import type { HookMoment } from "../../agents/hooks/dialect.ts";
import { selectValue, statement } from "../../platform/sqlite/connection.ts";
import type { TokenEncoding } from "../../text/analysis/token-counter.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { StateTransaction } from "../../transactions/project-context.ts";
import { releaseClaims } from "./claims.ts";
import { readLiveChat, updateLiveChat } from "./live-chats.ts";

// An injection is the text that a hook gives to an agent. A hook may time out before the text arrives, so an injection
// counts only once the hook has left a receipt. Without a receipt it is retracted, and its claims are released.

export interface Injection extends ChatRef {
  readonly id: string;
  readonly at: string;
  readonly moment: HookMoment;
  readonly project?: string;
  /** The start of the prompt or the failure, redacted. */
  readonly trigger?: string;
  /** Exactly what the hook printed. */
  readonly text: string;
  readonly tokens: number;
  readonly tokenizer: TokenEncoding;
  readonly items: readonly InjectedItem[];
}

export interface InjectedItem {
  readonly id: string;
  readonly path: string;
  readonly title: string;
  readonly why: string;
}

const retentionMs = 30 * 24 * 3_600_000;
/** The time after a hook's deadline in which its receipt may still be written. */
const graceMs = 1000;

const parseInjection = (json: string): Injection => JSON.parse(json);

export function addInjection({ db, memory }: StateTransaction, injection: Injection, expires: number): void {
  const { id, agent, session_id, project = null, moment } = injection;
  const sql = "INSERT INTO injections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
  const json = JSON.stringify(injection);
  statement(db, sql).run(id, memory, agent, session_id, project, Date.now(), moment, expires, json);
  statement(db, "DELETE FROM injections WHERE at < ?").run(Date.now() - retentionMs);
}

/** Returns undefined if the injection is unknown or already confirmed, so that it is counted only once. */
export function confirmInjection({ db, memory }: StateTransaction, id: string): Injection | undefined {
  const sql = "UPDATE injections SET expires = NULL WHERE id = ? AND memory = ? AND expires RETURNING injection";
  const json = statement<string>(db, sql).pluck().get(id, memory);
  return json === undefined ? undefined : parseInjection(json);
}

/** Records an injection that is known to have arrived without a hook. Returns undefined if it is already recorded. */
export function addDeliveredInjection(state: StateTransaction, injection: Injection): Injection | undefined {
  if (selectValue(state.db, "SELECT 1 FROM injections WHERE id = ?", injection.id)) return undefined;
  addInjection(state, injection, Date.now());
  return confirmInjection(state, injection.id);
}

/**
 * Retracts the expired injections. A chat's hooks run one after another, so with `current` it also retracts
 * that chat's unconfirmed injections from other moments.
 */
export function retractUndelivered(state: StateTransaction, current?: ChatRef & { moment: HookMoment }): void {
  const sql = `DELETE FROM injections WHERE memory = ? AND expires IS NOT NULL
    AND (expires < ? OR (agent = ? AND session = ? AND moment != ?)) RETURNING injection`;
  const { agent = null, session_id = null, moment = null } = current ?? {};
  const retracted = statement<string>(state.db, sql)
    .pluck()
    .all(state.memory, Date.now() - graceMs, agent, session_id, moment);
  undoInjections(state, retracted);
}

/** Retracts an injection that its hook is known not to have printed. */
export function retractInjection(state: StateTransaction, id: string): void {
  const sql = "DELETE FROM injections WHERE id = ? AND memory = ? AND expires IS NOT NULL RETURNING injection";
  undoInjections(state, statement<string>(state.db, sql).pluck().all(id, state.memory));
}

function undoInjections(state: StateTransaction, retracted: readonly string[]): void {
  for (const injection of retracted.map(parseInjection)) {
    releaseClaims(state, { injection: injection.id });
    if (readLiveChat(state, injection).greeting === injection.id)
      updateLiveChat(state, injection, { greeting: undefined });
  }
}

/** Returns the ids of the items that a chat has received, or is receiving now. */
export function injectedItemIds({ db, memory }: StateTransaction, { agent, session_id }: ChatRef): Set<string> {
  const sql = "SELECT injection FROM injections WHERE session = ? AND agent = ? AND memory = ?";
  const injections = statement<string>(db, sql).pluck().all(session_id, agent, memory).map(parseInjection);
  return new Set(injections.flatMap(({ items }) => items.map(({ id }) => id)));
}

/** Lists the delivered injections, newest first. With no `projects`, it lists those of every project. */
export function listInjections(
  { db, memory }: StateTransaction,
  projects: readonly string[] | undefined,
  limit: number,
) {
  const sql = `SELECT injection FROM injections WHERE memory = @memory AND expires IS NULL
    AND (@projects IS NULL OR project IN (SELECT value FROM json_each(@projects))) ORDER BY rowid DESC LIMIT @limit`;
  const parameters = { memory, limit, projects: projects ? JSON.stringify(projects) : null };
  return statement<string>(db, sql).pluck().all(parameters).map(parseInjection);
}

/** `forget` erases them all: injections quote excerpts, which a search for the forgotten text might not find. */
export function eraseInjections({ db, memory }: StateTransaction): void {
  db.pragma("secure_delete = ON");
  statement(db, "DELETE FROM injections WHERE memory = ?").run(memory);
}
