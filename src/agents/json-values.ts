// Transcripts and hook payloads come from other programs, so any field may have any type. These functions never throw.
import { isRecord } from "../platform/collections.ts";

export type JsonObject = Record<string, unknown>;

/** An empty string counts as missing. */
export const asString = (value: unknown) => (typeof value === "string" && value !== "" ? value : undefined);

/** Anything but a number becomes NaN, so that every comparison with it is false. */
export const asNumber = (value: unknown) => (typeof value === "number" ? value : Number.NaN);

export const asObject = (value: unknown): JsonObject => (isRecord(value) ? value : {});

export const asObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isRecord) : []);

/** Accepts an object, or a string that holds an object as JSON. */
export function parseObject(value: unknown): JsonObject {
  try {
    return asObject(typeof value === "string" ? JSON.parse(value) : value);
  } catch {
    return {};
  }
}

/** Accepts a string, or a list of parts whose `text` fields are joined. */
export function asText(content: unknown): string {
  if (!Array.isArray(content)) return asString(content) ?? "";
  return content.flatMap((part) => asString(part) ?? asString(asObject(part).text) ?? []).join("\n");
}

/** Like `asText`, but keeps only the parts of type `text`, which leaves out reasoning and tool output. */
export function asProse(content: unknown): string {
  return asString(content) ?? asText(asObjects(content).filter(({ type }) => type === "text"));
}

const canonicalTimestamp = /^20\d\d-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3])(:[0-5]\d){2}\.\d{3}Z$/;

/** Converts a date string, or seconds or milliseconds since 1970, to an ISO time in UTC. */
export function asTimestamp(value: unknown): string | undefined {
  // Most times are in that form already, and formatting a time costs more than parsing its whole row.
  if (typeof value === "string" && canonicalTimestamp.test(value)) return value;
  const ms = toMilliseconds(value);
  return ms > 0 && ms < 4e12 ? new Date(ms).toISOString() : undefined;
}

function toMilliseconds(value: unknown): number {
  if (typeof value !== "number") return Date.parse(asString(value) ?? "");
  return value < 1e11 ? 1000 * value : value;
}

/** The name under which a record of an unknown type is counted. */
export const asTypeName = (type: unknown) => asString(type)?.slice(0, 60) ?? "no type";
