import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";

export type ConfigData = Record<string, unknown>;
export type KeyPath = readonly (string | number)[];

/** The white space inside each empty object or list of a file, by `skillKey` its path. */
export type Empties = Readonly<Record<string, string>>;
export const keyOf = (path: KeyPath) => JSON.stringify(path);

/** Edits a configuration language in place. `remove` takes out exactly the characters that `set` put in. */
export interface ConfigFormat {
  /** Throws a SyntaxError that gives the line and, since the file may hold a secret, quotes none of it. */
  parse(text: string): ConfigData;
  /** Replaces a value, or adds one at the end of its parent, which must exist. */
  set(text: string, path: KeyPath, value: unknown): string;
  remove(text: string, path: KeyPath, empties: Empties): string;
  emptiesIn(text: string): Empties;
}

/** Parsing, copying and comparing all recurse, and no client's settings come near it. */
export const maxNesting = 100;

/** Not a SyntaxError, since the file may be valid and must not be set aside. */
export const nestedTooDeeply = () =>
  new AmsError("TOO_LARGE", `nested deeper than the limit of ${maxNesting} levels`, "Flatten it.");

/** Each removal parses the file again, and what AMS writes is a few dozen entries. */
const maxRemovals = 200;

export function checkRemovals(count: number): void {
  if (count > maxRemovals)
    throw new AmsError("TOO_LARGE", `over the limit of ${maxRemovals} entries to take out`, "Take them out by hand.");
}

export const lineEndOf = (text: string) => /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";

export function splice(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

/** After a blank line. The file ends as it did, with a line end or without, so that `cutParagraph` can undo it. */
export function appendParagraph(text: string, paragraph: string): string {
  if (text === "") return `${paragraph}\n`;
  const end = text.search(/(\r\n|\n|\r)?$/);
  return splice(text, end, end, lineEndOf(text).repeat(2) + paragraph);
}

/** Takes out whole lines, and a blank one before them. */
export function cutParagraph(text: string, start: number, end: number): string {
  const lineEnd = lineEndOf(text);
  const gap = [lineEnd.repeat(2), "\r\n", "\n"].find((one) => text.endsWith(one, start));
  return gap ? splice(text, start - gap.length, end) : text.slice(0, start) + text.slice(end).replace(/^\r?\n/, "");
}

/** Makes the text say `wanted` by the smallest edits, so that comments and layout stay. */
export function rewrite(format: ConfigFormat, original: string, wanted: ConfigData, empties: Empties = {}): string {
  let text = original;
  const change = (path: KeyPath, from: unknown, to: unknown) => {
    const isList = Array.isArray(from) && Array.isArray(to);
    if (!isList && !(isRecord(from) && isRecord(to))) {
      if (!isDeepStrictEqual(from, to)) text = format.set(text, path, to);
      return;
    }
    const [old, fresh] = [membersOf(from), membersOf(to)];
    // A list that keeps its length is changed in place, so that no other member moves or loses its comments.
    if (isList && old.length === fresh.length) {
      for (const [index, value] of from.entries()) change([...path, index], value, to[index]);
      return;
    }
    // Order can matter to a client, so a member stays only where it is already in its turn.
    const dropped: KeyPath = old.flatMap(([key, value]) => {
      const next = fresh[0];
      if (!next || !(isList ? isDeepStrictEqual(value, next[1]) : key === next[0])) return [key];
      if (!isList) change([...path, key], value, next[1]);
      fresh.shift();
      return [];
    });
    checkRemovals(dropped.length);
    for (const key of dropped.toReversed()) text = format.remove(text, [...path, key], empties);
    for (const [key, value] of fresh) text = format.set(text, [...path, key], value);
  };
  change([], format.parse(original), wanted);
  return text;
}

export function membersOf(value: unknown): [string | number, unknown][] {
  return Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
}
