import type * as z from "zod";
import type { Role } from "../config/access-tokens.ts";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { isRecord } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { Monitor } from "../platform/progress.ts";
import type { DisposableDatabase } from "../platform/sqlite/disposable-database.ts";
import type { StoreChange } from "../store/git/journal.ts";
import type { MemoryStore } from "../store/memory-store.ts";

export type Surface = "cli" | "mcp" | "rest";

/** Who is asking, through what, and for whose memory. */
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
  /** Set when someone is at a terminal. `ask` gives undefined if no answer can be read. */
  readonly person?: { ask(question: string): Promise<string | undefined> };
}

/** Lends an operation the open index of a scope. `OpenIndexes` in indexing/ implements it. */
export interface IndexProvider {
  use<T>(scope: Scope, work: (index: DisposableDatabase) => Promise<T>): Promise<T>;
}

/** Takes the writes that await a git commit. `CommitQueue` in transactions/ implements it. */
export interface CommitScheduler {
  add(store: MemoryStore, change: StoreChange): void;
}

export interface Context {
  readonly settings: Settings;
  readonly caller: Caller;
  /**
   * Resolved on first use, so that an unknown active repository does not stop the commands that mend it.
   * Where memory is disabled, it throws.
   */
  readonly scope: Scope;
  readonly monitor: Monitor;
  /** Owned by the surface. Without it, each operation opens the index and closes it. */
  readonly indexes?: IndexProvider;
  /** Set where a daemon watches the files, so that a read need not look at them. It is `busy` with a large change. */
  readonly upkeep?: "current" | "busy";
  /** Collects what writes changed. Committing is slow, so the surface does it after it has answered. */
  readonly commits?: CommitScheduler;
}

/** Something that AMS does, declared once. Each surface is a view of these. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly summary: string;
  /** The command, with the input fields that it takes as arguments. Every other field is a flag. */
  readonly command: string;
  /** Other commands for it. */
  readonly aliases?: readonly string[];
  /** Another command and a flag of it, which together mean this one: `review --due`. */
  readonly asFlag?: string;
  /** The command takes the whole input as one JSON document: a file, a string or standard input. */
  readonly document?: true;
  /** The field for which `-` means standard input. */
  readonly piped?: string;
  /** It speaks a protocol on standard output, so nothing else may be printed there. */
  readonly ownsOutput?: true;
  /** With this flag it prints text even to a pipe, and nothing at all if there is none. */
  readonly plainWith?: string;
  /** What follows its first argument is for another program, but for these flags. */
  readonly keepsOnly?: readonly string[];
  /** Flags that are not named as their field is. */
  readonly flags?: Readonly<Record<string, string>>;
  /** What a shell offers for fields that are not enums. */
  readonly suggests?: Readonly<Record<string, readonly string[]>>;
  /** One that takes a local path or runs a program is for the CLI alone. */
  readonly surfaces: readonly Surface[];
  /** `read` changes at most the index, `index` rebuilds derived data, and `write` changes the user's files. */
  readonly effect: "read" | "index" | "write";
  /** The fields with which a `read` changes a setting. Whatever may only read does not take them. */
  readonly switches?: readonly string[];
  /** The least that a token must be. By default a reader may read, a member write, and only an admin index. */
  readonly role?: Role;
  /** Fields that only an admin may give, besides the switches. */
  readonly adminFields?: readonly string[];
  /** It reports on the whole repository, so other users' files are taken out of what a token is told. */
  readonly spansUsers?: true;
  /** The operation must answer when the memory is broken, so the daemon does not open or index the memory first. */
  readonly diagnosesMemory?: true;
  /** The operation reads the daemon's activity counts, so the daemon saves them first. */
  readonly readsActivity?: true;
  /** The operation waits for a git remote, so the daemon runs it outside the queue of other writes. */
  readonly waitsForRemote?: true;
  readonly input: Input;
  readonly output: Output;
  /** Imports what it needs when called: every command loads every declaration. */
  run(input: z.output<Input>, context: Context): Promise<z.output<Output>>;
}

export function defineOperation<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): Operation<Input, Output> {
  return operation;
}

/** Its command without the arguments, such as `repo add`. */
export const commandNameOf = ({ command }: Pick<Operation, "command">) => command.replace(/ [<[].*/, "");

/** Whether some input makes it change the user's files or settings. */
export const mayWrite = ({ effect, switches }: Operation) => effect === "write" || switches !== undefined;

export const maxDocumentBytes = 1024 * 1024;

export function inputTooLargeError(): AmsError {
  return new AmsError(
    "TOO_LARGE",
    `The input is over the limit of ${maxDocumentBytes / 1024 / 1024} MB.`,
    "Send a summary, not the whole text.",
  );
}

const maxNesting = 100;

/** Copying a value, to another thread or into JSON, recurses as deep as it goes. */
export function checkNesting(value: unknown, depth = 1): void {
  if (typeof value !== "object" || value === null) return;
  if (depth > maxNesting)
    throw new AmsError(
      "TOO_LARGE",
      `The input is nested deeper than the limit of ${maxNesting} levels.`,
      "Flatten it.",
    );
  for (const inner of Object.values(value)) checkNesting(inner, depth + 1);
}

/** Many programs write a field that they leave out as null. */
function withoutNulls(value: unknown, depth = 0): unknown {
  if (depth > 3) return value;
  if (Array.isArray(value)) return value.map((entry) => withoutNulls(entry, depth + 1));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) => (field === null ? [] : [[key, withoutNulls(field, depth + 1)]])),
  );
}

export async function perform<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  input: unknown,
  context: Context,
): Promise<z.output<Output>> {
  const parsed = parseInput(operation, input);
  if (mayWrite(operation))
    (await import("./authority.ts")).requireAgentAllowed(operation, commandNameOf(operation), parsed, context);
  return operation.run(parsed, context);
}

export function parseInput<Input extends z.ZodObject>(operation: Operation<Input>, input: unknown): z.output<Input> {
  checkNesting(input);
  if (operation.document && Buffer.byteLength(JSON.stringify(input) ?? "") > maxDocumentBytes)
    throw inputTooLargeError();
  // Compiling a parser pays off over many calls, and a command makes one.
  const parsed = operation.input.safeParse(withoutNulls(input), {
    jitless: true,
    error(issue) {
      if (issue.input === undefined) return "must be given";
      return issue.code === "invalid_value" ? `must be one of ${issue.values.join(", ")}` : undefined;
    },
  });
  if (parsed.success) return parsed.data;
  // Of a union's complaints, the one that is not merely about its type says what is wrong.
  const issues = parsed.error.issues.map((issue) => {
    const cause = issue.code === "invalid_union" && issue.errors.flat().find(({ code }) => code !== "invalid_type");
    return cause ? { ...cause, path: issue.path } : issue;
  });
  const isTooLarge = issues.some((issue) => issue.code === "too_big" && issue.origin === "string");
  const message = issues
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
  throw new AmsError(
    isTooLarge ? "TOO_LARGE" : "INVALID_INPUT",
    message,
    `See \`ams help ${commandNameOf(operation)}\`.`,
  );
}
