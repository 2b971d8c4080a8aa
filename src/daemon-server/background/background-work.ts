import { isDeepStrictEqual } from "node:util";
import { type FSWatcher, watch } from "chokidar";
import { globalConfigFile } from "../../config/files/global-config.ts";
import { listExistingProjectFolders } from "../../config/repositories.ts";
import { type MemoryTarget, resolveMemoryTarget } from "../../config/scope.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import type { MemoryStatus } from "../../daemon-client/status.ts";
import { indexFolderOf } from "../../indexing/db/index-file.ts";
import { groupBy } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import { cachedSettings } from "../callers.ts";
import type { WorkerCall } from "../workers/call.ts";
import type { ImportScheduler } from "./imports.ts";
import { IndexMaintainer } from "./index-maintainer.ts";
import type { DaemonServices } from "./jobs.ts";
import { SkillUpdateScheduler } from "./schedulers.ts";
import { ChatWatcher } from "./watchers.ts";

/** A memory that no project uses stays open for this long after its last call. */
const idleTimeoutMs = 30 * 60_000;
const maxMaintainers = 64;
const maxTickSeconds = 15;

/**
 * Everything that the daemon does without being asked. It keeps an `IndexMaintainer` for the active memory, for each
 * enabled project's memory, and for any other memory that is in use.
 */
