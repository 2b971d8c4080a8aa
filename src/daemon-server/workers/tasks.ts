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
import { type Context, perform } from "../../operations/operation.ts";
import { withDeadline } from "../../platform/async.ts";
import { AmsError } from "../../platform/errors.ts";
import { isReflectionDue } from "../../reflection/schedule.ts";
import { operationNamed } from "../../registry/operations.ts";
import { find } from "../../search/pipeline.ts";
import { loadEncoder } from "../../search/query/embed.ts";
import { tiers } from "../../store/layout.ts";
import { syncChats, syncHandoffs } from "../../team/client/sync.ts";
import { loadTokenCounter, type TokenEncoding } from "../../text/analysis/token-counter.ts";
import { CommitQueue } from "../../transactions/commit-queue.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { type SyncTrigger, syncInBackground } from "./background-sync.ts";
import { cachedScope, captureResult, type WorkerCall, type WorkerResult } from "./call.ts";
import { answerHookRequest, processHookEvent, writeHandoffs } from "./hook-tasks.ts";

// What the server's long-lived threads do. Each has its own copy of this state.

const indexes = new OpenIndexes();
const commits = new CommitQueue({ autoFlush: true });
const outOfTime = new AbortController();

function contextOf(call: WorkerCall, signal = outOfTime.signal): Context {
  const { settings, ...caller } = call;
  return createContext(settings, {
    ...caller,
    findScope: () => cachedScope(call),
    indexes,
    monitor: { signal },
    commits,
  });
}

/** A server that has gone silent must not hold up the next import. What was sent by then stays sent. */
const relayTimeoutMs = 60_000;

function relayContextOf(call: WorkerCall): Context {
  return contextOf(call, withDeadline(outOfTime.signal, relayTimeoutMs));
}

/** It holds only what waits to be sent, and must not pass for the memory. */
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

export const tasks = {
  /** Gives JSON, which is what is sent, and crosses to another thread faster than an object does. */
  async perform(call: WorkerCall, name: string, input: unknown): Promise<string> {
    const [operation, context] = [operationNamed(name), contextOf(call)];
    refuseStaging(call);
    const run = async () => JSON.stringify(await perform(operation, input, context));
    const takesTurn = operation.effect === "write" && !operation.waitsForRemote;
    return takesTurn ? commits.runAsUser(context.scope.repository.root, context.scope.user, run) : run();
  },

  /** Pass one, unless there is so much to read that it takes a pool. */
  catchUp(call: WorkerCall, within: readonly string[] | undefined) {
    const context = contextOf(call);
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

  /** Fails with BUSY if there is so much that it takes a pool. */
  importChats: (call: WorkerCall, projects: ProjectFilter) => importChats(contextOf(call), { projects, workers: 0 }),

  takeCue: async (call: WorkerCall, cue: HookEvent) => processHookEvent(contextOf(call), cue),
  greet: (call: WorkerCall, question: HookRequest) =>
    answerHookRequest(contextOf(call), { ...question, text: undefined }),
  answerHook: (call: WorkerCall, question: HookRequest) => answerHookRequest(contextOf(call), question),
  leaveHandoffs: (call: WorkerCall) => writeHandoffs(contextOf(call)),

  /** It does not wait for a command's import, which sends what there is. */
  deliverChats: (call: WorkerCall) => syncChats(relayContextOf(call), { timeoutMs: 0 }),
  exchangeHandoffs: (call: WorkerCall) => syncHandoffs(relayContextOf(call)),

  embedNewest(call: WorkerCall, afterChunk: number): Promise<void> {
    return withReadContext(contextOf(call), (readContext) =>
      embedNewChunks(readContext, afterChunk, (manifest) => loadEncoder(manifest, readContext.settings)),
    );
  },

  backlog(call: WorkerCall) {
    return withReadContext(contextOf(call), ({ db }) => ({
      pending: countPending(db, call.settings),
      needsPassTwo: needsEmbedding(db, call.settings),
    }));
  },

  isReflectionDue(call: WorkerCall): Promise<boolean> {
    return withReadContext(contextOf(call), (readContext) => isReflectionDue(storeOf(readContext), readContext));
  },

  rehearse: async (tokenizer: TokenEncoding) => warmUpHooks(tokenizer),

  /** Loads the model, the tokenizer and the latest revision, so that no agent waits for them. */
  async warmUp(call: WorkerCall): Promise<void> {
    await withReadContext(contextOf(call), (readContext) =>
      find(readContext, { query: "warm", mode: "hybrid", limit: 1, rerank: false }),
    );
    loadTokenCounter(call.settings.tokenizer);
  },

  sync: (call: WorkerCall, occasion: SyncTrigger) => syncInBackground(contextOf(call), occasion),

  async release(memory: MemoryTarget): Promise<void> {
    indexes.release(indexFolderOf(memory));
  },

  /** Ends whatever is waiting for a remote, a download or a lock. */
  async giveUp(): Promise<void> {
    outOfTime.abort(new AmsError("INTERRUPTED", "The daemon is stopping.", "Try again when it has started."));
  },

  async close(): Promise<void> {
    await commits.close();
    indexes.close();
  },
};

export type Tasks = typeof tasks;

export function runTask({ name, args }: { name: keyof Tasks; args: unknown[] }): Promise<WorkerResult<unknown>> {
  return captureResult(() => (tasks[name] as (...given: unknown[]) => Promise<unknown>)(...args));
}
