import { uniq } from "es-toolkit";
import { transcriptReaders } from "../../agents/clients/transcript-readers.ts";
import type { TranscriptChat, TranscriptReader, TranscriptSource } from "../../agents/transcripts/reader.ts";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import type { Scope } from "../../config/scope.ts";
import { type SerializedError, toAmsError } from "../../platform/errors.ts";
import { MemoryStore } from "../../store/memory-store.ts";
import { describeReadError } from "../../store/walk.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { type ChatContent, ChatStore, type Retraction, type SavedChat } from "./chat-store.ts";
import { blankCursor, type ChatSpan, type ImportCursor, type ImportedChat } from "./cursors.ts";
import { DestinationResolver, type ProjectFilter } from "./destinations.ts";
import { SkipLists } from "./skip-lists.ts";

/** What is the same for every source of one import. It is plain data, so that it can be sent to the workers. */
export interface ImportJob {
  readonly scope: Scope;
  readonly home: string;
  readonly config: GlobalConfig;
  readonly projects: ProjectFilter;
  readonly knownFolders: readonly string[];
  /** The tombstones that `ams forget` left. */
  readonly forgotten: readonly string[];
  /** Chats that ended before this instant are skipped. */
  readonly since?: string;
  readonly isDryRun: boolean;
}

export interface SourceTask {
  readonly source: TranscriptSource;
  readonly cursor: ImportCursor | undefined;
  /** Set if the source has so far held only chats that this import does not want. */
  readonly isUnwanted?: boolean;
}

export interface SourceResult {
  readonly cursor: ImportCursor;
  readonly chats: readonly (Pick<SavedChat, "outcome" | "newTurns" | "redactions"> & { id: string })[];
  readonly facts: readonly ExtractedFact[];
  readonly retractions: readonly Retraction[];
  /** Why records, or the whole source, could not be read this time. */
  readonly skipped: readonly string[];
  /** The repository paths that were written. They are not flushed yet. */
  readonly written: readonly string[];
  /** Set if the store could not be written. That is no fault of the source, and ends the import. */
  readonly fatal?: SerializedError;
}

/** What the import of one source has saved so far. */
interface SourceProgress {
  /** The cursor's chats, with those that have just been saved. */
  readonly importedChats: Record<string, ImportedChat>;
  readonly chats: SourceResult["chats"][number][];
  readonly facts: ExtractedFact[];
  readonly retractions: Retraction[];
  fatal?: SerializedError;
}

/** Imports sources into History. Each thread of an import has its own instance. */
export class SourceImporter {
  readonly #store: MemoryStore;
  readonly #destinations: DestinationResolver;
  readonly #chatStore: ChatStore;

  /** `onChat` receives each whole chat as it is stored, or in a dry run as it would be. */
  constructor(
    private readonly job: ImportJob,
    private readonly onChat?: (chat: ChatContent) => void,
  ) {
    this.#store = new MemoryStore(job.scope, job.home);
    this.#destinations = new DestinationResolver(this.#store, job.config, job.projects);
    this.#chatStore = new ChatStore(this.#store, job.forgotten, job.isDryRun);
  }

