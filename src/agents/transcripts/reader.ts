import type { ChatRef as ChatName, Turn } from "../../text/chat/turn.ts";
import type { AgentEnvironment } from "../folders.ts";

/** Something that holds chats: a file, a database or a folder. Plain data, so that it can go to a worker. */
export interface TranscriptSource {
  readonly agent: string;
  /** Absolute, and its identity. */
  readonly path: string;
  /** Which of the client's formats it is in. */
  readonly format: string;
  /** Changes whenever its content does. It comes from `stat` alone. */
  readonly stamp: string;
  readonly bytes: number;
  readonly modifiedMs: number;
  /** The other files of the same chat. The stamp and the size cover them too. */
  readonly continuedIn?: readonly string[];
  /** Another source may hold the same chat, so the two are never read side by side. */
  readonly overlaps?: true;
}

/** Not yet screened or cut to length. Its text is trimmed, and never empty. */
export interface TranscriptTurn extends Turn {
  /** The files that the tool call behind it named, for the capture policy. */
  readonly paths?: readonly string[];
  /** Of a failure: the call that its first line names, with its line breaks. */
  readonly addToolCall?: string;
}

/** What a client recorded of the repository that a chat began in. It places a chat whose folder is gone. */
export interface GitOrigin {
  /** A URL, without credentials. */
  readonly remote?: string;
  readonly commit?: string;
}

export interface TranscriptChat {
  readonly id: string;
  readonly parent?: { readonly id: string; readonly kind: "subagent" | "fork" };
  /** The working folder that it began in. */
  readonly folder?: string;
  readonly branch?: string;
  readonly origin?: GitOrigin;
  /** Only one that the client or the person gave it. */
  readonly title?: string;
  /** An instant in UTC, for a format whose turns have none. */
  readonly started?: string;
  /** Its own, in order: none that it replays from its parent. */
  readonly turns: readonly TranscriptTurn[];
  /**
   * The times of the records that were read, whether or not they gave a turn. What is stored from such a time is replaced
   * by `turns`, and what is stored from any other time stays. The default is the times of `turns`.
   */
  readonly times?: Pick<ReadonlySet<string>, "has" | "size">;
  /** The client deletes what the person takes back, so a stored turn that is missing before the last one read was rewound. */
  readonly deletesRewound?: true;
  /** The client held it for itself, such as to review an approval. It has no turns, and is removed if it was stored. */
  readonly isInternal?: true;
  /** `turns` has only those after the place that `resume` named. */
  readonly isTail?: true;
}

/** One reading of one source. */
export interface ReadRequest {
  /** What the last reading returned. A reader starts again if the source has since been rewritten. */
  readonly resume?: unknown;
  /** Folders to try where a client keeps only a hash or a lossy slug of its own. */
  readonly knownFolders: readonly string[];
  /** Asked for each chat as soon as its folder is known. One that is not wanted is read no further. */
  wants(folder: string | undefined, origin?: GitOrigin): boolean;
  /** Called once for each wanted chat that has any record. Awaiting it keeps memory to one chat. */
  onChat(chat: TranscriptChat): Promise<void>;
  /** Whether the memory has, or had, that chat of another client. */
  isKnown?(chat: ChatName): boolean;
  /** A record that was lost, such as `line 7 is not valid JSON`. It never quotes the record. */
  onSkip(reason: string): void;
  /** A record of a type that the reader has never heard of. */
  onUnknownType(type: string): void;
  /** The source is read from its start after all, so whatever was skipped or unknown will be met again. */
  onRestart?(): void;
}

export interface TranscriptReader {
  /** As `--agent` names it. */
  readonly agent: string;
  /** One chat may be in several sources. Those are then read in the order listed, and never side by side. */
  readonly overlaps?: true;
  /** The folders to watch, whether or not they exist. */
  watchFolders(env: AgentEnvironment): string[];
  /** Only lists and stats. A folder that cannot be entered goes to `skip`. */
  listSources(env: AgentEnvironment, skip: (path: string, reason: string) => void): TranscriptSource[];
  /** The format of a transcript that a hook names, which may be outside the folders that this process knows of. */
  readonly hookFormat?: string;
  /** Returns the next reading's `resume`, as JSON. Throws, naming the cause, if the source cannot be read at all. */
  read(source: TranscriptSource, reading: ReadRequest): Promise<unknown>;
}

/** Hands over a chat, if there is one. Even with no turn it may bring a title, or show that what is stored is wrong. */
export async function emitChat(reading: ReadRequest, chat: TranscriptChat | undefined): Promise<void> {
  if (chat && (chat.turns.length > 0 || chat.isInternal || (chat.isTail ? chat.title : chat.times?.size)))
    await reading.onChat(chat);
}
