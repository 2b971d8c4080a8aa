import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unescape as unescapeQuery } from "node:querystring";
import { uniq } from "es-toolkit";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { listRepositories } from "../config/repositories.ts";
import { listFolder } from "../platform/fs/paths.ts";
import { fingerprint } from "../platform/hash.ts";
import { digestPhrase } from "../text/analysis/phrase.ts";
import type { ChatRef, Turn } from "../text/chat/turn.ts";
import { decodeText } from "../text/encoding.ts";
import { userFolder } from "./layout.ts";
import type { MemoryStore } from "./memory-store.ts";

// What a person has removed, so that no import brings it back. It is kept with History, and so in back-ups.

const listPath = "history/forgotten.txt";
const fileOf = (store: MemoryStore) => store.userPath(listPath);

export const markOfChat = ({ agent, session_id }: ChatRef) =>
  `chat ${agent} ${encodeURIComponent(session_id.toWellFormed())}`;

export const chatsIn = (marks: readonly string[]): ChatRef[] =>
  marks.flatMap((mark) => {
    const [, agent, session] = /^chat ([a-z][a-z\d-]*) (\S+)$/.exec(mark) ?? [];
    return agent && session ? { agent, session_id: unescapeQuery(session) } : [];
  });

/** A hash, so that the list does not keep the text. */
export const markOfTurn = ({ text }: Turn) => `text ${fingerprint(text).slice(0, 16)}`;

export const markOfDocument = ({ project, key }: { project: string; key: string }) => `document ${project} ${key}`;

/** For documents and commits, and for turns said until now that are still to be read, or are read again in other words. */
export const markOfPhrase = (text: string) => `phrase ${digestPhrase(text)} ${new Date().toISOString()}`;

export const phrasesIn = (marks: readonly string[]): { digest: string; until?: string }[] =>
  marks.flatMap((mark) => {
    const [, digest, until] = /^phrase (\S+ \S+ \S+)(?: (.+))?/.exec(mark) ?? [];
    return digest ? { digest, until } : [];
  });

export const phraseDigestsIn = (marks: readonly string[]) => phrasesIn(marks).map(({ digest }) => digest);

const marksIn = (bytes: Buffer | undefined) => (bytes ? (decodeText(bytes).text.match(/\S.*\S/g) ?? []) : []);

export function readOwnForgotten(store: MemoryStore): string[] {
  return marksIn(store.read(fileOf(store)));
}

/** A project that moves to a team's server, or back, has its chats imported anew. What was forgotten stays so. */
export function readForgotten(store: MemoryStore): string[] {
  const isStaging = store.scope.repository.server !== undefined;
  const others = listRepositories(store.home, readGlobalConfig(store.home))
    .filter(({ server, root }) => (isStaging || server) && root !== store.root)
    .flatMap(({ root }) => listFolder(join(root, "users")).map((user) => join(root, userFolder(user), listPath)))
    .filter((file) => existsSync(file));
  return uniq([...readOwnForgotten(store), ...others.flatMap((file) => marksIn(readFileSync(file)))]);
}

export async function addForgotten(store: MemoryStore, marks: readonly string[]): Promise<void> {
  if (marks.length > 0)
    await store.write(fileOf(store), `${uniq([...readOwnForgotten(store), ...marks]).join("\n")}\n`);
}
