import { availableParallelism } from "node:os";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import type { Settings } from "../../config/settings.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { withIndex } from "../../indexing/open-indexes.ts";
import { indexText } from "../../indexing/text/index-text.ts";
import { maxDefaultWorkers } from "../../indexing/update.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError, deserializeError } from "../../platform/errors.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { plural } from "../../platform/strings.ts";
import { tiers } from "../../store/layout.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";
import { readTombstones } from "../../store/records/tombstones.ts";
import { ensureProject, openStore, withWriteContext } from "../../transactions/write-context.ts";
import { canProposeFromBacklog, proposeFacts } from "../backlog/backlog.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type ImportCursor, readCursors, readHookedTranscripts } from "./cursors.ts";
import { DestinationResolver, type ProjectFilter } from "./destinations.ts";
import { listChatSources, planChatImport } from "./plan.ts";
import { buildImportReport, createScopeFilter } from "./report.ts";
import { collectKnownFolders, saveKnownFolders } from "./skip-lists.ts";
import type { ImportJob, SourceResult } from "./source-importer.ts";
import { fitsOnThisThread, importSources } from "./worker-pool.ts";

export interface ImportRequest {
  readonly projects: ProjectFilter;
  readonly agents?: readonly string[];
  /** Chats that ended before this instant are left for a later import. */
  readonly since?: string;
  readonly isDryRun?: boolean;
  /** The limit on worker threads. With 0, an import that is too large for this thread fails with BUSY. */
  readonly workers?: number;
}

/** Imports what is new in the agents' transcripts, and returns once it is searchable by keyword. */
export async function importChats(context: Context, request: ImportRequest) {
  const { settings, monitor } = context;
  const { agents, since, isDryRun = false, workers = maxDefaultWorkers } = request;
  const threads = Math.min(workers, availableParallelism());
  const startedMs = performance.now();

  return withImportLock(context, request, async (store) => {
    const cursors = readCursors(store);
    const job = createJob(store, settings, request, cursors);
    const destinations = new DestinationResolver(store, job.config, job.projects);

    // 1. List the sources: every transcript file and database of the chosen agents.
    const listing = listChatSources({ agents, env: settings.agentVariables, hooked: readHookedTranscripts(store) });

    // 2. Plan: compare each source with its cursor, and keep those that have something new.
    const plan = planChatImport(listing, { cursors, destinations, since, knownFolders: job.knownFolders });
    const hasWork = plan.parallel.length + plan.sequential.length > 0;
    const wasInterrupted = hasUnindexedHistory(store);
    // Only a worker can be stopped if it hangs, and a hang may be why the last import was killed.
    const isSmall = !wasInterrupted && fitsOnThisThread(plan);
    if (workers === 0 && !isSmall)
      throw new AmsError("BUSY", "There is too much to import at once.", "Run `ams history import`.");

    // 3. Read each source, screen its turns, merge them with the stored ones and write History: see `SourceImporter`.
    // 4. Checkpoint about once a second: flush the new files, add their facts to the backlog and save the cursors.
    const results: SourceResult[] = [];
    const checkpoints = new Checkpoints(store);
    if (hasWork && !isDryRun) {
      saveKnownFolders(store, job.knownFolders);
      setUnindexedHistory(store, true);
    }
    if (hasWork)
      await importSources(job, plan, isSmall ? 0 : threads, monitor, (result) => {
        results.push(result);
        if (!isDryRun) checkpoints.add(result);
        if (result.fatal) throw deserializeError(result.fatal);
      }).finally(() => checkpoints.save());

    // 5. Index the new files by keyword. Embedding is left to the daemon or to `ams index`.
    if (!isDryRun && (hasWork || wasInterrupted)) {
      await indexHistory(context, store, { threads, isSmall });
      setUnindexedHistory(store, false);
    }
    const isInScope = createScopeFilter(destinations, agents);
    const report = buildImportReport({ results, cursors, skipped: plan.skipped, isInScope, tombstones: job.forgotten });

    // 6. Propose the best facts in the backlog for review, and commit.
    const chatCount = report.imported + report.updated;
    const candidates = isDryRun ? 0 : await proposeAndCommit(context, store, chatCount, checkpoints.newFactCount);
    return { ...report, candidates, dry_run: isDryRun, elapsed_ms: Math.round(performance.now() - startedMs) };
  });
}

async function withImportLock<T>(
  context: Context,
  { projects, isDryRun, workers }: ImportRequest,
  work: (store: MemoryStore) => Promise<T>,
): Promise<T> {
  const { scope, monitor } = context;
  const store = await openStore(context, scope);
  if (!isDryRun) {
    store.requireWritable();
    // The project needs an id, because that is how the chats of its other clones are recognised.
    if (projects !== "all" && scope.project && !scope.project.id) await ensureProject(context);
  }
  const onWait = () => monitor.say?.("Waiting for another import.");
  // The daemon's own thread does not wait for the lock, and tries again later.
  const timeoutMs = workers === 0 ? 0 : Number.POSITIVE_INFINITY;
  return store.withLock("import", () => work(store), { signal: monitor.signal, onWait, timeoutMs });
}

function createJob(
  store: MemoryStore,
  settings: Settings,
  { projects, since, isDryRun = false }: ImportRequest,
  cursors: ReadonlyMap<string, ImportCursor>,
): ImportJob {
  const { scope, home } = store;
  const config = readGlobalConfig(home);
  const forgotten = readTombstones(store);
  const knownFolders = collectKnownFolders(store, config, settings, projects, cursors);
  return { scope, home, config, projects, knownFolders, forgotten, since, isDryRun };
}

// History is not watched for changes, so only this flag shows that a killed import left files unindexed.
const unindexedHistoryKey = (store: MemoryStore) => `unindexed history of ${memoryKeyOf(store)}`;

function hasUnindexedHistory(store: MemoryStore): boolean {
  return getState(store.home, unindexedHistoryKey(store)) === true;
}

function setUnindexedHistory(store: MemoryStore, isUnindexed: boolean): void {
  setState(store.home, unindexedHistoryKey(store), isUnindexed);
}

/** After a small import only the written files are indexed. Otherwise the whole store is compared with the index. */
function indexHistory(
  context: Context,
  store: MemoryStore,
  { threads, isSmall }: { threads: number; isSmall: boolean },
) {
  // With no tokens to count, this thread has as much to write as a worker has to parse, so it needs a core of its own.
  const parseThreads = Math.min(threads, Math.max(1, availableParallelism() - 1));
  const options = { tiers, threads: parseThreads, mayInline: true, countsTokens: false };
  return withIndex(context, (index) =>
    index.withRecovery(() => {
      const within = isSmall && readMeta(index.db, "complete") ? [...store.changed] : undefined;
      return indexText(index, store.scope, { ...options, within }, context.monitor);
    }),
  );
}

/** Returns how many candidates it added. The write context queues one commit for them and for the imported files. */
async function proposeAndCommit(
  context: Context,
  store: MemoryStore,
  chatCount: number,
  newFactCount: number,
): Promise<number> {
  if (store.changed.size === 0 && !canProposeFromBacklog(store)) return 0;
  return withWriteContext(context, { written: store.changed }, async (writeContext) => ({
    result: await proposeFacts(writeContext, [], newFactCount),
    message: chatCount > 0 ? `Import ${plural(chatCount, "chat")}` : "Propose what imported chats say",
  }));
}
