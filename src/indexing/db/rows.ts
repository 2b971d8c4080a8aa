import type { FileLocation } from "../../store/layout.ts";
import type { TermList } from "../../text/analysis/term-lists.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { DateText } from "../../text/dates/calendar.ts";
import type { ItemLink } from "../../text/markdown/links.ts";
import type { ItemDetails } from "../../text/notes/metadata.ts";
import type { AllowList } from "../../text/secrets/scan.ts";

// What passes between the parse workers and the writer.

export interface ParseTask {
  readonly countsTokens?: boolean;
  readonly user: string;
  readonly allowedSecrets: AllowList;
  readonly files: readonly FileToParse[];
}

export interface FileToParse {
  readonly path: string;
  /** On disk. */
  readonly source: string;
  readonly knownHash: string | undefined;
  /** The digests of the items that the index has. Only for a caller that holds the index still. */
  readonly knownItems?: ReadonlySet<string>;
}

export interface ParsedBatch {
  readonly files: readonly ParsedFile[];
  /** Of all their chunks. */
  readonly terms: Uint8Array;
  readonly vocabulary: readonly string[];
}

export interface ParsedFile {
  readonly path: string;
  readonly place: FileLocation;
  readonly stamp: string;
  readonly modified: DateText;
  readonly hash: string;
  /** Absent if the content is what the index already has. */
  readonly content?: FileContent;
}

export interface FileContent {
  readonly items: readonly ItemRow[];
  /** The digests of items whose rows stay. */
  readonly unchanged: readonly string[];
  readonly warnings: readonly string[];
  readonly skipped?: string;
}

export interface ItemRow {
  readonly key: string;
  readonly line: number;
  readonly type: string;
  readonly status: string | undefined;
  readonly project: string | undefined;
  readonly pinned: boolean;
  readonly digest: string | undefined;
  readonly title: string;
  readonly date: DateText | undefined;
  readonly source: ChatRef | undefined;
  /** Of a chat: the time of its latest turn. */
  readonly ended: DateText | undefined;
  readonly version: string;
  readonly entities: readonly string[];
  readonly details: IndexedDetails;
  readonly tags: readonly string[];
  readonly names: readonly string[];
  readonly links: readonly ItemLink[];
  readonly chunks: readonly ChunkRow[];
}

export interface IndexedDetails extends Omit<ItemDetails, "entities"> {
  /** The paths that its text has in backticks. */
  readonly named?: readonly string[];
}

export interface ChunkRow {
  readonly firstLine: number;
  readonly lastLine: number;
  readonly trail: string;
  readonly lead: string;
  readonly text: string;
  readonly tokens: number | undefined;
  readonly isForeign: boolean;
  readonly terms: TermList;
  /** Outside Knowledge: when it was said or recorded. */
  readonly at?: number;
  /** Of a chat: its `TurnMark`s, packed. */
  readonly turns?: string;
}
