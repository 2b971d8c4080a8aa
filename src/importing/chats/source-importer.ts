import { uniq } from "es-toolkit";
import { transcriptReaders } from "../../agents/clients/transcript-readers.ts";
import type { TranscriptSource } from "../../agents/transcripts/reader.ts";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import type { Scope } from "../../config/scope.ts";
import { type SerializedError, toAmsError } from "../../platform/errors.ts";
import { MemoryStore } from "../../store/memory-store.ts";
import { describeReadError } from "../../store/walk.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { ChatStore, type Retraction, type SavedChat } from "./chat-store.ts";
import { blankCursor, type ChatLocation, type ChatSpan, type ImportCursor, type SkippedFolder } from "./cursors.ts";
import { DestinationResolver, type ProjectFilter } from "./destinations.ts";

/** What is the same for every source of one import. Plain data, for the workers. */
export interface ImportJob {
  readonly scope: Scope;
  readonly home: string;
  readonly config: GlobalConfig;
  readonly projects: ProjectFilter;
  readonly knownFolders: readonly string[];
  readonly forgotten: readonly string[];
  /** An instant. A chat that ended before it is left. */
  readonly since?: string;
  readonly isDryRun: boolean;
}

export interface SourceTask {
  readonly source: TranscriptSource;
  readonly cursor: ImportCursor | undefined;
  /** So far it has held only chats that are not wanted. */
  readonly isOthers?: boolean;
}

export interface SourceResult {
  readonly cursor: ImportCursor;
  readonly chats: readonly (Omit<SavedChat, "facts" | "whole" | "retraction"> & { id: string })[];
  readonly findings: readonly ExtractedFact[];
  readonly retractions: readonly Retraction[];
  /** What this reading lost. */
  readonly skipped: readonly string[];
  /** In the repository. They are not flushed yet. */
  readonly written: readonly string[];
  /** The memory could not be written, which is no fault of the source. */
  readonly fatal?: SerializedError;
}

const maxSkipsNamed = 20;

/** One thread's share of an import. */
export class SourceImporter {
  readonly #ledger: MemoryStore;
  readonly #destinations: DestinationResolver;
  readonly #store: ChatStore;

  constructor(
    private readonly job: ImportJob,
    private readonly onChat?: (whole: NonNullable<SavedChat["whole"]>) => void,
  ) {
    this.#ledger = new MemoryStore(job.scope, job.home);
    this.#destinations = new DestinationResolver(this.#ledger, job.config, job.projects);
    this.#store = new ChatStore(this.#ledger, job.forgotten, job.isDryRun);
  }

