import { availableParallelism } from "node:os";
import { sum } from "es-toolkit";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import type { Settings } from "../../config/settings.ts";
import { type IndexFile, readMeta } from "../../indexing/db/index-file.ts";
import { indexText } from "../../indexing/text/index-text.ts";
import { AmsError, deserializeError } from "../../platform/errors.ts";
import type { Monitor } from "../../platform/progress.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { tiers } from "../../store/layout.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";
import { readTombstones } from "../../store/records/tombstones.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type ChatLocation, readCursors, readHookedTranscripts } from "./cursors.ts";
import { DestinationResolver, type ProjectFilter } from "./destinations.ts";
import { estimateNewBytes, planChatImport } from "./plan.ts";
import { type ImportReport, reportOn } from "./report.ts";
import { knownFoldersOf, saveKnownFolders } from "./skip-lists.ts";
import type { SourceResult } from "./source-importer.ts";
import { readSources } from "./worker-pool.ts";

export interface ImportRequest {
  readonly projects: ProjectFilter;
  readonly agents?: readonly string[];
  readonly since?: string;
  readonly isDryRun?: boolean;
  /** With none, an import that is too large for this thread fails with BUSY. */
  readonly workers?: number;
}

/** Less is read sooner than a pool starts. */
const withoutPool = { sources: 8, bytes: 2 * 1024 * 1024 };
const maxDefaultWorkers = 8;

/** Imports what is new, and returns once it is searchable by keyword. The caller holds the `import` lock. */
export async function importAndIndex(
  { store, index, settings }: { store: MemoryStore; index: IndexFile; settings: Settings },
  { projects, agents, since, isDryRun = false, workers = maxDefaultWorkers }: ImportRequest,
  monitor: Monitor,
): Promise<{ report: ImportReport; findings: number }> {
  const { scope, home } = store;
  const [config, cursors, forgotten] = [readGlobalConfig(home), readCursors(store), readTombstones(store)];
  const destinations = new DestinationResolver(store, config, projects);
  const knownFolders = knownFoldersOf(store, config, settings, projects, cursors);
  const hooked = readHookedTranscripts(store);
  const plan = planChatImport(
    { agents, env: settings.agentVariables, since, knownFolders, hooked },
    cursors,
    destinations,
  );
  const tasks = [...plan.parallel, ...plan.sequential];
  // History is not watched, so what an import wrote before it was killed is known only by this.
  const unfinished = `unindexed history of ${memoryKeyOf(store)}`;
  const wasCutShort = getState(home, unfinished) === true;
  // Only a worker can be ended if it hangs, which may be why the last import was killed.
  const isSmall =
    !wasCutShort &&
    tasks.length <= withoutPool.sources &&
    sum(tasks.map(estimateNewBytes)) <= withoutPool.bytes &&
    !tasks.some(({ cursor }) => cursor?.failure?.hangs);
  if (workers === 0 && !isSmall)
    throw new AmsError("BUSY", "There is too much to import at once.", "Run `ams history import`.");
  const threads = Math.min(workers, availableParallelism());

  const [results, checkpoints] = [[] as SourceResult[], new Checkpoints(store)];
  if (tasks.length > 0) {
    if (!isDryRun) saveKnownFolders(store, knownFolders);
    const job = { scope, home, config, projects, knownFolders, forgotten, since, isDryRun };
    if (!isDryRun && !wasCutShort) setState(home, unfinished, true);
    await readSources(job, plan, isSmall ? 0 : threads, monitor, (result) => {
      results.push(result);
      if (!isDryRun) checkpoints.add(result);
      if (result.fatal) throw deserializeError(result.fatal);
    }).finally(() => checkpoints.save());
  }

  if (!isDryRun && (wasCutShort || tasks.length > 0)) {
    const isKnown = () => isSmall && readMeta(index.db, "complete");
    // With no tokens to count, this thread has as much to write as a worker has to parse, and needs a core for it.
    const parsers = Math.min(threads, Math.max(1, availableParallelism() - 1));
    const options = { tiers, threads: parsers, mayInline: true, countsTokens: false };
    await index.withRecovery(() =>
      indexText(index, scope, { ...options, within: isKnown() ? [...store.changed] : undefined }, monitor),
    );
    setState(home, unfinished, false);
  }
  const isInScope = (agent: string, { folder, origin }: ChatLocation) =>
    (agents?.includes(agent) ?? true) && destinations.resolve(folder, origin) !== undefined;
  return {
    report: reportOn({ results, cursors, skipped: plan.skipped, isInScope, forgotten }),
    findings: checkpoints.findings,
  };
}
