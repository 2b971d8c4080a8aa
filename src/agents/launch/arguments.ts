import type { Launcher, LaunchIntent } from "./launcher.ts";

// Just enough of a client's command line to see what it is for. After `--` everything is text.

export const listOf = (words: string) => words.trim().split(/\s+/);

export const beforeText = (args: readonly string[]) => (args.includes("--") ? args.slice(0, args.indexOf("--")) : args);

export function hasFlag(args: readonly string[], flags: readonly string[]): boolean {
  return beforeText(args).some((arg) => flags.includes(arg.split("=", 1)[0] ?? ""));
}

function flagValue(args: readonly string[], flags: readonly string[]): string | undefined {
  const at = beforeText(args).findIndex((arg) => hasFlag([arg], flags));
  if (at < 0) return undefined;
  const value = /=(.*)/s.exec(args[at] ?? "")?.[1] ?? args[at + 1];
  return value?.startsWith("-") ? undefined : value;
}

/** The places of the arguments that are neither a flag nor the value of one of `valued`. */
export function wordPlaces(args: readonly string[], valued: readonly string[]): number[] {
  return beforeText(args).flatMap((arg, at) => (/^-./.test(arg) || valued.includes(args[at - 1] ?? "") ? [] : at));
}

export interface Grammar {
  /** The flags whose value could be mistaken for a subcommand. */
  readonly valued: readonly string[];
  /** The subcommands and flags with which no chat is kept here. */
  readonly otherCommands: readonly string[];
  readonly otherFlags: readonly string[];
  /** The flags that take a session's id. */
  readonly naming: readonly string[];
  /** Those that choose a session in any other way. */
  readonly choosing: readonly string[];
}

export function intentBy(grammar: Grammar, args: readonly string[]): LaunchIntent {
  const command = args[wordPlaces(args, [...grammar.valued, ...grammar.naming])[0] ?? -1] ?? "";
  const isOther = hasFlag(args, ["-h", "--help", "--version", ...grammar.otherFlags]);
  if (isOther || grammar.otherCommands.includes(command)) return { kind: "other" };
  if (hasFlag(args, grammar.choosing)) return { kind: "chosen" };
  return hasFlag(args, grammar.naming) ? { kind: "chosen", id: flagValue(args, grammar.naming) } : { kind: "open" };
}

/** The command of a client that takes its flags first, and a session's id by one of them. */
export function resumingBy(flag: string): Launcher["buildArguments"] {
  return (args, { resume, flags }) => [...(resume ? [flag, resume] : []), ...flags, ...args];
}

/** Clients refuse a flag that is given twice. */
export const unlessGiven = (args: readonly string[], flag: string, ...alike: string[]) =>
  hasFlag(args, [flag, ...alike]) ? [] : [flag];
