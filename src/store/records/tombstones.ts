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

// A tombstone records something that a person has forgotten, so that no import brings it back. Each is a line of
// one file, which is kept with History and so is in back-ups.

const listPath = "history/forgotten.txt";
const tombstoneFileOf = (store: MemoryStore) => store.userPath(listPath);

export const chatTombstone = ({ agent, session_id }: ChatRef) =>
  `chat ${agent} ${encodeURIComponent(session_id.toWellFormed())}`;

export const forgottenChats = (tombstones: readonly string[]): ChatRef[] =>
  tombstones.flatMap((tombstone) => {
    const [, agent, session] = /^chat ([a-z][a-z\d-]*) (\S+)$/.exec(tombstone) ?? [];
    return agent && session ? { agent, session_id: unescapeQuery(session) } : [];
  });

/** A turn is named by its hash, so that the file does not keep the text. */
export const turnTombstone = ({ text }: Turn) => `text ${fingerprint(text).slice(0, 16)}`;

export const documentTombstone = ({ project, key }: { project: string; key: string }) => `document ${project} ${key}`;

/** Blocks a phrase in documents and commits, and in any turn up to now that is imported later or in another form. */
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

/**
 * Includes the tombstones of team-server repositories. A project that moves to or from a team server has its chats
 * imported again, and what was forgotten must stay forgotten.
 */
export function readTombstones(store: MemoryStore): string[] {
  const isStaging = store.scope.repository.server !== undefined;
  const otherFiles = listRepositories(store.home, readGlobalConfig(store.home))
    .filter(({ server, root }) => (isStaging || server) && root !== store.root)
    .flatMap(({ root }) => listFolder(join(root, "users")).map((user) => join(root, userMemoryFolder(user), listPath)))
    .filter((file) => existsSync(file));
  return uniq([...readOwnTombstones(store), ...otherFiles.flatMap((file) => parseTombstones(readFileSync(file)))]);
}

export async function addTombstones(store: MemoryStore, tombstones: readonly string[]): Promise<void> {
  if (tombstones.length > 0)
    await store.write(tombstoneFileOf(store), `${uniq([...readOwnTombstones(store), ...tombstones]).join("\n")}\n`);
}
