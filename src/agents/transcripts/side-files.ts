import { createHash } from "node:crypto";
import { StampedCache } from "../../platform/fs/stamp.ts";
import type { JsonObject } from "../json-values.ts";
import { JsonLines, readJsonDocument } from "./json-lines.ts";

// What a client keeps beside its chats, such as titles and working folders. A chat is read without them if need be.

export function sideDocument(path: string): JsonObject {
  try {
    return readJsonDocument(path);
  } catch {
    return {};
  }
}

const indexes = new StampedCache<Map<unknown, JsonObject>>();

/** The rows of a JSON Lines index by their `field`, the last of each. The index is read once for each change. */
export function sideIndex(path: string, field: string): ReadonlyMap<unknown, JsonObject> {
  const read = () =>
    JsonLines.use(path, { onSkip() {} }, (lines) => new Map(Array.from(lines.rows(), (row) => [row[field], row])));
  try {
    return indexes.get(path, read, () => [path]);
  } catch {
    return new Map();
  }
}

export const indexEntry = (path: string, field: string, id: string): JsonObject => sideIndex(path, field).get(id) ?? {};

export function folderWithHash(
  hash: unknown,
  algorithm: "md5" | "sha256",
  folders: readonly string[],
): string | undefined {
  return folders.find((folder) => createHash(algorithm).update(folder).digest("hex") === hash);
}