  async importSource({ source, cursor: last = blankCursor(source) }: SourceTask): Promise<SourceResult> {
    const { since, knownFolders } = this.job;
    const [chats, findings, skipped]: [SourceResult["chats"][number][], ExtractedFact[], string[]] = [[], [], []];
    const [known, unknown] = [{ ...last.chats }, new Map<string, number>()];
    const retractions: Retraction[] = [];
    const arrears = new Arrears(last, ({ folder, origin }) => this.#destinations.resolve(folder, origin) !== undefined);
    let isFromStart = arrears.resume === undefined;
    let [lost, fatal]: [number, SerializedError | undefined] = [0, undefined];
    let [hasGuessed, isUnplaced] = [false, false];
    let cursor: ImportCursor;
    try {
      const resume = await readerOf(source).read(source, {
        resume: arrears.resume,
        // A source that never asks has nothing to gain from more of them.
        get knownFolders() {
          hasGuessed = true;
          return knownFolders;
        },
        wants: (folder, origin) => {
          isUnplaced ||= folder === undefined;
          return this.#destinations.resolve(folder, origin) !== undefined || arrears.passOver({ folder, origin });
        },
        isKnown: (chat) => this.#store.isKnown(chat),
        onRestart() {
          [isFromStart, lost, skipped.length] = [true, 0, 0];
          unknown.clear();
        },
        onSkip: (reason) => void (++lost <= maxSkipsNamed && skipped.push(reason)),
        onUnknownType: (type) => void unknown.set(type, (unknown.get(type) ?? 0) + 1),
        onChat: async (chat) => {
          const { id, folder, origin } = chat;
          const [destination, before] = [
            this.#destinations.resolve(folder, origin),
            Object.hasOwn(last.chats, id) ? last.chats[id] : undefined,
          ];
          const lastAt = chat.turns.at(-1)?.at ?? new Date(source.modifiedMs).toISOString();
          if (!destination || (since && lastAt < since))
            return void arrears.passOver({ folder, origin }, destination && lastAt);
          const stored = await this.#store.save(chat, source, destination, before).catch((error) => {
            const { code, message, fix } = toAmsError(error);
            if (code !== "INTERNAL" && code !== "INVALID_INPUT") fatal = { code, message, fix };
            throw error;
          });
          if (!stored) return;
          const { facts: found, whole, retraction, ...counts } = stored;
          if (retraction) retractions.push(retraction);
          const span = (stored.outcome === "unchanged" && known[id]?.span) || spanOf(whole, lastAt);
          known[id] = {
            folder,
            origin,
            turns: stored.turns,
            span,
            ...(stored.outcome === "empty" && { isEmpty: true }),
          };
          if (whole) this.onChat?.(whole);
          chats.push({ id, ...counts });
          findings.push(...found);
        },
      });
      if (lost > maxSkipsNamed) skipped.push(`${lost - maxSkipsNamed} more records could not be read`);
      // A reading from the start has met everything again.
      const earlier = isFromStart ? blankCursor(source) : last;
      for (const [type, count] of Object.entries(earlier.unknown)) unknown.set(type, (unknown.get(type) ?? 0) + count);
      const noted = {
        skipped: uniq([...earlier.skipped, ...skipped]).slice(-maxSkipsNamed),
        unknown: Object.fromEntries(unknown),
      };
      cursor = {
        ...blankCursor(source),
        stamp: source.stamp,
        resume,
        chats: known,
        passedOver: arrears.left,
        foldersTried: hasGuessed && isUnplaced ? knownFolders.length : undefined,
        ...noted,
      };
    } catch (error) {
      const reason = describeReadError(error);
      skipped.push(reason);
      cursor = { ...last, chats: known, failure: { reason, hangs: 0 } };
    }
    const written = [...this.#ledger.changed];
    this.#ledger.changed.clear();
    return { cursor, chats, findings, retractions, skipped, written, fatal };
  }
}

function spanOf(whole: SavedChat["whole"], lastAt: string): ChatSpan | undefined {
  if (!whole || whole.header.subagent_of) return undefined;
  return {
    began: whole.header.date,
    ended: whole.turns.at(-1)?.at ?? lastAt,
    branch: whole.header.branch || undefined,
  };
}

function readerOf({ agent }: TranscriptSource) {
  const reader = transcriptReaders.find((one) => one.agent === agent);
  if (reader) return reader;
  throw new Error(`there is no reader for ${agent}`);
}

/** The folders of one source that are behind its cursor, since an earlier import did not want them. */
class Arrears {
  /** Where to read from, so as to catch up with those that are wanted now. */
  readonly resume: unknown;
  readonly #left: Map<string | undefined, SkippedFolder>;

  constructor(
    private readonly cursor: ImportCursor,
    isWanted: (chat: ChatLocation) => boolean,
  ) {
    const due = cursor.passedOver.filter(
      (one) => isWanted(one) || (one.folder === undefined && cursor.foldersTried !== undefined),
    );
    const places = uniq(due.map(({ resume }) => JSON.stringify(resume)));
    this.resume = due.length === 0 ? cursor.resume : places.length === 1 ? due[0]?.resume : undefined;
    this.#left = new Map(cursor.passedOver.filter((one) => !due.includes(one)).map((one) => [one.folder, one]));
  }

  get left(): SkippedFolder[] {
    return [...this.#left.values()];
  }

  /** Says false, as `wants` then does. */
  passOver({ folder, origin }: ChatLocation, lastAt?: string): false {
    const { resume } = this.cursor.passedOver.find((one) => one.folder === folder) ?? this.cursor;
    const newest = [lastAt, this.#left.get(folder)?.lastAt].filter(Boolean).sort().at(-1);
    this.#left.set(folder, { folder, origin, resume, lastAt: lastAt && newest });
    return false;
  }
}
