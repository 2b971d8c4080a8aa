import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { uniq } from "es-toolkit";
import { readFileIfExists } from "../../config/files/json-file.ts";
import { resolveGitDir } from "../../config/projects/checkout.ts";
import { realPath } from "../../platform/fs/paths.ts";
import { Git } from "../../platform/git.ts";
import { fingerprint } from "../../platform/hash.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import type { MemoryStore } from "../memory-store.ts";
import { isManaged } from "../repository.ts";
import { isRecordFile } from "./withheld.ts";

// The journal lists the writes that await a commit, with their messages. It is a file because another process,
// such as a sync, may be the one to commit them.

/** The files that one operation changed, and its commit message. */
export interface StoreChange {
  readonly message: string;
  readonly paths: ReadonlySet<string>;
  readonly trailers?: readonly string[];
}

const journalFileOf = ({ home, root }: MemoryStore) =>
  join(home, "state", "uncommitted", `${fingerprint(realPath(root)).slice(0, 16)}.jsonl`);

const failureFileOf = ({ root }: MemoryStore) => join(resolveGitDir(root), "ams-commit-failure");

// The line break comes first, so that a truncated line does not corrupt the next one.
const toJournalLine = ({ message, paths }: StoreChange) => `\n${JSON.stringify([message, ...paths])}`;

/** Records a change for whichever commit comes next. */
export function appendToJournal(store: MemoryStore, change: StoreChange): void {
  if (!isManaged(store.scope)) return;
  try {
    mkdirSync(dirname(journalFileOf(store)), { recursive: true });
    appendFileSync(journalFileOf(store), toJournalLine(change));
  } catch {
    // The write itself is on disk, and its commit reports what is wrong with the disk.
  }
}

export function readJournal(store: MemoryStore): StoreChange[] {
  return String(readFileIfExists(journalFileOf(store)) ?? "")
    .split("\n")
    .flatMap((line) => {
      try {
        const [message = "", ...paths] = JSON.parse(line) as string[];
        return { message, paths: new Set(paths) };
      } catch {
        return [];
      }
    });
}

/** Clears the journal after a commit, except for changes to blocked files. The caller holds the `files` lock. */
export function pruneJournal(
  store: MemoryStore,
  changes: readonly StoreChange[],
  blocked: readonly { path: string }[],
): void {
  rmSync(failureFileOf(store), { force: true });
  const waiting = changes.flatMap(({ message, paths }) => {
    const blockedPaths = blocked.flatMap(({ path }) => (paths.has(path) ? path : []));
    return blockedPaths.length > 0 ? toJournalLine({ message, paths: new Set(blockedPaths) }) : [];
  });
  if (waiting.length > 0) writeFileSync(journalFileOf(store), uniq(waiting).join(""));
  else rmSync(journalFileOf(store), { force: true });
}

/** The daemon commits after it has answered, so `sync --status` and `doctor` must be able to say why it could not. */
export function recordCommitFailure(store: MemoryStore, { message }: Error): void {
  try {
    if (new Git(store.root).exists) writeFileSync(failureFileOf(store), message);
  } catch {
    // The disk is full, which is then also why the commit failed.
  }
}

export const lastCommitFailure = (store: MemoryStore) => readFileIfExists(failureFileOf(store))?.toString();

/**
 * Builds the message lines for a commit of these files. A change whose Records stay on this machine is not
 * mentioned.
 */
export function buildCommitMessage(changes: readonly StoreChange[], committed: ReadonlySet<string>): string[] {
  const isShown = ({ paths }: StoreChange) => {
    const committedPaths = [...paths].filter((path) => committed.has(path));
    const hasWithheld = [...paths].some((path) => isRecordFile(path) && !committed.has(path));
    return committedPaths.some((path) => !hasWithheld || markdownExtension.test(path));
  };
  const messages = uniq(changes.filter(isShown).map(({ message }) => message));
  return messages.length > 1 ? [`Save ${messages.length} changes`, "", ...messages] : [messages[0] ?? "Save records"];
}
