import { AmsError } from "../../src/platform/errors.ts";

/** Matches V8's messages for an unexpected value. Such a message is a bug even when it is wrapped in an AmsError. */
const crashMessage =
  /call stack|Cannot (read|convert|destructure|use|set|create)|is not (a function|iterable)|Invalid (\w+ )*(length|time value|regular expression)|allocation failed|out of (range|bounds)/;

/** Rethrows the error unless it is a deliberate refusal that names its cause. */
export function assertClearError(error, kinds = ["AmsError"]) {
  const isRefusal = error instanceof AmsError || kinds.includes(error.name);
  if (!isRefusal || error.code === "INTERNAL" || !error.message || crashMessage.test(error.message)) throw error;
}

export function assertNoCrashMessages(messages) {
  for (const message of messages)
    if (crashMessage.test(message)) throw new Error(`A warning shows a crash: ${message}`);
}

/** Returns the result of `parse`, or undefined if the input was refused with a clear error. */
export function unlessRefused(parse, kinds) {
  try {
    return parse();
  } catch (error) {
    return void assertClearError(error, kinds);
  }
}
