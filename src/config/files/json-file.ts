import { readFileSync } from "node:fs";
import type * as z from "zod";
import { AmsError, messageOf, systemCodeOf } from "../../platform/errors.ts";
import { editCommand } from "../../platform/fs/paths.ts";
import { decodeStrictly } from "../../text/encoding.ts";

const invalidConfig = (path: string, problem: string) =>
  new AmsError("INVALID_CONFIG", `${path}: ${problem}`, editCommand(path));

/** Reads and validates a JSON file, or returns undefined if it does not exist. An error names the file and the key. */
export function readJsonFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> | undefined {
  const bytes = readFileIfExists(path);
  return bytes && validateJson(parseJsonBytes(bytes, path), schema, path);
}

export function readFileIfExists(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT" || systemCodeOf(error) === "ENOTDIR") return undefined;
    throw invalidConfig(path, messageOf(error));
  }
}

export function parseJsonBytes(bytes: Buffer, path: string): unknown {
  try {
    return parseJson(decodeStrictly(bytes).trim() || "{}");
  } catch (error) {
    throw invalidConfig(path, messageOf(error));
  }
}

export function validateJson<Schema extends z.ZodType>(data: unknown, schema: Schema, path: string): z.output<Schema> {
  const { data: parsed, error } = schema.safeParse(data, { jitless: true });
  if (!error) return parsed;
  const problems = error.issues.map((issue) => `${issue.path.join(".") || "the whole file"}: ${issue.message}`);
  throw invalidConfig(path, problems.join("; "));
}

/** Like `JSON.parse`, but its error gives the line and never quotes the text, which may hold a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = messageOf(error).replace(/, (\.{3})?".*| in JSON at .*|^".*/s, "") || "Unexpected text";
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && ` on line ${text.slice(0, Number(position)).split("\n").length}`;
    throw new SyntaxError(`not valid JSON (${cause}${line ?? ""})`);
  }
}
