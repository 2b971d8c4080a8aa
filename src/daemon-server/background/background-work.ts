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
import { type DaemonServices, IndexMaintainer } from "./index-maintainer.ts";
import { SkillUpdateScheduler } from "./schedulers.ts";
import { ChatWatcher } from "./watchers.ts";

/** A memory that no project uses is kept for this long after it was last asked for. */
const lingerMs = 30 * 60_000;
const maxKeepers = 64;
const longestTickSeconds = 15;

/** A keeper for the active memory, for each enabled project's, and for any other that is in use. */
export class BackgroundWork {
  readonly #keepers = new Map<string, IndexMaintainer>();
  readonly #leaving = new Set<Promise<unknown>>();
  readonly #chats = new ChatWatcher(() => {
    for (const { imports } of this.#keepers.values()) imports.chatsChanged();
  });
  readonly #skills: SkillUpdateScheduler;
  #settings: Settings;
  #problem: string | undefined;
  #isClosed = false;
  #tick: NodeJS.Timeout | undefined;
  #configuration: FSWatcher | undefined;

  constructor(private readonly services: DaemonServices) {
    this.#settings = machineSettings();
    this.#skills = new SkillUpdateScheduler(services.log);
  }

  get settings(): Settings {
    return this.#settings;
  }

  get status(): MemoryStatus[] {
    return Array.from(this.#keepers.values(), ({ status }) => status);
  }

  /** Readies the memory that a call is about, and says what the call may assume of its index. */
  async attend({ settings, ...caller }: WorkerCall, { isRead }: { isRead: boolean }): Promise<WorkerCall["upkeep"]> {
    if (settings.config.enabled === false) return undefined;
    const place = resolveMemoryTarget(settings, caller);
    if (!this.#keepers.has(indexFolderOf(place))) this.reconcile();
    const keeper = this.#keeperOf(place);
    if (!keeper) return undefined;
    keeper.lastUsed = performance.now();
    if (isRead) {
      await keeper.firstUpdate;
      keeper.read();
    }
    // The configuration may have changed a moment ago.
    return isDeepStrictEqual(keeper.place, place) ? keeper.upkeep : undefined;
  }

  /** Of the memory that a call is about. Its project may have been set up a moment ago. */
  importsOf({ settings }: WorkerCall): ImportScheduler | undefined {
    const key = indexFolderOf(resolveMemoryTarget(settings));
    if (!this.#keepers.get(key)?.imports.follows(settings)) this.reconcile();
    return this.#keepers.get(key)?.imports;
  }

  /** Follows the configuration. While that cannot be read, the last that could stands. */
  reconcile(): void {
    if (this.#isClosed) return;
    try {
      const [earlier, settings] = [this.#settings, machineSettings()];
      [this.#settings, this.#problem] = [settings, undefined];
      const wanted = groupBy(wantedMemories(settings), ({ place }) => indexFolderOf(place));
      for (const [key, keeper] of this.#keepers) {
        const isInUse = wanted.has(key) || performance.now() - keeper.lastUsed < lingerMs;
        if (!isInUse || !isAsConfigured(keeper.place, settings)) this.#dismiss(key, keeper);
        else if (!isDeepStrictEqual(earlier, settings)) keeper.reconfigure(settings);
      }
      if (this.#tick && !isDeepStrictEqual(earlier.config.sync, settings.config.sync)) this.#scheduleTick();
      for (const { place } of [...wanted.values()].flat()) this.#keeperOf(place);
      for (const [key, { imports }] of this.#keepers) imports.follow(wanted.get(key)?.map((one) => one.settings) ?? []);
      for (const [key, { reflections }] of this.#keepers) reflections.isWanted = wanted.has(key);
      this.#chats.watch(
        [...this.#keepers.values()].some(({ imports }) => imports.wantsChats) ? settings.agentVariables : undefined,
      );
    } catch (error) {
      if (this.#problem !== messageOf(error)) this.services.log(messageOf(error));
      this.#problem = messageOf(error);
    }
  }

  start(): void {
    this.#configuration = watch(globalConfigFile(this.#settings.home), { ignoreInitial: true, atomic: false })
      .on("all", () => this.reconcile())
      .on("error", () => {}); // each tick reads it too
    this.reconcile();
    this.#scheduleTick();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#tick);
    await Promise.all([this.#configuration?.close(), this.#chats.close(), this.#skills.close()]);
    for (const [key, keeper] of this.#keepers) this.#dismiss(key, keeper);
    await Promise.all(this.#leaving);
  }

  #scheduleTick(): void {
    const { intervalSeconds = longestTickSeconds } = this.#settings.config.sync ?? {};
    clearTimeout(this.#tick);
    if (this.#isClosed) return;
    this.#tick = setTimeout(
      () => {
        this.reconcile();
        for (const keeper of this.#keepers.values()) keeper.tick();
        this.#skills.tick(this.#settings);
        this.#scheduleTick();
      },
      1000 * Math.max(1, Math.min(longestTickSeconds, intervalSeconds)),
    );
  }

  #keeperOf(place: MemoryTarget): IndexMaintainer | undefined {
    const key = indexFolderOf(place);
    if (!this.#keepers.has(key) && this.#keepers.size < maxKeepers && !this.#isClosed)
      this.#keepers.set(key, new IndexMaintainer(place, this.#settings, this.services));
    return this.#keepers.get(key);
  }

  #dismiss(key: string, keeper: IndexMaintainer): void {
    this.#keepers.delete(key);
    const leaving = keeper.close().finally(() => this.#leaving.delete(leaving));
    this.#leaving.add(leaving);
  }
}

/** Whether memory is on is each project's to say, so a keeper does not ask again. */
function machineSettings(): Settings {
  const settings = loadSettings(process.env);
  return { ...settings, config: { ...settings.config, enabled: true } };
}

/** The active memory, and each enabled project's, with the settings that it is wanted under. */
function wantedMemories({ home, config }: Settings): { place: MemoryTarget; settings: Settings }[] {
  return [undefined, ...listExistingProjectFolders(home, config)].flatMap((folder) => {
    try {
      const settings = cachedSettings(folder);
      return settings && settings.config.enabled !== false ? { place: resolveMemoryTarget(settings), settings } : [];
    } catch {
      return []; // its own calls say what is wrong with it
    }
  });
}

function isAsConfigured(place: MemoryTarget, settings: Settings): boolean {
  try {
    return isDeepStrictEqual(
      place,
      resolveMemoryTarget(settings, { repository: place.repository.name, user: place.user }),
    );
  } catch {
    return false; // it was renamed or removed
  }
}
