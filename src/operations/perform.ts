import type * as z from "zod";
import { isRecord } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import { type Context, commandNameOf, mayWrite, type Operation } from "./operation.ts";

export const maxDocumentBytes = 1024 * 1024;

export function inputTooLargeError(): AmsError {
  return new AmsError(
    "TOO_LARGE",
    `The input is over the limit of ${maxDocumentBytes / 1024 / 1024} MB.`,
    "Send a summary, not the whole text.",
  );
}

const maxNesting = 100;

/** Limits nesting, because copying a value to another thread or into JSON recurses as deep as the value goes. */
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

/** Many programs send null for a field that they mean to leave out. */
function withoutNulls(value: unknown, depth = 0): unknown {
  if (depth > 3) return value;
  if (Array.isArray(value)) return value.map((entry) => withoutNulls(entry, depth + 1));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) => (field === null ? [] : [[key, withoutNulls(field, depth + 1)]])),
  );
}

/** Runs an operation for any surface: validates the input, checks an agent's authority, and calls `run`. */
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
  // Compiling a parser pays off only over many calls, and a command makes one call.
  const parsed = operation.input.safeParse(withoutNulls(input), {
    jitless: true,
    error(issue) {
      if (issue.input === undefined) return "must be given";
      return issue.code === "invalid_value" ? `must be one of ${issue.values.join(", ")}` : undefined;
    },
  });
  if (parsed.success) return parsed.data;
  // Of a union's issues, the one that is not merely a type mismatch says what is wrong.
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
