import { type MemoryTarget, resolveMemoryTarget } from "../../config/scope.ts";
import { warmUpHooks } from "../../hooks/answer.ts";
import type { HookRequest } from "../../hooks/process/ask-daemon.ts";
import type { HookEvent } from "../../hooks/process/spool.ts";
import type { ProjectFilter } from "../../importing/chats/destinations.ts";
import { importChats } from "../../importing/chats/import.ts";
import { countPending } from "../../indexing/db/embedding-queue.ts";
import { indexFolderOf, readMeta } from "../../indexing/db/index-file.ts";
import { OpenIndexes, withIndex } from "../../indexing/open-indexes.ts";
import { refreshIndex } from "../../indexing/refresh.ts";
import { embedNewChunks, needsEmbedding } from "../../indexing/vectors/new-chunks.ts";
import { createContext, storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { perform } from "../../operations/perform.ts";
import { withDeadline } from "../../platform/async.ts";
import { AmsError } from "../../platform/errors.ts";
import { isReflectionDue } from "../../reflection/schedule.ts";
import { operationNamed } from "../../registry/operations.ts";
import { searchMemory } from "../../search/pipeline.ts";
import { loadEncoder } from "../../search/query/embed.ts";
import { tiers } from "../../store/layout.ts";
import { syncChats, syncHandoffs } from "../../team/client/sync.ts";
import { loadTokenCounter, type TokenEncoding } from "../../text/analysis/token-counter.ts";
import { CommitQueue } from "../../transactions/commit-queue.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { type SyncTrigger, syncInBackground } from "./background-sync.ts";
import { cachedScope, captureResult, type WorkerCall, type WorkerResult } from "./call.ts";
import { answerHookRequest, processHookEvent, writeHandoffs } from "./hook-tasks.ts";

// The tasks that the server's long-lived threads can run. Each thread has its own copy of this module's state.

const indexes = new OpenIndexes();
const commits = new CommitQueue({ autoFlush: true });
const shutdown = new AbortController();

function createTaskContext(call: WorkerCall, signal = shutdown.signal): Context {
  const { settings, ...caller } = call;
  return createContext(settings, {
    ...caller,
    findScope: () => cachedScope(call),
    indexes,
    monitor: { signal },
    commits,
  });
}

/**
 * A team server that has gone silent must not hold up the next import. What was sent before the time-out stays sent.
 */
const relayTimeoutMs = 60_000;

function createRelayContext(call: WorkerCall): Context {
  return createTaskContext(call, withDeadline(shutdown.signal, relayTimeoutMs));
}

/** A staging repository holds only what waits to be sent, so it must not answer in place of the team's memory. */
function refuseStaging({ settings, ...caller }: WorkerCall): void {
  if (!Object.values(settings.config.repositories ?? {}).some(({ server }) => server)) return;
  const { server } = resolveMemoryTarget(settings, caller).repository;
  if (server)
    throw new AmsError(
      "UNKNOWN_PROJECT",
      `This memory is at ${server.url}.`,
      "Call that server; `ams project install-agent` points the agents at it.",
    );
}

const tasks = {
  /** Runs an operation. The output is returned as JSON, which crosses between threads faster than an object does. */
  async perform(call: WorkerCall, name: string, input: unknown): Promise<string> {
    const operation = operationNamed(name);
    const context = createTaskContext(call);
    refuseStaging(call);
    const run = async () => JSON.stringify(await perform(operation, input, context));
    const isQueued = operation.effect === "write" && !operation.waitsForRemote;
    return isQueued ? commits.runAsUser(context.scope.repository.root, context.scope.user, run) : run();
  },

  /** Indexes the changed text. `isCurrent` is false if there is so much that it needs a bulk job. */
  indexText(call: WorkerCall, within: readonly string[] | undefined) {
    const context = createTaskContext(call);
    return withIndex(context, (index) =>
      index.withRecovery(async () => {
        const isCurrent = await refreshIndex(index, context, {}, { tiers, within, threads: 0, timeoutMs: 2000 });
        const { db } = index;
        return {
          isCurrent,
          revision: `${db.name} ${readMeta(db, "revision")}`,
          lastChunk: readMeta(db, "lastChunk") ?? 0,
        };
      }),
    );
  },

  /** Fails with BUSY if there is so much to import that it needs a bulk job. */
  importChats: (call: WorkerCall, projects: ProjectFilter) =>
    importChats(createTaskContext(call), { projects, workers: 0 }),

  warmUpHooks: async (tokenizer: TokenEncoding) => warmUpHooks(tokenizer),
  processHookEvent: async (call: WorkerCall, event: HookEvent) => processHookEvent(createTaskContext(call), event),
  answerHook: (call: WorkerCall, request: HookRequest) => answerHookRequest(createTaskContext(call), request),
  answerHookWithoutRecall: (call: WorkerCall, request: HookRequest) =>
    answerHookRequest(createTaskContext(call), { ...request, text: undefined }),
  writeHandoffs: (call: WorkerCall) => writeHandoffs(createTaskContext(call)),

  /** Does not wait for the import lock: a command that holds the lock sends the chats itself. */
  syncChats: (call: WorkerCall) => syncChats(createRelayContext(call), { timeoutMs: 0 }),
  syncHandoffs: (call: WorkerCall) => syncHandoffs(createRelayContext(call)),

  embedNewChunks(call: WorkerCall, afterChunk: number): Promise<void> {
    return withReadContext(createTaskContext(call), (readContext) =>
      embedNewChunks(readContext, afterChunk, (manifest) => loadEncoder(manifest, readContext.settings)),
    );
  },

  readEmbeddingBacklog(call: WorkerCall) {
    return withReadContext(createTaskContext(call), ({ db }) => ({
      pending: countPending(db, call.settings),
      needsEmbedding: needsEmbedding(db, call.settings),
    }));
  },

  isReflectionDue(call: WorkerCall): Promise<boolean> {
    return withReadContext(createTaskContext(call), (readContext) =>
      isReflectionDue(storeOf(readContext), readContext),
    );
  },

  /** Loads the model, the tokenizer and the latest revision, so that no agent waits for them. */
  async warmUpSearch(call: WorkerCall): Promise<void> {
    await withReadContext(createTaskContext(call), (readContext) =>
      searchMemory(readContext, { query: "warm", mode: "hybrid", limit: 1, rerank: false }),
    );
    loadTokenCounter(call.settings.tokenizer);
  },

  sync: (call: WorkerCall, trigger: SyncTrigger) => syncInBackground(createTaskContext(call), trigger),

  async closeIndex(memory: MemoryTarget): Promise<void> {
    indexes.release(indexFolderOf(memory));
  },

  /** Ends whatever is waiting for a remote, a download or a lock. */
  async abortWaiting(): Promise<void> {
    shutdown.abort(new AmsError("INTERRUPTED", "The daemon is stopping.", "Try again when it has started."));
  },

  async close(): Promise<void> {
    await commits.close();
    indexes.close();
  },
};

export type Tasks = typeof tasks;

export function runTask({ name, args }: { name: keyof Tasks; args: unknown[] }): Promise<WorkerResult<unknown>> {
  return captureResult(() => (tasks[name] as (...taskArgs: unknown[]) => Promise<unknown>)(...args));
}
