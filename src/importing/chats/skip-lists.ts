// An import often leaves some chats of a source unread, and must come back for them although the source has not
// changed. A cursor has two lists for that, one for each reason:
//
// 1. Skipped folders (`cursor.passedOver`): the chats were not wanted, because they are another project's or are older
//    than `--since`. The cursor moves on, but remembers each such folder and the position from which its chats are
//    unread. When a later import wants the folder, the source is read again from that position.
//
// 2. Tried folders (`cursor.foldersTried`): the chats' folder is unknown. Some clients store only a hash or a slug of
//    it, which the reader matches against the "known folders" of this machine. That list only grows, so the cursor just
//    remembers its length. When the list is longer, the source is read again.
//
// The two lists meet in a chat whose folder is unknown and which was not wanted. It is in the first list, under the
// folder `undefined`, and that entry holds the position from which the second list's retry reads.

import { uniq } from "es-toolkit";
import type { TranscriptSource } from "../../agents/transcripts/reader.ts";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import { recordCheckout } from "../../config/projects/checkout-history.ts";
import { listProjectFolders } from "../../config/repositories.ts";
import type { Settings } from "../../config/settings.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";
import type { ChatLocation, ImportCursor, SkippedFolder } from "./cursors.ts";
import type { DestinationResolver, ProjectFilter } from "./destinations.ts";

/** For each agent, the source formats whose reader finds a chat's folder among the known folders. */
const formatsThatGuessFolders: Record<string, readonly string[]> = {
  cursor: ["cli", "transcript"],
  gemini: ["json", "jsonl"],
  kimi: ["older-wire"],
};

/** Whether either list calls for reading an unchanged source again. */
export function hasSkippedChatsToRead(
  { passedOver, foldersTried }: ImportCursor,
  destinations: DestinationResolver,
  knownFolders: readonly string[],
  since: string | undefined,
): boolean {
  if (foldersTried !== undefined && foldersTried < knownFolders.length) return true;
  return passedOver.some(({ folder, origin, lastAt }) => {
    const isStillTooOld = since && lastAt && lastAt < since;
    return !isStillTooOld && destinations.resolve(folder, origin);
  });
}

/** Keeps both lists up to date while one source is read. */
export class SkipLists {
  /** The position to read from, which is before any skipped chats that are wanted now. Undefined is the start. */
  readonly resume: unknown;
  readonly #skippedFolders: Map<string | undefined, SkippedFolder>;
  #hasUnknownFolder = false;

  constructor(
    private readonly cursor: ImportCursor,
    private readonly destinations: DestinationResolver,
  ) {
    const toRetry = cursor.passedOver.filter(
      ({ folder, origin }) =>
        destinations.resolve(folder, origin) || (folder === undefined && cursor.foldersTried !== undefined),
    );
    this.resume = toRetry.length > 0 ? findCommonPosition(toRetry) : cursor.resume;
    const stillSkipped = cursor.passedOver.filter((entry) => !toRetry.includes(entry));
    this.#skippedFolders = new Map(stillSkipped.map((entry) => [entry.folder, entry]));
  }

  /** Returns whether a chat is wanted, and records its folder as skipped if it is not. */
  admitOrSkip({ folder, origin }: ChatLocation): boolean {
    if (folder === undefined) this.#hasUnknownFolder = true;
    if (this.destinations.resolve(folder, origin)) return true;
    this.skip({ folder, origin });
    return false;
  }

  /** `lastAt` is the time of the chat's last turn, if the chat is skipped for its age. */
  skip({ folder, origin }: ChatLocation, lastAt?: string): void {
    // A folder that was skipped before is still unread from its earlier position.
    const { resume } = this.cursor.passedOver.find((entry) => entry.folder === folder) ?? this.cursor;
    const earlierLastAt = this.#skippedFolders.get(folder)?.lastAt ?? "";
    const newestLastAt = lastAt && earlierLastAt > lastAt ? earlierLastAt : lastAt;
    this.#skippedFolders.set(folder, { folder, origin, resume, lastAt: newestLastAt });
  }

  toCursorFields(
    { agent, format }: TranscriptSource,
    knownFolders: readonly string[],
  ): Pick<ImportCursor, "passedOver" | "foldersTried"> {
    const mayMatchLater = this.#hasUnknownFolder && formatsThatGuessFolders[agent]?.includes(format);
    return {
      passedOver: [...this.#skippedFolders.values()],
      foldersTried: mayMatchLater ? knownFolders.length : undefined,
    };
  }
}

/** Only a reader can order its positions, so folders that differ in theirs are read from the start. */
function findCommonPosition(folders: readonly SkippedFolder[]): unknown {
  const positions = new Set(folders.map(({ resume }) => JSON.stringify(resume)));
  return positions.size === 1 ? folders[0]?.resume : undefined;
}

const knownFoldersKey = (store: MemoryStore) => `known folders of ${memoryKeyOf(store)}`;

/**
 * Returns the saved known folders, followed by any new ones from this command, the registered projects and imported
 * chats.
 */
export function collectKnownFolders(
  store: MemoryStore,
  config: GlobalConfig,
  { checkout }: Settings,
  projects: ProjectFilter,
  cursors: ReadonlyMap<string, ImportCursor>,
): string[] {
  // The project may have moved, and only this command's working folder shows where to.
  if (checkout) recordCheckout(store.home, checkout);
  const importedChats = [...cursors.values()].flatMap(({ chats }) => Object.values(chats));
  return uniq([
    ...(getState<string[]>(store.home, knownFoldersKey(store)) ?? []),
    ...(projects === "all" ? [] : projects.map(({ folder }) => folder)),
    ...(checkout ? [checkout.folder] : []),
    ...listProjectFolders(store.home, config),
    ...importedChats.flatMap(({ folder }) => folder ?? []),
  ]);
}

/** Call this before saving any cursor whose `foldersTried` counts these folders. */
export function saveKnownFolders(store: MemoryStore, folders: readonly string[]): void {
  const savedFolders = getState<string[]>(store.home, knownFoldersKey(store));
  if (savedFolders?.length !== folders.length) setState(store.home, knownFoldersKey(store), folders);
}
