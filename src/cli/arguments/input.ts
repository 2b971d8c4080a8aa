import { createReadStream } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { parseJson } from "../../config/files/json-file.ts";
import { inputTooLargeError, maxDocumentBytes } from "../../operations/perform.ts";
import { AmsError, messageOf, systemCodeOf } from "../../platform/errors.ts";
import { absolutePath } from "../../platform/fs/paths.ts";
import { decodeStrictly } from "../../text/encoding.ts";
import type { Invocation } from "./program.ts";

/** An operation's input, with whatever the command line left to a file or to standard input. */
export async function completeInput(
  { operation: { piped }, input, document }: Invocation,
  signal: AbortSignal,
): Promise<unknown> {
  if (document !== undefined) return readDocument(document, signal);
  return piped && input[piped] === "-" ? { ...input, [piped]: await readText(process.stdin, signal) } : input;
}

async function readDocument(source: string, signal: AbortSignal): Promise<unknown> {
  const isInline = /^\s*[{[]/.test(source);
  const name = isInline ? "The argument" : describeSource(source);
  const fix = "Give a JSON file, a JSON object in quotes, or - for standard input.";
  try {
    if (isInline) return parseJson(source);
    return parseJson(await readText(source === "-" ? process.stdin : createReadStream(absolutePath(source)), signal));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof SyntaxError) throw new AmsError("INVALID_INPUT", `${name} is ${error.message}.`, fix);
    if (error instanceof AmsError) throw error;
    const isMissing = /^(ENOENT|ENAMETOOLONG)$/.test(systemCodeOf(error));
    throw new AmsError(
      "INVALID_INPUT",
      isMissing ? `${name} is neither a file nor a JSON object.` : `${name} cannot be read: ${messageOf(error)}`,
      fix,
    );
  }
}

const describeSource = (source: string) => (source === "-" ? "Standard input" : source.slice(0, 200));

/** Stops at four times the size limit, which leaves room for UTF-16 and indentation. The operation applies the exact limit. */
async function readText(stream: Readable, signal: AbortSignal): Promise<string> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const part of addAbortSignal(signal, stream)) {
    bytes += part.length;
    if (bytes > 4 * maxDocumentBytes) throw inputTooLargeError();
    parts.push(part);
  }
  try {
    return decodeStrictly(Buffer.concat(parts));
  } catch (error) {
    throw new AmsError("INVALID_INPUT", `The input is ${messageOf(error)}.`, "Send it again as UTF-8 text.");
  }
}
