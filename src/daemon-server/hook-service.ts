import { type FSWatcher, mkdirSync, watch } from "node:fs";
import { isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { hookDialects } from "../agents/clients/hook-dialects.ts";
import { runningHooksFolder } from "../agents/hooks/command.ts";
import { hookMoments, sessionOrigins } from "../agents/hooks/dialect.ts";
import { adoptProject } from "../config/enabled-projects.ts";
import { resolveMemoryTarget } from "../config/scope.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { checkServerUrl } from "../config/team-server.ts";
import { parseJsonObject } from "../daemon-client/request.ts";
import { type HookRequest, type HookResponse, hookPath } from "../hooks/process/ask-daemon.ts";
import { logKilledHooks, logMiss } from "../hooks/process/misses.ts";
import { type HookEvent, spoolFolder, takeSpooled } from "../hooks/process/spool.ts";
import { Mutex } from "../platform/async.ts";
import { AmsError, messageOf, toAmsError } from "../platform/errors.ts";
import type { BackgroundWork } from "./background/background-work.ts";
import { cachedSettings } from "./callers.ts";
import type { Log } from "./log.ts";
import type { WorkerCall } from "./workers/call.ts";
import type { Workers } from "./workers/threads.ts";

// The daemon's end of a hook. The hook's own process is in hooks/process, and the answer is built in hooks/answer.ts.

/**
 * The share of a hook's time that may be spent waiting for a memory's first indexing. After that, the index is used as
 * it is.
 */
const firstUpdateShare = 0.1;

const sessionId = z.string().regex(/^[\w.:-]{1,200}$/);
const absolutePath = z.string().refine((text) => isAbsolute(text) && !text.includes("\0"));
const CommonFields = z.object({
  agent: z.enum(hookDialects.map(({ agent }) => agent)),
  moment: z.enum(hookMoments),
  origin: z.enum(sessionOrigins).optional(),
  folder: absolutePath,
  server: z.string().optional(),
  session: sessionId.optional().catch(undefined),
});

// The hook's bundle loads no package, so it declares these two shapes as plain types.
const HookEventSchema = CommonFields.extend({
  at: z.number(),
  transcript: absolutePath.optional().catch(undefined),
  delivered: z.string().optional(),
  undelivered: z.string().optional(),
  clientPid: z.int().positive().optional().catch(undefined),
});
const HookRequestSchema = CommonFields.extend({
  expires: z.number(),
  text: z.string().optional(),
  call: z.object({ name: z.string(), input: z.unknown().optional() }).optional(),
});

/** Processes the events that hooks leave in the spool, and answers the hooks that can inject text. */
export class HookService {
  readonly #spoolMutex = new Mutex();
  #watcher: FSWatcher | undefined;

  constructor(
    private readonly home: string,
    private readonly services: { workers: Workers; background: BackgroundWork; log: Log },
  ) {}

  addRoute(app: FastifyInstance): void {
    app.post(hookPath, async ({ body, socket }): Promise<HookResponse> => {
      const { data: request } = HookRequestSchema.safeParse(body);
      if (!request) throw new AmsError("INVALID_INPUT", "This is not what a hook sends.", "Use `ams hook`.");
      // The spool holds this hook's own event, and the receipt for the previous answer.
      await this.drainSpool();
      const { session } = request;
      const call = callForHook(request);
      if (!call || !session || !matchesAgentServer(call, request)) return {};
      const response = await this.#answer(call, { ...request, session }).catch((error): HookResponse => {
        this.services.log(`A hook was not answered: ${messageOf(error)}`);
        return { missed: "daemon_error" };
      });
      // If the hook was killed meanwhile, the next agent must not have to wait for the injection to expire.
      if (response.id && socket.destroyed) {
        const { agent, moment, folder, server } = request;
        await this.#processEvent({ agent, session, moment, folder, server, at: Date.now(), undelivered: response.id });
      }
      return response;
    });
  }

  /** Runs before the daemon listens, so that the very first hook is answered in time. */
  warmUp({ tokenizer }: Settings): Promise<void> {
    return this.services.workers.hookWorker.run("warmUpHooks", tokenizer);
  }

  start(): void {
    for (const folder of [spoolFolder, runningHooksFolder]) mkdirSync(folder(this.home), { recursive: true });
    logKilledHooks(this.home);
    try {
      // The spool is a flat folder of short-lived files, each of which chokidar would watch separately.
      this.#watcher = watch(spoolFolder(this.home), (_change, name) => {
        if (name?.endsWith(".json") ?? true) void this.drainSpool();
      }).on("error", () => {});
    } catch (error) {
      this.services.log(`Hooks are looked for only every few seconds: ${messageOf(error)}`);
    }
    void this.drainSpool();
  }

  async close(): Promise<void> {
    this.#watcher?.close();
    await this.drainSpool();
  }

  /** Processes every waiting event, oldest first. */
  drainSpool(): Promise<void> {
    return this.#spoolMutex.run(async () => {
      const entries = takeSpooled(this.home).map(({ text, done }) => ({ event: parseEvent(text), done }));
      for (const { event, done } of entries.sort((a, b) => sortKey(a.event) - sortKey(b.event))) {
        if (!event) logMiss(this.home, "lost", "an event in the spool could not be read");
        else
          await this.#processEvent(event).catch((error) =>
            logMiss(
              this.home,
              "lost",
              `an event from ${event.agent} could not be processed (${toAmsError(error).code})`,
            ),
          );
        done();
      }
    });
  }

  /** Chooses the thread: the hook worker builds a brief, and recall needs a search thread. */
  async #answer(hookCall: WorkerCall, request: HookRequest): Promise<HookResponse> {
    const { workers, background } = this.services;
    const maxWaitMs = Math.max(0, firstUpdateShare * (request.expires - Date.now()));
    const indexState = await Promise.race([
      background.prepareIndex(hookCall, { isRead: true }),
      sleep(maxWaitMs, "busy" as const, { ref: false }),
    ]);
    const call = { ...hookCall, indexState };
    if (request.moment === "start") return workers.hookWorker.run("answerHookWithoutRecall", call, request);
    // Some clients fire their first hook at a prompt. Their hand-off matters more than what a busy search thread would
    // add.
    const isSearchBusy = workers.reader.load > 0 || indexState === "busy";
    if (request.moment === "prompt" && isSearchBusy) {
      const brief = await workers.hookWorker.run("answerHookWithoutRecall", call, request);
      if (brief.context) return brief;
    }
    return workers.reader.run("answerHook", call, request);
  }

  async #processEvent(event: HookEvent): Promise<void> {
    const { workers, background } = this.services;
    // Any program can send a request, but only the user can write to the spool. So only an event may adopt a project.
    if (!cachedSettings(event.folder)) {
      const settings = loadSettings(process.env, event.folder);
      if (settings.config.everyProject && matchesAgentServer({ settings }, event)) await adoptProject(settings);
    }
    const call = callForHook(event);
    if (!call) return;
    if (!matchesAgentServer(call, event))
      return logMiss(this.home, "lost", "a hook had AMS_URL, but `ams project start` has not been run with it there");
    await workers.hookWorker.run("processHookEvent", call, event);
    // At a start or a prompt, an import would find little, and would compete with the answer.
    const hasNewTurns = !event.delivered && ["progress", "compact", "end"].includes(event.moment);
    background.findImportScheduler(call)?.onHookEvent(call, { hasNewTurns });
  }
}

/** Returns undefined where memory is not set up, is turned off, or has this agent's hooks turned off. */
function callForHook({ folder, agent }: Pick<HookEvent, "folder" | "agent">): WorkerCall | undefined {
  const settings = cachedSettings(folder);
  if (settings?.checkout?.config?.withoutHooks?.includes(agent)) return undefined;
  return settings && settings.config.enabled !== false ? { channel: "cli", settings, agent } : undefined;
}

/** An agent whose AMS_URL names a team server is never answered from another memory. */
function matchesAgentServer(
  { settings }: Pick<WorkerCall, "settings">,
  { server }: Pick<HookEvent, "server">,
): boolean {
  if (server === undefined) return true;
  return URL.canParse(server) && resolveMemoryTarget(settings).repository.server?.url === checkServerUrl(server);
}

function parseEvent(json: string): HookEvent | undefined {
  return HookEventSchema.safeParse(parseJsonObject(json)).data;
}

/** A receipt has the same time as the event that it follows. */
const sortKey = (event: HookEvent | undefined) => (event?.at ?? 0) + (event?.delivered || event?.undelivered ? 0.5 : 0);
