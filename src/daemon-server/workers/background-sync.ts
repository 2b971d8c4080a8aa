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
  /** Files. */
  pulled: number;
  problems: string[];
  /** Why the memory's own last sync failed, whoever made it. */
  failure?: string;
}

const [firstRetrySeconds, afterReadSeconds] = [15, 60];

/** Exchanges the memory with its remote, and pulls what is attached, as far as the occasion calls for it. */
export async function syncInBackground(
  { scope, settings, monitor }: Context,
  occasion: SyncTrigger,
): Promise<BackgroundSyncResult> {
  const { intervalSeconds = 300, auto = true } = settings.config.sync ?? {};
  const carriesChanges = occasion === "write" || occasion === "exit";
  const own = new MemoryStore(scope, settings.home);
  const attached = (carriesChanges ? [] : scope.attached).map(
    ({ name }) => new MemoryStore(resolveScope(settings, { repository: name, user: scope.user }), settings.home),
  );
  const outcome: BackgroundSyncResult = { pulled: 0, problems: [] };
  // A folder that was adopted as it is may be someone's code, and only `ams sync` hands it over.
  for (const store of [own, ...attached].filter((one) => auto && isManaged(one.scope))) {
    try {
      if (carriesChanges) await tryToCommit(store);
      if (!isDue(store, occasion, intervalSeconds) || !(await Remote.of(new Git(store.root)))) continue;
      if (carriesChanges && (await readSyncStatus(store)).ahead === 0) continue;
      outcome.pulled += (await syncRepository(store, { pull: true, push: store === own }, monitor)).pulled;
    } catch (error) {
      outcome.problems.push(`${store.scope.repository.name} was not synced: ${toFailure(error).message}`);
    }
  }
  return { ...outcome, failure: lastAttempt(own)?.error?.message };
}

/** It goes by the machine's last attempt, so `ams sync` ends a back-off. */
function isDue(store: MemoryStore, occasion: SyncTrigger, intervalSeconds: number): boolean {
  const last = lastAttempt(store);
  if (!last || occasion === "start" || occasion === "exit") return true;
  const usualSeconds = { timer: intervalSeconds, read: Math.min(intervalSeconds, afterReadSeconds), write: 0 }[
    occasion
  ];
  const firstRetryMs = 1000 * Math.max(1, Math.min(intervalSeconds, firstRetrySeconds));
  const waitMs = last.failures > 0 ? backOffMs(firstRetryMs, last.failures) : 1000 * usualSeconds;
  return Math.abs(Date.now() - Date.parse(last.at)) >= waitMs;
}
