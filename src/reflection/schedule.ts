import { backOffMs } from "../platform/async.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { getState, setState } from "../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../store/memory-store.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { isSession } from "./sources.ts";

/** The daemon's latest run. It is kept in the machine's state, so that a restart does not start another. */
interface ScheduledRun {
  readonly at: string;
  /** The number of consecutive failures, including this run. */
  readonly failures: number;
  readonly problem?: { readonly message: string; readonly fix: string };
}

const firstRetryMs = 5 * 60_000;
const stateKeyOf = (store: MemoryStore) => `reflection of ${memoryKeyOf(store)}`;

export const lastScheduledRun = (store: MemoryStore) => getState<ScheduledRun>(store.home, stateKeyOf(store));
export const recordScheduledRun = (store: MemoryStore, run: ScheduledRun) =>
  void setState(store.home, stateKeyOf(store), run);

export function isReflectionDue(store: MemoryStore, { db, settings }: Pick<ReadContext, "db" | "settings">): boolean {
  const { everyHours = Number.POSITIVE_INFINITY, afterSessions = Number.POSITIVE_INFINITY } =
    settings.config.reflection ?? {};
  const { at = new Date(0).toISOString(), failures = 0 } = lastScheduledRun(store) ?? {};
  const sinceMs = Date.now() - Date.parse(at);
  if (failures > 0) return sinceMs >= backOffMs(firstRetryMs, failures);
  const sessions = selectValue<number>(
    db,
    `SELECT count(*) FROM items WHERE ${isSession.sql} AND date > ? AND date <= ?`,
    at,
    new Date().toISOString(),
  );
  return sinceMs >= everyHours * 3_600_000 || (sessions ?? 0) >= afterSessions;
}
