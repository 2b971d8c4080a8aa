import { AmsError } from "../../src/platform/errors.ts";

/** What the engine says when code meets a value that it did not expect, even if something has passed it on as a cause. */
const accident =
  /call stack|Cannot (read|convert|destructure|use|set|create)|is not (a function|iterable)|Invalid (\w+ )*(length|time value|regular expression)|allocation failed|out of (range|bounds)/;

/** Throws the error on, unless it is a refusal that names its cause. */
export function mustNameCause(error, kinds = ["AmsError"]) {
  const isRefusal = error instanceof AmsError || kinds.includes(error.name);
  if (!isRefusal || error.code === "INTERNAL" || !error.message || accident.test(error.message)) throw error;
}

export function mustNameCauses(complaints) {
  for (const complaint of complaints) if (accident.test(complaint)) throw new Error(`It complains: ${complaint}`);
}

/** The result, or undefined after a refusal. */
export function unlessRefused(parse, kinds) {
  try {
    return parse();
  } catch (error) {
    return void mustNameCause(error, kinds);
  }
}
