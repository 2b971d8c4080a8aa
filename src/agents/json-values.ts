import { isRecord } from "../platform/collections.ts";

// A transcript is another program's file, so no field is taken to be what it should.

export const asString = (value: unknown) => (typeof value === "string" && value !== "" ? value : undefined);
/** NaN for anything else, so that every comparison fails. */
export const asNumber = (value: unknown) => (typeof value === "number" ? value : Number.NaN);
export const asObject = (value: unknown): JsonObject => (isRecord(value) ? value : {});
export const asObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isRecord) : []);

/** An object, or one in a JSON string. */
export function parseObject(value: unknown): JsonObject {
  try {
    return asObject(typeof value === "string" ? JSON.parse(value) : value);
  } catch {
    return {};
  }
}

/** A string, or the `text` of each in a list of parts. */
export function asText(content: unknown): string {
  if (!Array.isArray(content)) return asString(content) ?? "";
  return content.flatMap((part) => asString(part) ?? asString(asObject(part).text) ?? []).join("\n");
}

const canonicalInstant = /^20\d\d-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3])(:[0-5]\d){2}\.\d{3}Z$/;

/** From an ISO time, or from seconds or milliseconds since 1970. */
export function asTimestamp(value: unknown): string | undefined {
  // Most are in that form already, and formatting one costs more than parsing its row.
  if (typeof value === "string" && canonicalInstant.test(value)) return value;
  const ms = typeof value === "number" ? (value < 1e11 ? 1000 * value : value) : Date.parse(asString(value) ?? "");
  return ms > 0 && ms < 4e12 ? new Date(ms).toISOString() : undefined;
}

/** Only the parts of type `text`: no reasoning, and no tool's output. */
export function asProse(content: unknown): string {
  return asString(content) ?? asText(asObjects(content).filter(({ type }) => type === "text"));
}

/** For counting a record that no reader knows. */
export const asTypeName = (type: unknown) => asString(type)?.slice(0, 60) ?? "no type";

export type JsonObject = Record<string, unknown>;