export class BackgroundWork {
  /** Keyed by the index's folder. */
  readonly #maintainers = new Map<string, IndexMaintainer>();
  readonly #closingMaintainers = new Set<Promise<unknown>>();
  readonly #chatWatcher = new ChatWatcher(() => {
    for (const { imports } of this.#maintainers.values()) imports.onChatsChanged();
  });
  readonly #skillUpdates: SkillUpdateScheduler;
  #settings: Settings;
  #problem: string | undefined;
  #isClosed = false;
  #tickTimer: NodeJS.Timeout | undefined;
  #configWatcher: FSWatcher | undefined;

  constructor(private readonly services: DaemonServices) {
    this.#settings = loadMachineSettings();
    this.#skillUpdates = new SkillUpdateScheduler(services.log);
  }

  get settings(): Settings {
    return this.#settings;
  }

  get status(): MemoryStatus[] {
    return Array.from(this.#maintainers.values(), ({ status }) => status);
  }

  start(): void {
    this.#configWatcher = watch(globalConfigFile(this.#settings.home), { ignoreInitial: true, atomic: false })
      .on("all", () => this.reconcile())
      .on("error", () => {}); // Each tick reads the configuration too.
    this.reconcile();
    this.#scheduleTick();
  }

  /** Starts maintaining the memory that a call is about, and returns what the call may assume about the index. */
  async prepareIndex(
    { settings, ...caller }: WorkerCall,
    { isRead }: { isRead: boolean },
  ): Promise<WorkerCall["indexState"]> {
    if (settings.config.enabled === false) return undefined;
    const target = resolveMemoryTarget(settings, caller);
    if (!this.#maintainers.has(indexFolderOf(target))) this.reconcile();
    const maintainer = this.#ensureMaintainer(target);
    if (!maintainer) return undefined;
    maintainer.lastUsed = performance.now();
    if (isRead) {
      await maintainer.firstUpdate;
      maintainer.onRead();
    }
    // The configuration may have changed a moment ago.
    return isDeepStrictEqual(maintainer.target, target) ? maintainer.indexState : undefined;
  }

  findImportScheduler({ settings }: WorkerCall): ImportScheduler | undefined {
    const key = indexFolderOf(resolveMemoryTarget(settings));
    // The call's project may have been set up a moment ago.
    if (!this.#maintainers.get(key)?.imports.hasProject(settings)) this.reconcile();
    return this.#maintainers.get(key)?.imports;
  }

  /**
   * Brings the maintainers into line with the configuration. While that cannot be read, the last readable version
   * stands.
   */
  reconcile(): void {
    if (this.#isClosed) return;
    try {
      const previous = this.#settings;
      this.#settings = loadMachineSettings();
      this.#problem = undefined;
      this.#applySettings(previous, this.#settings);
    } catch (error) {
      if (this.#problem !== messageOf(error)) this.services.log(messageOf(error));
      this.#problem = messageOf(error);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#tickTimer);
    await Promise.all([this.#configWatcher?.close(), this.#chatWatcher.close(), this.#skillUpdates.close()]);
    for (const [key, maintainer] of this.#maintainers) this.#closeMaintainer(key, maintainer);
    await Promise.all(this.#closingMaintainers);
  }

  #applySettings(previous: Settings, settings: Settings): void {
    const configured = groupBy(listConfiguredMemories(settings), ({ target }) => indexFolderOf(target));
    for (const [key, maintainer] of this.#maintainers) {
      const isInUse = configured.has(key) || performance.now() - maintainer.lastUsed < idleTimeoutMs;
      if (!isInUse || !isStillConfigured(maintainer.target, settings)) this.#closeMaintainer(key, maintainer);
      else if (!isDeepStrictEqual(previous, settings)) maintainer.reconfigure(settings);
    }
    if (this.#tickTimer && !isDeepStrictEqual(previous.config.sync, settings.config.sync)) this.#scheduleTick();
    for (const { target } of [...configured.values()].flat()) this.#ensureMaintainer(target);
    for (const [key, { imports, reflections }] of this.#maintainers) {
      imports.setProjects(configured.get(key)?.map((memory) => memory.settings) ?? []);
      reflections.isEnabled = configured.has(key);
    }
    const importsChats = [...this.#maintainers.values()].some(({ imports }) => imports.importsChats);
    this.#chatWatcher.watch(importsChats ? settings.agentVariables : undefined);
  }

  #scheduleTick(): void {
    const { intervalSeconds = maxTickSeconds } = this.#settings.config.sync ?? {};
    clearTimeout(this.#tickTimer);
    if (this.#isClosed) return;
    this.#tickTimer = setTimeout(() => this.#tick(), 1000 * Math.max(1, Math.min(maxTickSeconds, intervalSeconds)));
  }

  #tick(): void {
    this.reconcile();
    for (const maintainer of this.#maintainers.values()) maintainer.tick();
    this.#skillUpdates.tick(this.#settings);
    this.#scheduleTick();
  }

  #ensureMaintainer(target: MemoryTarget): IndexMaintainer | undefined {
    const key = indexFolderOf(target);
    if (!this.#maintainers.has(key) && this.#maintainers.size < maxMaintainers && !this.#isClosed)
      this.#maintainers.set(key, new IndexMaintainer(target, this.#settings, this.services));
    return this.#maintainers.get(key);
  }

  #closeMaintainer(key: string, maintainer: IndexMaintainer): void {
    this.#maintainers.delete(key);
    const closing = maintainer.close().finally(() => this.#closingMaintainers.delete(closing));
    this.#closingMaintainers.add(closing);
  }
}

/** Each project says whether memory is on, so the machine's own `enabled` must not stop a maintainer. */
function loadMachineSettings(): Settings {
  const settings = loadSettings(process.env);
  return { ...settings, config: { ...settings.config, enabled: true } };
}

/** Lists the active memory and each enabled project's memory, with the settings that select it. */
function listConfiguredMemories({ home, config }: Settings): { target: MemoryTarget; settings: Settings }[] {
  return [undefined, ...listExistingProjectFolders(home, config)].flatMap((folder) => {
    try {
      const settings = cachedSettings(folder);
      return settings && settings.config.enabled !== false ? { target: resolveMemoryTarget(settings), settings } : [];
    } catch {
      return []; // A broken project's own calls report what is wrong with it.
    }
  });
}

function isStillConfigured(target: MemoryTarget, settings: Settings): boolean {
  try {
    const current = resolveMemoryTarget(settings, { repository: target.repository.name, user: target.user });
    return isDeepStrictEqual(target, current);
  } catch {
    return false; // The repository was renamed or removed.
  }
}
