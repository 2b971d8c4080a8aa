// Reads the benchmark's input files, with errors that name the file and the line.
import { readFileSync } from "node:fs";
import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type * as z from "zod";
import { AmsError, messageOf, systemCodeOf } from "../../src/platform/errors.ts";
import { decodeText } from "../../src/text/encoding.ts";

const formatFix = "docs/guides/measure.md describes the files.";

export function invalidFileError(location: string, problem: string): AmsError {
  return new AmsError("INVALID_INPUT", `${location}: ${problem}`, formatFix);
}

export function readInputFile(path: string): string {
  try {
    return decodeText(readFileSync(path)).text;
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT")
      throw new AmsError("NOT_FOUND", `There is no file ${path}.`, "Check the path.");
    throw invalidFileError(path, messageOf(error));
  }
}

export function parseInputJson<T>(text: string, schema: z.ZodType<T>, location: string): T {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw invalidFileError(location, messageOf(error));
  }
  const parsed = schema.safeParse(data, { error: ({ input }) => (input === undefined ? "must be given" : undefined) });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw invalidFileError(location, problems.join("; "));
}

export function readRecords<T>(path: string, schema: z.ZodType<T>): T[] {
  return readRecordsWithLocation(path, schema).map(({ record }) => record);
}

/** Reads JSON Lines, a JSON array, or an object with that array under `tasks`. `location` is the file and the line. */
export function readRecordsWithLocation<T>(path: string, schema: z.ZodType<T>): { record: T; location: string }[] {
  const text = readInputFile(path);
  const isOneDocument = /^\s*(\[|\{\s*\n|\{\s*"tasks"\s*:)/.test(text);
  const entries = isOneDocument
    ? splitJsonDocument(text, path)
    : text.split("\n").map((json, index) => ({ json, line: index + 1 }));
  return entries
    .filter(({ json }) => json.trim() !== "")
    .map(({ json, line }) => {
      const location = `${path}, line ${line}`;
      return { record: parseInputJson(json, schema, location), location };
    });
}

function splitJsonDocument(text: string, path: string): { json: string; line: number }[] {
  let countedTo = 0;
  let line = 1;
  const advanceTo = (offset: number) => {
    line += text.slice(countedTo, offset).split("\n").length - 1;
    countedTo = offset;
    return line;
  };
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true }) as Node;
  const [first] = errors;
  if (first)
    throw invalidFileError(
      `${path}, line ${advanceTo(first.offset)}`,
      `not valid JSON (${printParseErrorCode(first.error)})`,
    );
  const list = findNodeAtLocation(root, ["tasks"]) ?? root;
  return (list.type === "array" ? (list.children ?? []) : [list]).map(({ offset, length }) => ({
    json: text.slice(offset, offset + length),
    line: advanceTo(offset),
  }));
}
