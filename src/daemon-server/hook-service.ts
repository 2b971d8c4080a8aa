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

/** Of a hook's time, for a memory that the daemon has only just taken up. After that, the index is used as it is. */
const firstUpdateShare = 0.1;

const session = z.string().regex(/^[\w.:-]{1,200}$/);
const path = z.string().refine((text) => isAbsolute(text) && !text.includes("\0"));
const Event = z.object({
  agent: z.enum(hookDialects.map(({ agent }) => agent)),
  moment: z.enum(hookMoments),
  origin: z.enum(sessionOrigins).optional(),
  folder: path,
  server: z.string().optional(),
});
const CueShape = Event.extend({
  at: z.number(),
  session: session.optional().catch(undefined),
  transcript: path.optional().catch(undefined),
  delivered: z.string().optional(),
  undelivered: z.string().optional(),
  clientPid: z.int().positive().optional().catch(undefined),
});
const QuestionShape = Event.extend({
  session: session.optional().catch(undefined),
  expires: z.number(),
  text: z.string().optional(),
  call: z.object({ name: z.string(), input: z.unknown().optional() }).optional(),
});

/** Takes the cues that hooks leave in the spool, and answers the hooks that can inject. */
export class HookService {
  readonly #turns = new Mutex();
  #watcher: FSWatcher | undefined;

  constructor(
    private readonly home: string,
    private readonly services: { engine: Workers; upkeep: BackgroundWork; log: Log },
  ) {}

  addRoute(app: FastifyInstance): void {
    app.post(hookPath, async ({ body, socket }): Promise<HookResponse> => {
      const { data: question } = QuestionShape.safeParse(body);
      if (!question) throw new AmsError("INVALID_INPUT", "This is not what a hook sends.", "Use `ams hook`.");
      // Its own cue is among them, and so is the receipt for the last answer.
      await this.drain();
      const [call, { session }] = [callFor(question), question];
      if (!call || !session || !isAsPointed(call, question)) return {};
      const answer = await this.#answer(call, { ...question, session }).catch((error): HookResponse => {
        this.services.log(`A hook was not answered: ${messageOf(error)}`);
        return { missed: "daemon_error" };
      });
      // The hook was killed meanwhile, and the next agent must not have to wait until its time is up.
      if (answer.id && socket.destroyed) {
        const { agent, moment, folder, server } = question;
        await this.#take({ agent, session, moment, folder, server, at: Date.now(), undelivered: answer.id });
      }
      return answer;
    });
  }

  /** For before the daemon listens, so that its very first hook is answered in time. */
  prepare({ tokenizer }: Settings): Promise<void> {
    return this.services.engine.hookWorker.run("rehearse", tokenizer);
  }

  start(): void {
    for (const folder of [spoolFolder, runningHooksFolder]) mkdirSync(folder(this.home), { recursive: true });
    logKilledHooks(this.home);
    try {
      // One flat folder of files that live for a moment, each of which chokidar would watch by itself.
      this.#watcher = watch(spoolFolder(this.home), (_change, name) => {
        if (name?.endsWith(".json") ?? true) void this.drain();
      }).on("error", () => {});
    } catch (error) {
      this.services.log(`Hooks are looked for only every few seconds: ${messageOf(error)}`);
    }
    void this.drain();
  }

  async close(): Promise<void> {
    this.#watcher?.close();
    await this.drain();
  }

  drain(): Promise<void> {
    return this.#turns.run(async () => {
      const taken = takeSpooled(this.home).map(({ text, done }) => ({ cue: cueIn(text), done }));
      for (const { cue, done } of taken.sort((a, b) => orderOf(a.cue) - orderOf(b.cue))) {
        if (!cue) logMiss(this.home, "lost", "a cue in the spool could not be read");
        else
          await this.#take(cue).catch((error) =>
            logMiss(this.home, "lost", `a cue of ${cue.agent} could not be taken (${toAmsError(error).code})`),
          );
        done();
      }
    });
  }

  async #answer(asked: WorkerCall, question: HookRequest): Promise<HookResponse> {
    const { engine, upkeep } = this.services;
    const givingUp = sleep(Math.max(0, firstUpdateShare * (question.expires - Date.now())), "busy" as const, {
      ref: false,
    });
    const call = { ...asked, upkeep: await Promise.race([upkeep.attend(asked, { isRead: true }), givingUp]) };
    if (question.moment === "start") return engine.hookWorker.run("greet", call, question);
    // Some clients are first heard at a prompt. Their hand-off matters more than what a busy reader would add to it.
    const isReaderFree = engine.reader.load === 0 && call.upkeep !== "busy";
    const greets = question.moment === "prompt" && !isReaderFree;
    const greeting = greets ? await engine.hookWorker.run("greet", call, question) : {};
    return greeting.context ? greeting : engine.reader.run("answerHook", call, question);
  }

  async #take(cue: HookEvent): Promise<void> {
    const { engine, upkeep } = this.services;
    // A cue comes through a file in this home, so it is the user's own, as no request is.
    if (!cachedSettings(cue.folder)) {
      const settings = loadSettings(process.env, cue.folder);
      if (settings.config.everyProject && isAsPointed({ settings }, cue)) await adoptProject(settings);
    }
    const call = callFor(cue);
    if (!call) return;
    if (!isAsPointed(call, cue))
      return logMiss(this.home, "lost", "a hook had AMS_URL, but `ams project start` has not been run with it there");
    await engine.hookWorker.run("takeCue", call, cue);
    // At a start or a prompt, an import would find little, and compete with the answer.
    const hasNews = !cue.delivered && ["progress", "compact", "end"].includes(cue.moment);
    upkeep.importsOf(call)?.cue(call, { hasNews });
  }
}

/** Undefined where nobody has set memory up, or it is turned off, or this agent's hooks are. */
function callFor({ folder, agent }: Pick<HookEvent, "folder" | "agent">): WorkerCall | undefined {
  const settings = cachedSettings(folder);
  if (settings?.checkout?.config?.withoutHooks?.includes(agent)) return undefined;
  return settings && settings.config.enabled !== false ? { channel: "cli", settings, agent } : undefined;
}

/** An agent that is pointed at a server is never answered from another memory. */
function isAsPointed({ settings }: Pick<WorkerCall, "settings">, { server }: Pick<HookEvent, "server">): boolean {
  return (
    server === undefined ||
    (URL.canParse(server) && resolveMemoryTarget(settings).repository.server?.url === checkServerUrl(server))
  );
}

function cueIn(text: string): HookEvent | undefined {
  try {
    return CueShape.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** A receipt has the time of the cue that it follows. */
const orderOf = (cue: HookEvent | undefined) => (cue?.at ?? 0) + (cue?.delivered || cue?.undelivered ? 0.5 : 0);
