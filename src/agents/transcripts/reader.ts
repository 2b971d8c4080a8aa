// The interface that a client's transcripts.ts implements, which turns the client's own files into chats.
import type { ChatRef, Turn } from "../../text/chat/turn.ts";
import type { AgentEnvironment } from "../folders.ts";

export interface TranscriptReader {
  /** The value that `--agent` takes. */
  readonly agent: string;
  /** One chat may be in several sources. The sources are then read in the order listed, and never in parallel. */
  readonly overlaps?: true;
  /** The folders to watch for new turns, whether or not they exist. */
  watchFolders(env: AgentEnvironment): string[];
  /** Only lists folders and calls `stat`, since it runs on every import. */
  listSources(env: AgentEnvironment, onSkip: OnSkippedPath): TranscriptSource[];
  /** The format of a transcript that a hook names, which may lie outside the folders that this process knows. */
  readonly hookFormat?: string;
  /**
   * Passes each chat of the source to `request.onChat`, and returns the JSON value for the next request's `resume`.
   * Throws an error that names the cause if the source cannot be read at all.
   */
  read(source: TranscriptSource, request: ReadRequest): Promise<unknown>;
}

/** Reports a file or a folder that cannot be listed. */
export type OnSkippedPath = (path: string, reason: string) => void;

/** A file, a database or a folder that holds chats. It is plain data, so that it can be sent to a worker. */
export interface TranscriptSource {
  readonly agent: string;
  /** The absolute path, which also identifies the source. */
  readonly path: string;
  /** Which of the client's formats the source is in. */
  readonly format: string;
  /** Changes whenever the content does. It comes from `stat` alone. */
  readonly stamp: string;
  readonly bytes: number;
  readonly modifiedMs: number;
  /** The other files of the same chat. `stamp` and `bytes` cover them too. */
  readonly continuedIn?: readonly string[];
  /** Another source may hold the same chat, so the two are never read in parallel. */
  readonly overlaps?: true;
}

/** What the importer passes to a reader for one read of one source. */
export interface ReadRequest {
  /** What the last read returned. A reader starts again if the source has been rewritten since. */
  readonly resume?: unknown;
  /**
   * The folders to try for a client that keeps only a hash or a lossy slug of a chat's folder. List such a format in
   * `formatsThatGuessFolders` (src/importing/chats/skip-lists.ts), so that it is read again once more folders are known.
   */
  readonly knownFolders: readonly string[];
  /** A reader calls this as soon as it knows a chat's folder, and stops reading a chat that is not wanted. */
  wants(folder: string | undefined, origin?: GitOrigin): boolean;
  /** Called once for each wanted chat that has any record. Awaiting it keeps only one chat in memory. */
  onChat(chat: TranscriptChat): Promise<void>;
  /** Whether the store has, or once had, this chat. */
  isKnown?(chat: ChatRef): boolean;
  /** Reports a lost record, such as `line 7 is not a JSON object`. The reason never quotes the record. */
  onSkip(reason: string): void;
  /** Reports a record of a type that the reader does not know. */
  onUnknownType(type: string): void;
  /** The source is being read from its start after all, so skipped and unknown records will be reported again. */
  onRestart?(): void;
}

export interface TranscriptChat {
  readonly id: string;
  readonly parent?: { readonly id: string; readonly kind: "subagent" | "fork" };
  /** The working folder that the chat began in. */
  readonly folder?: string;
  readonly branch?: string;
  readonly origin?: GitOrigin;
  /** Only a title that the client or the user gave the chat. */
  readonly title?: string;
  /** An ISO time in UTC, for a format whose turns have no times. */
  readonly started?: string;
  /** The chat's own turns in order, without those that it replays from its parent. */
  readonly turns: readonly TranscriptTurn[];
  /**
   * The times of the records that were read, whether or not they gave a turn. Stored turns from these times are replaced
   * by `turns`, and all other stored turns stay. The default is the times of `turns`.
   */
  readonly times?: Pick<ReadonlySet<string>, "has" | "size">;
  /** The client deletes what the user rewinds. So a stored turn that is missing before the last turn read was rewound. */
  readonly deletesRewound?: true;
  /** The client held the chat for itself, such as to review an approval. It has no turns, and any stored copy is removed. */
  readonly isInternal?: true;
  /** `turns` has only the turns after the position in `ReadRequest.resume`. */
  readonly isTail?: true;
}

/** A turn that is not yet screened for secrets or truncated. Its text is trimmed, and never empty. */
export interface TranscriptTurn extends Turn {
  /** The files that the turn's tool call named. The importer drops turns about ignored paths. */
  readonly paths?: readonly string[];
  /** For a failure: the call that its first line names, with the call's own line breaks. */
  readonly call?: string;
}

/** What a client recorded about a chat's repository. It finds the project of a chat whose folder is gone. */
export interface GitOrigin {
  /** A URL, without credentials. */
  readonly remote?: string;
  readonly commit?: string;
}

/** Builds `TranscriptChat.parent`. A chat that is both a subagent and a fork counts as a subagent. */
export function chatParent(ids: { subagentOf?: string; forkOf?: string }): TranscriptChat["parent"] {
  if (ids.subagentOf) return { id: ids.subagentOf, kind: "subagent" };
  return ids.forkOf ? { id: ids.forkOf, kind: "fork" } : undefined;
}

/** Passes on a chat unless it has no news. A chat without turns may still bring a title, or correct the stored turns. */
export async function emitChat(request: ReadRequest, chat: TranscriptChat | undefined): Promise<void> {
  if (chat && (chat.turns.length > 0 || chat.isInternal || (chat.isTail ? chat.title : chat.times?.size)))
    await request.onChat(chat);
}
