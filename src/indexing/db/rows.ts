// The data that passes between the parse workers and the index writer. schema.ts describes the columns.

import type { FileLocation } from "../../store/layout.ts";
import type { TermList } from "../../text/analysis/term-lists.ts";
import type { ChatRef } from "../../text/chat/turn.ts";
import type { DateText } from "../../text/dates/calendar.ts";
import type { ItemLink } from "../../text/markdown/links.ts";
import type { ItemDetails } from "../../text/notes/metadata.ts";
import type { AllowList } from "../../text/secrets/scan.ts";

export interface ParseTask {
  readonly countsTokens?: boolean;
  readonly user: string;
  readonly allowedSecrets: AllowList;
  readonly files: readonly FileToParse[];
}

export interface FileToParse {
  /** The path in the repository. */
  readonly path: string;
  readonly diskPath: string;
  /** The hash of the content that the index has. */
  readonly knownHash: string | undefined;
  /** The digests of the items that the index has. They are only safe to use inside the write transaction. */
  readonly knownItems?: ReadonlySet<string>;
}

export interface ParsedBatch {
  readonly files: readonly ParsedFile[];
  /** The terms of all the batch's chunks, in one buffer. Each chunk's `TermList` is a range of it. */
  readonly terms: Uint8Array;
  readonly vocabulary: readonly string[];
}

export interface ParsedFile {
  readonly path: string;
  readonly location: FileLocation;
  readonly stamp: string;
  readonly modified: DateText;
  readonly hash: string;
  /** Absent if the index already has this content. */
  readonly content?: FileContent;
}

export interface FileContent {
  readonly items: readonly ItemRow[];
  /** The digests of the items that have not changed, whose rows stay. */
  readonly unchanged: readonly string[];
  readonly warnings: readonly string[];
  /** Why the file could not be indexed. */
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
  /** The chat that the item is, or summarises. */
  readonly source: ChatRef | undefined;
  /** The time of a chat's latest turn. */
  readonly ended: DateText | undefined;
  readonly version: string;
  readonly entities: readonly string[];
  readonly details: IndexedDetails;
  readonly tags: readonly string[];
  /** The names by which a link can refer to the item. */
  readonly names: readonly string[];
  readonly links: readonly ItemLink[];
  readonly chunks: readonly ChunkRow[];
}

export interface IndexedDetails extends Omit<ItemDetails, "entities"> {
  /** The file paths that the item's text cites in backticks. */
  readonly named?: readonly string[];
}

export interface ChunkRow {
  readonly firstLine: number;
  readonly lastLine: number;
  /** The headings above the chunk, one on each line. The column is `trail`. */
  readonly headingPath: string;
  /** The context that is embedded in front of the text: the item's subject and the headings. */
  readonly lead: string;
  readonly text: string;
  readonly tokens: number | undefined;
  readonly isForeign: boolean;
  readonly terms: TermList;
  /** When the text was said or recorded, in milliseconds. Knowledge has no such time. */
  readonly at?: number;
  /** A chat chunk's `TurnMark`s, packed. */
  readonly turns?: string;
}
