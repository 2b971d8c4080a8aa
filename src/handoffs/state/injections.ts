import type { HookMoment } from "../../agents/hooks/dialect.ts";
import { selectValue, statement } from "../../platform/sqlite/connection.ts";
import type { TokenEncoding } from "../../text/analysis/token-counter.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { StateTransaction } from "../../transactions/project-context.ts";
import { releaseClaims } from "./claims.ts";
import { readLiveChat, updateLiveChat } from "./live-chats.ts";

// A hook may give up before the answer arrives. So an injection counts only once the hook has left a receipt,
// and without one all that it took is given back.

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

const keptMs = 30 * 24 * 3_600_000;
/** After its hook's deadline, for the receipt to be written. */
const graceMs = 1000;

const parse = (json: string): Injection => JSON.parse(json);

export function addInjection({ db, memory }: StateTransaction, injection: Injection, expires: number): void {
  const { id, agent, session_id, project = null, moment } = injection;
  const sql = "INSERT INTO injections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
  statement(db, sql).run(
    id,
    memory,
    agent,
    session_id,
    project,
    Date.now(),
    moment,
    expires,
    JSON.stringify(injection),
  );
  statement(db, "DELETE FROM injections WHERE at < ?").run(Date.now() - keptMs);
}

/** Undefined if it is unknown or was confirmed before, so that it is counted once. */
export function confirmInjection({ db, memory }: StateTransaction, id: string): Injection | undefined {
  const sql = "UPDATE injections SET expires = NULL WHERE id = ? AND memory = ? AND expires RETURNING injection";
  const json = statement<string>(db, sql).pluck().get(id, memory);
  return json === undefined ? undefined : parse(json);
}

/** One that is known to have arrived, with no hook to leave a receipt. Undefined the second time. */
export function addDeliveredInjection(state: StateTransaction, injection: Injection): Injection | undefined {
  if (selectValue(state.db, "SELECT 1 FROM injections WHERE id = ?", injection.id)) return undefined;
  addInjection(state, injection, Date.now());
  return confirmInjection(state, injection.id);
}

/** Those whose time is up and, since a chat's hooks run one after another, those of its `later` moment's forerunners. */
export function retractUndelivered(state: StateTransaction, later?: ChatRef & { moment: HookMoment }): void {
  const sql = `DELETE FROM injections WHERE memory = ? AND expires IS NOT NULL
    AND (expires < ? OR (agent = ? AND session = ? AND moment != ?)) RETURNING injection`;
  const { agent = null, session_id = null, moment = null } = later ?? {};
  const lost = statement<string>(state.db, sql)
    .pluck()
    .all(state.memory, Date.now() - graceMs, agent, session_id, moment);
  giveBack(state, lost);
}

/** One whose hook is known not to have printed it. */
export function retractInjection(state: StateTransaction, id: string): void {
  const sql = "DELETE FROM injections WHERE id = ? AND memory = ? AND expires IS NOT NULL RETURNING injection";
  giveBack(state, statement<string>(state.db, sql).pluck().all(id, state.memory));
}

function giveBack(state: StateTransaction, retracted: readonly string[]): void {
  for (const injection of retracted.map(parse)) {
    releaseClaims(state, { injection: injection.id });
    if (readLiveChat(state, injection).greeting === injection.id)
      updateLiveChat(state, injection, { greeting: undefined });
  }
}

/** The ids of the items that a chat has been given, or is being given now. */
export function injectedItemIds({ db, memory }: StateTransaction, { agent, session_id }: ChatRef): Set<string> {
  const sql = "SELECT injection FROM injections WHERE session = ? AND agent = ? AND memory = ?";
  const injections = statement<string>(db, sql).pluck().all(session_id, agent, memory).map(parse);
  return new Set(injections.flatMap(({ items }) => items.map(({ id }) => id)));
}

/** The delivered ones, newest first. With no `projects`, of all. */
export function listInjections(
  { db, memory }: StateTransaction,
  projects: readonly string[] | undefined,
  limit: number,
) {
  const sql = `SELECT injection FROM injections WHERE memory = @memory AND expires IS NULL
    AND (@projects IS NULL OR project IN (SELECT value FROM json_each(@projects))) ORDER BY rowid DESC LIMIT @limit`;
  const parameters = { memory, limit, projects: projects ? JSON.stringify(projects) : null };
  return statement<string>(db, sql).pluck().all(parameters).map(parse);
}

/** They quote the memory, in excerpts that no search for the forgotten text would be sure to find. */
export function eraseInjections({ db, memory }: StateTransaction): void {
  db.pragma("secure_delete = ON");
  statement(db, "DELETE FROM injections WHERE memory = ?").run(memory);
}
