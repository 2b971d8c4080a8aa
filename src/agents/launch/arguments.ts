// Parses just enough of a client's command line to see what it is for. Everything after `--` is plain text.
import type { Launcher, LaunchIntent } from "./launcher.ts";

/** What `parseIntent` must know about a client's command line. */
export interface CommandLineSyntax {
  /** The flags whose value could be mistaken for a subcommand. */
  readonly valueFlags: readonly string[];
  /** The subcommands that start no chat in this checkout. */
  readonly nonChatCommands: readonly string[];
  /** The flags that start no chat in this checkout. */
  readonly nonChatFlags: readonly string[];
  /** The flags that take a session's id. */
  readonly sessionIdFlags: readonly string[];
  /** The flags that choose a session in any other way. */
  readonly sessionChoiceFlags: readonly string[];
}

export function parseIntent(syntax: CommandLineSyntax, args: readonly string[]): LaunchIntent {
  const [subcommandIndex = -1] = findPositionals(args, [...syntax.valueFlags, ...syntax.sessionIdFlags]);
  const hasNonChatFlag = hasFlag(args, ["-h", "--help", "--version", ...syntax.nonChatFlags]);
  if (hasNonChatFlag || syntax.nonChatCommands.includes(args[subcommandIndex] ?? "")) return { kind: "other" };
  if (hasFlag(args, syntax.sessionChoiceFlags)) return { kind: "chosen" };
  if (hasFlag(args, syntax.sessionIdFlags)) return { kind: "chosen", id: findFlagValue(args, syntax.sessionIdFlags) };
  return { kind: "open" };
}

/** The `buildArguments` of a client that takes its flags first, and a session's id after `flag`. */
export function resumeWithFlag(flag: string): Launcher["buildArguments"] {
  return (args, { resume, flags }) => [...(resume ? [flag, resume] : []), ...flags, ...args];
}

/** Returns the flag unless the user has already given it or an alias, since clients refuse a repeated flag. */
export const flagIfMissing = (args: readonly string[], flag: string, ...aliases: string[]) =>
  hasFlag(args, [flag, ...aliases]) ? [] : [flag];

export const wordList = (words: string) => words.trim().split(/\s+/);

export const beforeDoubleDash = (args: readonly string[]) =>
  args.includes("--") ? args.slice(0, args.indexOf("--")) : args;

export function hasFlag(args: readonly string[], flags: readonly string[]): boolean {
  return beforeDoubleDash(args).some((arg) => flags.includes(arg.split("=", 1)[0] ?? ""));
}

/** Returns the indexes of the arguments that are neither a flag nor the value of one of `valueFlags`. */
export function findPositionals(args: readonly string[], valueFlags: readonly string[]): number[] {
  return beforeDoubleDash(args).flatMap((arg, index) =>
    /^-./.test(arg) || valueFlags.includes(args[index - 1] ?? "") ? [] : index,
  );
}

function findFlagValue(args: readonly string[], flags: readonly string[]): string | undefined {
  const index = beforeDoubleDash(args).findIndex((arg) => hasFlag([arg], flags));
  if (index < 0) return undefined;
  const value = /=(.*)/s.exec(args[index] ?? "")?.[1] ?? args[index + 1];
  return value?.startsWith("-") ? undefined : value;
}
