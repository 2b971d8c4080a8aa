import { readFileSync } from "node:fs";
import type * as z from "zod";
import { AmsError, messageOf, systemCodeOf } from "../src/platform/errors.ts";
import { decodeText } from "../src/text/decode.ts";

export function badFile(where: string, problem: string): AmsError {
  return new AmsError("INVALID_INPUT", `${where}: ${problem}`, "docs/benchmark.md describes the file's format.");
}

export function readText(path: string): string {
  try {
    return decodeText(readFileSync(path)).text;
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT")
      throw new AmsError("NOT_FOUND", `There is no file ${path}.`, "Check the path.");
    throw badFile(path, messageOf(error));
  }
}

export function parseJson<T>(text: string, schema: z.ZodType<T>, where: string): T {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw badFile(where, messageOf(error));
  }
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw badFile(
    where,
    parsed.error.issues
      .slice(0, 3)
      .map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "))
      .join("; "),
  );
}

/** JSON Lines, or one JSON array. */
export function readRecords<T>(path: string, schema: z.ZodType<T>): T[] {
  const text = readText(path);
  if (text.trimStart().startsWith("[")) return parseJson(text, schema.array(), path);
  return text
    .split("\n")
    .flatMap((line, index) => (line.trim() === "" ? [] : [parseJson(line, schema, `${path}, line ${index + 1}`)]));
}
