// Reads what a client keeps beside its chats, such as titles and working folders. A chat can be imported without
// these files, so a file that cannot be read counts as empty.
import { createHash } from "node:crypto";
import { StampedCache } from "../../platform/fs/stamp.ts";
import type { JsonObject } from "../json-values.ts";
import { JsonLines, readJsonDocument, readWholeFile } from "./json-lines.ts";

export function readSidecarJson(path: string): JsonObject {
  try {
    return readJsonDocument(path);
  } catch {
    return {};
  }
}

export function readSidecarText(path: string): string {
  try {
    return readWholeFile(path);
  } catch {
    return "";
  }
}

const indexCache = new StampedCache<Map<unknown, JsonObject>>();

/** Maps each value of `keyField` in a JSON Lines file to its last row. The file is read again only if it changes. */
export function readSidecarIndex(path: string, keyField: string): ReadonlyMap<unknown, JsonObject> {
  const read = () =>
    JsonLines.open(path, {}, (lines) => new Map(Array.from(lines.rows(), (row) => [row[keyField], row])));
  try {
    return indexCache.get(path, read, () => [path]);
  } catch {
    return new Map();
  }
}

/** For a client that records only a hash of a chat's folder. */
export function findFolderByHash(
  hash: unknown,
  algorithm: "md5" | "sha256",
  folders: readonly string[],
): string | undefined {
  return folders.find((folder) => createHash(algorithm).update(folder).digest("hex") === hash);
}
