// The first two stages of a chat import: listing the sources, and choosing those to read. Neither opens a source.

import { transcriptReaders } from "../../agents/clients/transcript-readers.ts";
import type { AgentEnvironment } from "../../agents/folders.ts";
import type { TranscriptReader, TranscriptSource } from "../../agents/transcripts/reader.ts";
import { statSource } from "../../agents/transcripts/sources.ts";
import { isWithin } from "../../platform/fs/paths.ts";
import type { FileProblem } from "../../store/walk.ts";
import type { HookedTranscript, ImportCursor, SourceFailure } from "./cursors.ts";
import type { DestinationResolver } from "./destinations.ts";
import { hasSkippedChatsToRead } from "./skip-lists.ts";
import type { SourceTask } from "./source-importer.ts";

/**
 * A source that has hung this often is left until it changes, or for `hangRetryMs`, since the machine may only have
 * been busy.
 */
export const maxHangs = 2;
const hangRetryMs = 3_600_000;

interface SourceListing {
  /** `mayOverlap` is set if another source may hold the same chat. */
  readonly sources: readonly { source: TranscriptSource; mayOverlap: boolean }[];
  /** The folders that could not be entered. */
  readonly skipped: readonly FileProblem[];
}

interface ListOptions {
  /** The default is every agent. */
  readonly agents?: readonly string[];
  readonly env: AgentEnvironment;
  readonly hooked: readonly HookedTranscript[];
}

export function listChatSources({ agents, env, hooked }: ListOptions): SourceListing {
  const skipped: FileProblem[] = [];
  const sources = selectReaders(agents).flatMap((reader) => {
    const listed = reader.listSources(env, (path, reason) => skipped.push({ path, reason }));
    const all = [...listed, ...findUnlistedSources(reader, env, hooked)];
    return all.map((source) => ({ source, mayOverlap: Boolean(reader.overlaps || source.overlaps) }));
  });
  return { sources, skipped };
}

export function selectReaders(agents: readonly string[] | undefined): TranscriptReader[] {
  return transcriptReaders.filter(({ agent }) => agents?.includes(agent) ?? true);
}

/**
 * Finds the transcripts that hooks named outside the reader's folders. An agent may have been started with another
 * home.
 */
function findUnlistedSources(reader: TranscriptReader, env: AgentEnvironment, hooked: readonly HookedTranscript[]) {
  const { agent, hookFormat: format } = reader;
  if (!format) return [];
  const folders = reader.watchFolders(env);
  // Comparing prefixes settles most paths, and unlike `isWithin` it does not touch the disk.
  const isListed = (path: string) =>
    folders.some((folder) => path.startsWith(folder)) || folders.some((folder) => isWithin(folder, path));
  return hooked
    .filter(
      (transcript) => transcript.agent === agent && transcript.path.endsWith(".jsonl") && !isListed(transcript.path),
    )
    .flatMap(({ path }) => statSource({ agent, format, path }, () => {}))
    .map((source): TranscriptSource => ({ ...source, overlaps: true }));
}

export interface ChatImportPlan {
  /** The sources that can be read side by side. */
  readonly parallel: readonly SourceTask[];
  /** The sources that may hold the same chat as another, which are read one at a time and in order. */
  readonly sequential: readonly SourceTask[];
  readonly skipped: readonly FileProblem[];
}

interface PlanOptions {
  readonly cursors: ReadonlyMap<string, ImportCursor>;
  readonly destinations: DestinationResolver;
  readonly since?: string;
  readonly knownFolders?: readonly string[];
}

/** Chooses the sources that have changed, that failed last time, or that hold skipped chats which are wanted now. */
export function planChatImport(listing: SourceListing, options: PlanOptions): ChatImportPlan {
  const { cursors, destinations, since, knownFolders = [] } = options;
  const parallel: SourceTask[] = [];
  const sequential: SourceTask[] = [];
  const skipped = [...listing.skipped];
  const sinceMs = since ? Date.parse(since) : Number.NEGATIVE_INFINITY;
  const mustCatchUp = (cursor: ImportCursor) => hasSkippedChatsToRead(cursor, destinations, knownFolders, since);
  const holdsOnlyUnwanted = (cursor: ImportCursor) =>
    cursor.passedOver.length > 0 && Object.keys(cursor.chats).length === 0 && !mustCatchUp(cursor);

  for (const { source, mayOverlap } of listing.sources) {
    const cursor = cursors.get(source.path);
    const isUnchanged = cursor?.stamp === source.stamp;
    if (isUnchanged && cursor.failure && isBackingOff(cursor.failure)) {
      skipped.push({ path: source.path, reason: cursor.failure.reason });
    } else if (source.modifiedMs >= sinceMs && (!isUnchanged || cursor.failure || mustCatchUp(cursor))) {
      const tasks = mayOverlap ? sequential : parallel;
      tasks.push({ source, cursor, isUnwanted: cursor && holdsOnlyUnwanted(cursor) });
    }
  }
  // The newest go first, because they are the likeliest to be searched for if the import is cut short.
  parallel.sort((a, b) => b.source.modifiedMs - a.source.modifiedMs);
  return { parallel, sequential, skipped };
}

function isBackingOff({ hangs, atMs = 0 }: SourceFailure): boolean {
  return hangs >= maxHangs && Date.now() - atMs < hangRetryMs;
}

export function estimateNewBytes({ source, cursor, isUnwanted }: SourceTask): number {
  if (!source.path.endsWith(".jsonl")) return source.bytes;
  // The first line names the project, so no more of an unwanted transcript is read.
  if (isUnwanted) return 0;
  const canResume = cursor?.resume !== undefined && cursor.passedOver.length === 0;
  return canResume && source.bytes >= cursor.bytes ? source.bytes - cursor.bytes : source.bytes;
}
