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
import { isOwned } from "../repository.ts";
import { isRecordFile } from "./withheld.ts";

/** What one operation did to the files, in words for the log. */
export interface Change {
  readonly message: string;
  readonly paths: ReadonlySet<string>;
  readonly trailers?: readonly string[];
}

/** A file, because the commit may fall to another process, such as a sync that holds git. */
const journalOf = ({ home, root }: MemoryStore) =>
  join(home, "state", "uncommitted", `${fingerprint(realPath(root)).slice(0, 16)}.jsonl`);

const failureFileOf = ({ root }: MemoryStore) => join(resolveGitDir(root), "ams-commit-failure");

// The line end comes first, so that a line which was cut short costs only itself.
const lineOf = ({ message, paths }: Change) => `\n${JSON.stringify([message, ...paths])}`;

/** Leaves a change for whichever commit comes next. */
export function noteForCommit(store: MemoryStore, change: Change): void {
  if (!isOwned(store.scope)) return;
  try {
    mkdirSync(dirname(journalOf(store)), { recursive: true });
    appendFileSync(journalOf(store), lineOf(change));
  } catch {
    // The write itself is on disk, and its commit reports what is wrong with the disk.
  }
}

export function notedChanges(store: MemoryStore): Change[] {
  return String(readFileIfExists(journalOf(store)) ?? "")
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

/** After a commit, under the `files` lock. A change to a file that was held back waits for that file's commit. */
export function clearNotedChanges(
  store: MemoryStore,
  noted: readonly Change[],
  held: readonly { path: string }[],
): void {
  rmSync(failureFileOf(store), { force: true });
  const waiting = noted.flatMap(({ message, paths }) => {
    const left = held.flatMap(({ path }) => (paths.has(path) ? path : []));
    return left.length > 0 ? lineOf({ message, paths: new Set(left) }) : [];
  });
  if (waiting.length > 0) writeFileSync(journalOf(store), uniq(waiting).join(""));
  else rmSync(journalOf(store), { force: true });
}

/** The daemon commits after it has answered, so `sync --status` and `doctor` must be able to say why it could not. */
export function recordCommitFailure(store: MemoryStore, { message }: Error): void {
  try {
    if (new Git(store.root).exists) writeFileSync(failureFileOf(store), message);
  } catch {
    // A full disk, which is then the cause too.
  }
}

export const lastCommitFailure = (store: MemoryStore) => readFileIfExists(failureFileOf(store))?.toString();

/** The message of a commit of these files. It says nothing of a change whose Records stay on this machine. */
export function messageFor(changes: readonly Change[], committed: ReadonlySet<string>): string[] {
  const isShown = ({ paths }: Change) => {
    const taken = [...paths].filter((path) => committed.has(path));
    const hasWithheld = [...paths].some((path) => isRecordFile(path) && !committed.has(path));
    return taken.some((path) => !hasWithheld || markdownExtension.test(path));
  };
  const messages = uniq(changes.filter(isShown).map(({ message }) => message));
  return messages.length > 1 ? [`Save ${messages.length} changes`, "", ...messages] : [messages[0] ?? "Save records"];
}