  /** Imports what is new in one source, and returns its next cursor. An unreadable source is reported, not thrown. */
  async importSource({ source, cursor: previous = blankCursor(source) }: SourceTask): Promise<SourceResult> {
    const { since, knownFolders } = this.job;
    const progress: SourceProgress = { importedChats: { ...previous.chats }, chats: [], facts: [], retractions: [] };

    // 1. Choose where to resume: at the cursor, or before skipped chats that are wanted now.
    const skipLists = new SkipLists(previous, this.#destinations);
    const problems = new RecordProblems(skipLists.resume === undefined ? undefined : previous);

    try {
      // 2. Read. The reader hands over one chat at a time, so a large source is never in memory whole.
      const resume = await findReader(source).read(source, {
        resume: skipLists.resume,
        knownFolders,
        wants: (folder, origin) => skipLists.admitOrSkip({ folder, origin }),
        isKnown: (chat) => this.#chatStore.isKnown(chat),
        onSkip: (reason) => problems.addSkipped(reason),
        onUnknownType: (type) => problems.addUnknown(type),
        onRestart: () => problems.clear(),
        onChat: async (chat) => {
          // 3. Find the chat's project, and skip the chat if it is unwanted or too old.
          const destination = this.#destinations.resolve(chat.folder, chat.origin);
          const lastAt = chat.turns.at(-1)?.at ?? new Date(source.modifiedMs).toISOString();
          if (!destination) return skipLists.skip(chat);
          if (since && lastAt < since) return skipLists.skip(chat, lastAt);

          // 4. Screen its turns, merge them with the stored ones, and write History and the summary.
          const lastImport = Object.hasOwn(previous.chats, chat.id) ? previous.chats[chat.id] : undefined;
          const savedChat = await this.#chatStore.save(chat, source, destination, lastImport).catch((error) => {
            progress.fatal = toFatalError(error) ?? progress.fatal;
            throw error;
          });
          if (savedChat) this.#record(progress, chat, savedChat, lastAt);
        },
      });

      // 5. Move the cursor. The caller saves it once the written files are flushed.
      const cursor = {
        ...blankCursor(source),
        stamp: source.stamp,
        resume,
        chats: progress.importedChats,
        ...skipLists.toCursorFields(source, knownFolders),
        ...problems.toCursorFields(),
      };
      return this.#toResult(progress, cursor, problems.describeSkipped());
    } catch (error) {
      const reason = describeReadError(error);
      const cursor = { ...previous, chats: progress.importedChats, failure: { reason, hangs: 0 } };
      return this.#toResult(progress, cursor, [...problems.firstReasons, reason]);
    }
  }

  #record(
    progress: SourceProgress,
    { id, folder, origin }: TranscriptChat,
    savedChat: SavedChat,
    lastAt: string,
  ): void {
    const { outcome, turns, newTurns, redactions, content, facts, retraction } = savedChat;
    const unchangedSpan = outcome === "unchanged" ? progress.importedChats[id]?.span : undefined;
    const span = unchangedSpan ?? toSpan(content, lastAt);
    progress.importedChats[id] = { folder, origin, turns, span, isEmpty: outcome === "empty" || undefined };
    progress.chats.push({ id, outcome, newTurns, redactions });
    progress.facts.push(...facts);
    if (retraction) progress.retractions.push(retraction);
    if (content) this.onChat?.(content);
  }

  #toResult(
    { chats, facts, retractions, fatal }: SourceProgress,
    cursor: ImportCursor,
    skipped: string[],
  ): SourceResult {
    const written = [...this.#store.changed];
    this.#store.changed.clear();
    return { cursor, chats, facts, retractions, skipped, written, fatal };
  }
}

function findReader({ agent }: TranscriptSource): TranscriptReader {
  const reader = transcriptReaders.find((candidate) => candidate.agent === agent);
  if (reader) return reader;
  throw new Error(`there is no reader for ${agent}`);
}

/** Returns undefined for an error that the chat's own content may have caused. Any other error is the store's. */
function toFatalError(error: unknown): SerializedError | undefined {
  const { code, message, fix } = toAmsError(error);
  return code === "INTERNAL" || code === "INVALID_INPUT" ? undefined : { code, message, fix };
}

function toSpan(chat: ChatContent | undefined, lastAt: string): ChatSpan | undefined {
  if (!chat || chat.header.subagent_of) return undefined;
  return { began: chat.header.date, ended: chat.turns.at(-1)?.at ?? lastAt, branch: chat.header.branch || undefined };
}

const maxSkipReasons = 20;

type CursorProblems = Pick<ImportCursor, "skipped" | "unknown">;

/** Collects the records of one source that are damaged or of an unknown type. */
class RecordProblems {
  firstReasons: string[] = [];
  #skippedCount = 0;
  readonly #unknownCounts = new Map<string, number>();

  /**
   * `earlier` has the problems before the resume position. A read from the start has none, since it meets them all
   * again.
   */
  constructor(private earlier: CursorProblems | undefined) {}

  addSkipped(reason: string): void {
    this.#skippedCount++;
    if (this.#skippedCount <= maxSkipReasons) this.firstReasons.push(reason);
  }

  addUnknown(type: string): void {
    this.#unknownCounts.set(type, (this.#unknownCounts.get(type) ?? 0) + 1);
  }

  /** Forgets everything, because the reader is going back to the start. */
  clear(): void {
    this.earlier = undefined;
    this.firstReasons = [];
    this.#skippedCount = 0;
    this.#unknownCounts.clear();
  }

  describeSkipped(): string[] {
    const unnamedCount = this.#skippedCount - maxSkipReasons;
    return unnamedCount > 0
      ? [...this.firstReasons, `${unnamedCount} more records could not be read`]
      : this.firstReasons;
  }

  toCursorFields(): CursorProblems {
    const { skipped = [], unknown = {} } = this.earlier ?? {};
    const totals = new Map(this.#unknownCounts);
    for (const [type, count] of Object.entries(unknown)) totals.set(type, (totals.get(type) ?? 0) + count);
    return {
      skipped: uniq([...skipped, ...this.describeSkipped()]).slice(-maxSkipReasons),
      unknown: Object.fromEntries(totals),
    };
  }
}
