import type { Capability } from "./names.ts";

export type Kind = "instruction" | "mention";

/** A capability that shows at an offset in some text. */
export interface Clue {
  readonly capability: Capability;
  readonly kind: Kind;
  readonly at: number;
}

export interface Rule {
  readonly capability: Capability;
  readonly pattern: RegExp;
}

/**
 * In a pattern, a space stands for a few spaces and `…` for a short stretch of the same line. No pattern may repeat
 * without a bound: that is what keeps a scan linear on a line of megabytes.
 */
export function compile(source: string, flags = "i"): RegExp {
  return new RegExp(source.replaceAll(" ", "\\x20{1,8}").replaceAll("…", ".{0,100}?"), flags);
}

/** One of the words, which are separated by white space. */
export function anyOf(words: string): string {
  return `(?:${words.trim().split(/\s+/).join("|")})`;
}

export function either(...patterns: string[]): string {
  return `(?:${patterns.join("|")})`;
}

export function rulesFrom(table: Partial<Record<Capability, string[]>>, flags = "i"): Rule[] {
  return Object.entries(table).flatMap(([capability, sources]) =>
    sources.map((source) => ({ capability: capability as Capability, pattern: compile(source, `gm${flags}`) })),
  );
}

/** Unlike `matchAll`, it does not copy the pattern for each short text, and a match cannot swallow the next one. */
export function startsOf(pattern: RegExp, text: string): number[] {
  const starts: number[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    starts.push(match.index);
    pattern.lastIndex = match.index + 1;
  }
  return starts;
}

export function cluesFrom(rules: readonly Rule[], text: string, kindAt: (at: number) => Kind): Clue[] {
  return rules.flatMap(({ capability, pattern }) =>
    startsOf(pattern, text).map((at) => ({ capability, kind: kindAt(at), at })),
  );
}

/** Places the clues of a part in the text that it was cut from. */
export function shifted(clues: readonly Clue[], by: number): Clue[] {
  return clues.map((clue) => ({ ...clue, at: clue.at + by }));
}
