import type { Environment, Source } from "../transcripts/reader.ts";

/** What a user's own arguments ask of a client. */
export type Intent =
  /** No chat that is kept in this checkout: help, a login, a cloud task. */
  | { readonly kind: "other" }
  /** A chat, and they leave open which. */
  | { readonly kind: "open" }
  /** A chat of their choice. `id` is what they called it, unless a picker or a fork decides. */
  | { readonly kind: "chosen"; readonly id?: string };

/** What AMS adds to the user's arguments. */
export interface Additions {
  readonly resume?: string;
  /** Flags that need no place of their own. */
  readonly flags: readonly string[];
}

export interface Occasion {
  /** The launch's own folder, in which the courier finds its parcel. */
  readonly folder: string;
  readonly workingFolder: string;
  /** The client's program, as found on the PATH. */
  readonly program?: string;
  readonly args: readonly string[];
  readonly env: Environment;
  readonly isNewSession: boolean;
  /** Names the launch. */
  readonly label: string;
  /** The file of the hand-off, if there is one. */
  readonly parcelFile?: string;
}

/** A client's own way to take text for one launch, apart from the prompt and from the user's settings files. */
export interface Channel {
  /** What shows which session got it: the courier's log, or the label in a transcript. Only a courier is sure to deliver. */
  readonly proof: "courier" | "transcript";
  readonly flags?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** To be written under the launch's folder. */
  readonly files?: Readonly<Record<string, string>>;
}

/** How one client is started and resumed. */
export interface Launcher {
  readonly agent: string;
  readonly title: string;
  /** Its names on the PATH, the likeliest first. */
  readonly programs: readonly string[];
  /** It finds a session only from the folder that the session began in. */
  readonly startsAtRoot?: true;
  /** The flag that gives a new session its id. */
  readonly idFlag?: string;
  intentOf(args: readonly string[]): Intent;
  yolo(args: readonly string[]): string[];
  command(args: readonly string[], additions: Additions): string[];
  channel?(occasion: Occasion): Channel | undefined;
  /** Whether the client could resume this session from this source. */
  holds(source: Source, id: string): boolean | Promise<boolean>;
}
