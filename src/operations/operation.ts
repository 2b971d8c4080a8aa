import type * as z from "zod";
import type { Role } from "../config/access-tokens.ts";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import type { Monitor } from "../platform/progress.ts";
import type { DisposableDatabase } from "../platform/sqlite/disposable-database.ts";
import type { StoreChange } from "../store/git/journal.ts";
import type { MemoryStore } from "../store/memory-store.ts";

type Surface = "cli" | "mcp" | "rest";

/** Who is calling, through which surface, and for whose memory. */
export interface Caller {
  readonly channel: Surface;
  readonly user?: string;
  readonly repository?: string;
  /** The coding agent that is calling, where the surface can tell. */
  readonly agent?: string;
  /** The call is from AMS's own page, in a browser. */
  readonly isPage?: boolean;
  /** The hash of the question that the person accepted when their MCP client asked them. */
  readonly accepted?: string;
  /** Set when a person is at a terminal. `ask` returns undefined if no answer can be read. */
  readonly person?: { ask(question: string): Promise<string | undefined> };
}

/** Lends an operation the open index of a scope. `OpenIndexes` in indexing/ implements it. */
interface IndexProvider {
  use<T>(scope: Scope, work: (index: DisposableDatabase) => Promise<T>): Promise<T>;
}

/** Takes the writes that await a git commit. `CommitQueue` in transactions/ implements it. */
export interface CommitScheduler {
  add(store: MemoryStore, change: StoreChange): void;
}

/** Everything that an operation gets besides its input. */
export interface Context {
  readonly settings: Settings;
  readonly caller: Caller;
  /**
   * Resolved on first use, so that an unknown active repository does not stop the commands that repair it.
   * Reading it throws where memory is disabled.
   */
  readonly scope: Scope;
  readonly monitor: Monitor;
  /** Owned by the surface. Without it, each operation opens the index and closes it. */
  readonly indexes?: IndexProvider;
  /**
   * Set if a daemon watches the files, so that a read need not check them. `busy` means a large change is being
   * indexed.
   */
  readonly indexState?: "current" | "busy";
  /** Collects what writes changed. Committing is slow, so the surface does it after it has answered. */
  readonly commits?: CommitScheduler;
}

/** One thing that AMS does. The command line, MCP and REST are all generated from these declarations. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly summary: string;
  /** The command, with the input fields that it takes as arguments. Every other field is a flag. */
  readonly command: string;
  /** Other names for the command. */
  readonly aliases?: readonly string[];
  /** Another command and a flag of it, which together mean this one: `review --due`. */
  readonly asFlag?: string;
  /** The command takes the whole input as one JSON document: a file, a string or standard input. */
  readonly document?: true;
  /** The field for which `-` means standard input. */
  readonly piped?: string;
  /** The operation speaks a protocol on standard output, so nothing else may be printed there. */
  readonly ownsOutput?: true;
  /** With this flag, the command prints text even to a pipe, and prints nothing if there is no text. */
  readonly plainWith?: string;
  /** Everything after the first argument is passed to another program, except these flags. */
  readonly keepsOnly?: readonly string[];
  /** The flags whose names differ from their fields', by field. */
  readonly flags?: Readonly<Record<string, string>>;
  /** Shell completions for fields that are not enums. */
  readonly suggests?: Readonly<Record<string, readonly string[]>>;
  /** An operation that takes a local path or runs a program must be offered only on the command line. */
  readonly surfaces: readonly Surface[];
  /** `read` changes at most the index, `index` rebuilds derived data, and `write` changes the user's files. */
  readonly effect: "read" | "index" | "write";
  /** The fields with which a `read` changes a setting. A read-only caller cannot use them. */
  readonly switches?: readonly string[];
  /** The minimum role of a token. By default, a reader may read, a member may write, and only an admin may index. */
  readonly role?: Role;
  /** Fields that only an admin may give, besides the switches. */
  readonly adminFields?: readonly string[];
  /** The operation reports on the whole repository, so other users' files are removed from what a token is told. */
  readonly spansUsers?: true;
  /** The operation must answer when the memory is broken, so the daemon does not open or index the memory first. */
  readonly diagnosesMemory?: true;
  /** The operation reads the daemon's activity counts, so the daemon saves them first. */
  readonly readsActivity?: true;
  /** The operation waits for a git remote, so the daemon runs it outside the queue of other writes. */
  readonly waitsForRemote?: true;
  readonly input: Input;
  readonly output: Output;
  /** Must import its logic lazily, because every command loads every declaration. */
  run(input: z.output<Input>, context: Context): Promise<z.output<Output>>;
}

export function defineOperation<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): Operation<Input, Output> {
  return operation;
}

/** Returns the command without its arguments, such as `repo add`. */
export const commandNameOf = ({ command }: Pick<Operation, "command">) => command.replace(/ [<[].*/, "");

/** Whether some input makes the operation change the user's files or settings. */
export const mayWrite = ({ effect, switches }: Operation) => effect === "write" || switches !== undefined;
