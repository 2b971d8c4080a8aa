// Edits a user's configuration file in place, so that its comments and layout survive. json.ts and toml.ts implement it.
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";

/** The parsed content of a configuration file. */
export type ConfigData = Record<string, unknown>;

/** The keys and list positions that lead to a value. */
export type KeyPath = readonly (string | number)[];

/** The white space inside each empty object or list of a file, keyed by `encodePath` of its path. */
export type EmptyContainers = Readonly<Record<string, string>>;

export const encodePath = (path: KeyPath) => JSON.stringify(path);

/** A configuration language. `remove` takes out exactly the characters that `set` put in. */
export interface ConfigFormat {
  /** Throws a SyntaxError that gives the line number. It quotes no text, since the file may hold a secret. */
  parse(text: string): ConfigData;
  /** Replaces a value, or adds it at the end of its parent, which must exist. */
  set(text: string, path: KeyPath, value: unknown): string;
  remove(text: string, path: KeyPath, empties: EmptyContainers): string;
  findEmptyContainers(text: string): EmptyContainers;
}

/** Makes the text parse as `wanted`, by the smallest edits. */
export function rewriteConfig(
  format: ConfigFormat,
  original: string,
  wanted: ConfigData,
  empties: EmptyContainers = {},
): string {
  let text = original;

  function update(path: KeyPath, from: unknown, to: unknown): void {
    const areLists = Array.isArray(from) && Array.isArray(to);
    if (areLists && from.length === to.length) {
      // A list that keeps its length is changed in place, so that no other member moves or loses its comments.
      for (const [index, value] of from.entries()) update([...path, index], value, to[index]);
    } else if (areLists || (isRecord(from) && isRecord(to))) updateMembers(path, from, to);
    else if (!isDeepStrictEqual(from, to)) text = format.set(text, path, to);
  }

  /** Order can matter to a client, so an old member stays only if it is the next one wanted. The rest are appended. */
  function updateMembers(path: KeyPath, from: unknown, to: unknown): void {
    const isList = Array.isArray(from);
    const unmatched = listMembers(to);
    const removedKeys: KeyPath[number][] = [];
    for (const [key, value] of listMembers(from)) {
      const [next] = unmatched;
      if (next && (isList ? isDeepStrictEqual(value, next[1]) : key === next[0])) {
        if (!isList) update([...path, key], value, next[1]);
        unmatched.shift();
      } else removedKeys.push(key);
    }
    checkRemovalCount(removedKeys.length);
    for (const key of removedKeys.toReversed()) text = format.remove(text, [...path, key], empties);
    for (const [key, value] of unmatched) text = format.set(text, [...path, key], value);
  }

  update([], format.parse(original), wanted);
  return text;
}

/** The entries of an object or a list. Any other value has none. */
export function listMembers(value: unknown): [key: string | number, value: unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  return isRecord(value) ? Object.entries(value) : [];
}

/** Parsing, copying and comparing all recurse. No client's settings come near this depth. */
export const maxNesting = 100;

/** This is no SyntaxError, since the file may be valid and so must not be set aside. */
export const nestingError = () =>
  new AmsError("TOO_LARGE", `nested deeper than the limit of ${maxNesting} levels`, "Flatten it.");

/** Each removal parses the file again. AMS itself writes only a few dozen entries. */
const maxRemovals = 200;

export function checkRemovalCount(count: number): void {
  if (count > maxRemovals)
    throw new AmsError("TOO_LARGE", `over the limit of ${maxRemovals} entries to take out`, "Take them out by hand.");
}

export const detectLineEnd = (text: string) => /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";

export function spliceText(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

/** Appends after a blank line. The text keeps its final line end, or its lack of one, so `cutParagraph` can undo this. */
export function appendParagraph(text: string, paragraph: string): string {
  if (text === "") return `${paragraph}\n`;
  const end = text.search(/(\r\n|\n|\r)?$/);
  return spliceText(text, end, end, detectLineEnd(text).repeat(2) + paragraph);
}

/** Removes whole lines, and the blank line before them. */
export function cutParagraph(text: string, start: number, end: number): string {
  const gap = [detectLineEnd(text).repeat(2), "\r\n", "\n"].find((ending) => text.endsWith(ending, start));
  return gap ? spliceText(text, start - gap.length, end) : cutLines(text, start, end);
}

/** Removes whole lines, and the line end after them. */
export const cutLines = (text: string, start: number, end: number) =>
  text.slice(0, start) + text.slice(end).replace(/^\r?\n/, "");
