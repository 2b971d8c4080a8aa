import { isRecord } from "../platform/collections.ts";
import { type AmsError, errorFrom, exitStatuses } from "../platform/errors.ts";

/** Undefined for anything but a JSON object. */
export function objectIn(json: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(json);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The error in a reply, if AMS wrote it. A later version may have codes that this one does not. */
export function errorIn(json: string): AmsError | undefined {
  const { code, message, fix, ...details } = Object(objectIn(json)?.error);
  if (![code, message, fix].every((field) => typeof field === "string")) return undefined;
  return errorFrom({ ...details, code: Object.hasOwn(exitStatuses, code) ? code : "INTERNAL", message, fix });
}
