import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unescape as unescapeQuery } from "node:querystring";
import { uniq } from "es-toolkit";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import { listRepositories } from "../../config/repositories.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { fingerprint } from "../../platform/hash.ts";
import { digestPhrase } from "../../text/analysis/phrase.ts";
import type { ChatRef, Turn } from "../../text/chat/turn.ts";
import { decodeText } from "../../text/encoding.ts";
import { userMemoryFolder } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";

// What a person has removed, so that no import brings it back. It is kept with History, and so in back-ups.

const listPath = "history/forgotten.txt";
const tombstoneFileOf = (store: MemoryStore) => store.userPath(listPath);

export const chatTombstone = ({ agent, session_id }: ChatRef) =>
  `chat ${agent} ${encodeURIComponent(session_id.toWellFormed())}`;

export const forgottenChats = (tombstones: readonly string[]): ChatRef[] =>
  tombstones.flatMap((tombstone) => {
    const [, agent, session] = /^chat ([a-z][a-z\d-]*) (\S+)$/.exec(tombstone) ?? [];
    return agent && session ? { agent, session_id: unescapeQuery(session) } : [];
  });

/** A hash, so that the list does not keep the text. */
export const turnTombstone = ({ text }: Turn) => `text ${fingerprint(text).slice(0, 16)}`;

export const documentTombstone = ({ project, key }: { project: string; key: string }) => `document ${project} ${key}`;

/** For documents and commits, and for turns said until now that are still to be read, or are read again in other words. */
export const phraseTombstone = (text: string) => `phrase ${digestPhrase(text)} ${new Date().toISOString()}`;

export const forgottenPhrases = (tombstones: readonly string[]): { digest: string; until?: string }[] =>
  tombstones.flatMap((tombstone) => {
    const [, digest, until] = /^phrase (\S+ \S+ \S+)(?: (.+))?/.exec(tombstone) ?? [];
    return digest ? { digest, until } : [];
  });

export const forgottenPhraseDigests = (tombstones: readonly string[]) =>
  forgottenPhrases(tombstones).map(({ digest }) => digest);

const parseTombstones = (bytes: Buffer | undefined) => (bytes ? (decodeText(bytes).text.match(/\S.*\S/g) ?? []) : []);

export function readOwnTombstones(store: MemoryStore): string[] {
  return parseTombstones(store.read(tombstoneFileOf(store)));
}

/** A project that moves to a team's server, or back, has its chats imported anew. What was forgotten stays so. */
export function readTombstones(store: MemoryStore): string[] {
  const isStaging = store.scope.repository.server !== undefined;
  const others = listRepositories(store.home, readGlobalConfig(store.home))
    .filter(({ server, root }) => (isStaging || server) && root !== store.root)
    .flatMap(({ root }) => listFolder(join(root, "users")).map((user) => join(root, userMemoryFolder(user), listPath)))
    .filter((file) => existsSync(file));
  return uniq([...readOwnTombstones(store), ...others.flatMap((file) => parseTombstones(readFileSync(file)))]);
}

export async function addTombstones(store: MemoryStore, tombstones: readonly string[]): Promise<void> {
  if (tombstones.length > 0)
    await store.write(tombstoneFileOf(store), `${uniq([...readOwnTombstones(store), ...tombstones]).join("\n")}\n`);
}
