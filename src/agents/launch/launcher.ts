import { join } from "node:path";
import type { AgentEnvironment } from "../folders.ts";
import type { TranscriptSource } from "../transcripts/reader.ts";

/** What a user's own arguments ask of a client. */
export type LaunchIntent =
  /** No chat that is kept in this checkout: help, a login, a cloud task. */
  | { readonly kind: "other" }
  /** A chat, and they leave open which. */
  | { readonly kind: "open" }
  /** A chat of their choice. `id` is what they called it, unless a picker or a fork decides. */
  | { readonly kind: "chosen"; readonly id?: string };

/** What AMS adds to the user's arguments. */
export interface ExtraArguments {
  readonly resume?: string;
  /** Flags that need no place of their own. */
  readonly flags: readonly string[];
}

export interface LaunchContext {
  /** The launch's own folder, in which the courier finds its parcel. */
  readonly folder: string;
  readonly workingFolder: string;
  /** The client's program, as found on the PATH. */
  readonly program?: string;
  readonly args: readonly string[];
  readonly env: AgentEnvironment;
  readonly isNewSession: boolean;
  /** Names the launch. */
  readonly label: string;
  /** The file of the hand-off, if there is one. */
  readonly handoffFile?: string;
}

/** A client's own way to take text for one launch, apart from the prompt and from the user's settings files. */
export interface HandoffChannel {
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
  parseIntent(args: readonly string[]): LaunchIntent;
  yoloFlags(args: readonly string[]): string[];
  buildArguments(args: readonly string[], additions: ExtraArguments): string[];
  handoffChannel?(occasion: LaunchContext): HandoffChannel | undefined;
  /** Whether the client could resume this session from this source. */
  canResume(source: TranscriptSource, id: string): boolean | Promise<boolean>;
}

// A client that takes a hook or a plugin for one launch gets a courier: a script in the launch's folder that
// notes which session speaks, and hands the parcel over once. It needs neither the daemon nor the launcher alive.

export const deliveryFiles = { waiting: "parcel.txt", delivered: "delivered.txt", sessions: "sessions.log" };

/** JavaScript that defines `note(session)` and `take()`, given `fs`. Of two takers, only one can rename the file. */
export function renderDeliveryFunctions(folder: string): string {
  const path = (name: keyof typeof deliveryFiles) => JSON.stringify(join(folder, deliveryFiles[name]));
  return `function note(session) {
  try { fs.appendFileSync(${path("sessions")}, session + "\\n"); } catch {}
}
function take() {
  try {
    fs.renameSync(${path("waiting")}, ${path("delivered")});
    return fs.readFileSync(${path("delivered")}, "utf8");
  } catch {}
}`;
}
