// The interface that a client's launch.ts implements, which tells `ams run` how to start and resume that client.
import { join } from "node:path";
import type { AgentEnvironment } from "../folders.ts";
import type { TranscriptSource } from "../transcripts/reader.ts";

export interface Launcher {
  readonly agent: string;
  readonly title: string;
  /** The client's names on the PATH, the likeliest first. */
  readonly programs: readonly string[];
  /** The client finds a session only from the folder that the session began in, so it is started at the root. */
  readonly startsAtRoot?: true;
  /** The flag that gives a new session its id. */
  readonly idFlag?: string;
  parseIntent(args: readonly string[]): LaunchIntent;
  /** The flags that turn off the client's permission prompts, for `ams run --yolo`. */
  yoloFlags(args: readonly string[]): string[];
  buildArguments(args: readonly string[], extra: ExtraArguments): string[];
  /** Without a channel, the hand-off reaches the client through its hooks or `memory_begin_task`. */
  handoffChannel?(context: LaunchContext): HandoffChannel | undefined;
  /** Whether this source holds the session in a form that the client can resume. */
  canResume(source: TranscriptSource, sessionId: string): boolean | Promise<boolean>;
}

/** What the user's own arguments ask of the client. */
export type LaunchIntent =
  /** Something other than a chat in this checkout, such as help, a log-in or a cloud task. */
  | { readonly kind: "other" }
  /** A chat, in whichever session AMS chooses. */
  | { readonly kind: "open" }
  /** A chat in a session that the user chose. There is no `id` if a picker or a fork decides. */
  | { readonly kind: "chosen"; readonly id?: string };

/** What AMS adds to the user's arguments. */
interface ExtraArguments {
  /** The id of the session to resume. */
  readonly resume?: string;
  readonly flags: readonly string[];
}

export interface LaunchContext {
  /** A folder for this launch alone, which holds the `deliveryFiles`. */
  readonly folder: string;
  readonly workingFolder: string;
  /** The client's program, as found on the PATH. */
  readonly program?: string;
  readonly args: readonly string[];
  readonly env: AgentEnvironment;
  readonly isNewSession: boolean;
  /** A text that identifies this launch in a transcript. */
  readonly label: string;
  readonly handoffFile?: string;
}

/** A way to give a client text for one launch, without changing the prompt or the user's settings files. */
interface HandoffChannel {
  /**
   * What shows which session got the hand-off: the log of a delivery script (stored as "courier"), or the launch's
   * label in a transcript. Only a delivery script is sure to deliver.
   */
  readonly proof: "courier" | "transcript";
  readonly flags?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** The files to write under the launch's folder. */
  readonly files?: Readonly<Record<string, string>>;
}

// A client that accepts a hook or a plugin for one launch gets a delivery script. The script logs each session that
// sends a prompt, and hands over the hand-off once. It needs neither the daemon nor `ams run` to be alive.

export const deliveryFiles = { waiting: "parcel.txt", delivered: "delivered.txt", sessions: "sessions.log" };

/**
 * Returns JavaScript that defines `note(session)` and `take()`, and needs `fs` in scope. If two processes call `take`,
 * only one of them can rename the file.
 */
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
