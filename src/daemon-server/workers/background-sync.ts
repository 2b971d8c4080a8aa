import { resolveScope } from "../../config/scope.ts";
import { toFailure } from "../../operations/failure.ts";
import type { Context } from "../../operations/operation.ts";
import { backOffMs } from "../../platform/async.ts";
import { Git } from "../../platform/git.ts";
import { tryToCommit } from "../../store/git/commit.ts";
import { MemoryStore } from "../../store/memory-store.ts";
import { isManaged } from "../../store/repository.ts";
import { Remote } from "../../sync/remote.ts";
import { lastAttempt, readSyncStatus } from "../../sync/status.ts";
import { syncRepository } from "../../sync/sync.ts";

export type SyncTrigger = "start" | "timer" | "read" | "write" | "exit";

export interface BackgroundSyncResult {
  /** The number of files that were pulled. */
  pulled: number;
  problems: string[];
  /** Why the last sync of the main repository failed, whichever process ran it. */
  failure?: string;
}

const firstRetrySeconds = 15;
const readIntervalSeconds = 60;

/** Syncs the repository and pulls its attached repositories, as far as the trigger makes a sync due. */
export async function syncInBackground(
  { scope, settings, monitor }: Context,
  trigger: SyncTrigger,
): Promise<BackgroundSyncResult> {
  const { intervalSeconds = 300, auto = true } = settings.config.sync ?? {};
  const isForPush = trigger === "write" || trigger === "exit";
  const mainStore = new MemoryStore(scope, settings.home);
  const attached = (isForPush ? [] : scope.attached).map(
    ({ name }) => new MemoryStore(resolveScope(settings, { repository: name, user: scope.user }), settings.home),
  );
  const result: BackgroundSyncResult = { pulled: 0, problems: [] };
  // An adopted folder may be someone's code, so only an explicit `ams sync` syncs it.
  for (const store of [mainStore, ...attached].filter((store) => auto && isManaged(store.scope))) {
    try {
      if (isForPush) await tryToCommit(store);
      if (!isDue(store, trigger, intervalSeconds) || !(await Remote.of(new Git(store.root)))) continue;
      if (isForPush && (await readSyncStatus(store)).ahead === 0) continue;
      result.pulled += (await syncRepository(store, { pull: true, push: store === mainStore }, monitor)).pulled;
    } catch (error) {
      result.problems.push(`${store.scope.repository.name} was not synced: ${toFailure(error).message}`);
    }
  }
  return { ...result, failure: lastAttempt(mainStore)?.error?.message };
}

/** The last attempt by any process counts, so `ams sync` ends a back-off. */
function isDue(store: MemoryStore, trigger: SyncTrigger, intervalSeconds: number): boolean {
  const last = lastAttempt(store);
  if (!last || trigger === "start" || trigger === "exit") return true;
  const secondsByTrigger = { timer: intervalSeconds, read: Math.min(intervalSeconds, readIntervalSeconds), write: 0 };
  const firstRetryMs = 1000 * Math.max(1, Math.min(intervalSeconds, firstRetrySeconds));
  const waitMs = last.failures > 0 ? backOffMs(firstRetryMs, last.failures) : 1000 * secondsByTrigger[trigger];
  return Math.abs(Date.now() - Date.parse(last.at)) >= waitMs;
}
