import { join } from "node:path";
import { AmsError } from "../../platform/errors.ts";
import { replaceFile } from "../../platform/fs/durable.ts";
import { Git } from "../../platform/git.ts";
import { randomId } from "../../platform/hash.ts";
import { parseBound } from "../../text/dates/calendar.ts";
import { decodeText } from "../../text/encoding.ts";
import { screen } from "../../text/secrets/screen.ts";
import type { MemoryStore } from "../memory-store.ts";

export interface Version {
  readonly rev: string;
  readonly date: string;
  readonly author: string;
  readonly message: string;
  readonly change: "added" | "edited" | "renamed" | "deleted";
  /** In the repository, at that time. */
  readonly file: string;
}

const changes: Record<string, Version["change"]> = { A: "added", C: "added", R: "renamed", D: "deleted" };

/** The newest first, through renames. */
export async function versionsOf(store: MemoryStore, file: string, limit = 1000): Promise<Version[]> {
  const git = new Git(store.root);
  if (!git.exists) return [];
  const format = "--format=%x01%H%x00%aI%x00%an%x00%s";
  const { text } = await git.tryRun([
    "log",
    "--follow",
    "--name-status",
    "-z",
    format,
    `--max-count=${limit}`,
    "HEAD",
    "--",
    file,
  ]);
  const versions = text
    .split("\x01")
    .slice(1)
    .map((entry): Version => {
      const [rev = "", date = "", author = "", message = "", status = "", ...names] = entry.split("\0");
      const change = changes[status.trim()[0] ?? ""] ?? "edited";
      return {
        rev,
        date: new Date(date).toISOString(),
        author,
        message,
        change,
        file: names.filter(Boolean).at(-1) ?? file,
      };
    });
  // git follows a copy as it does a rename, and a short note is easily taken for a copy of another.
  const copied = versions.findIndex(
    ({ change, file }, index) => change === "added" && (versions[index + 1]?.file ?? file) !== file,
  );
  const own = copied < 0 ? versions : versions.slice(0, copied + 1);
  // What a note said before its author shared it stays theirs.
  const hidden = own.findIndex(({ file }) => file.startsWith("users/") && !file.startsWith(store.userPath("")));
  return hidden < 0 ? own : own.slice(0, hidden);
}

/** Those of `files` whose present bytes are in no commit. */
export async function uncommittedAmong(store: MemoryStore, files: readonly string[]): Promise<string[]> {
  const git = new Git(store.root);
  if (!git.exists) return [...files];
  const status = [
    "status",
    "--porcelain",
    "-z",
    "--branch",
    "--ignored",
    "--untracked-files=all",
    "--no-renames",
    "--",
  ];
  const { ok, text } = await git.tryRun([...status, ...(files.length < 50 ? files : [])]);
  const differing = new Set(text.split("\0").map((entry) => entry.slice(3)));
  return files.filter((file) => !ok || differing.has(file));
}

/** A note as it was at a revision, a date or an age. */
export async function contentAt(store: MemoryStore, file: string, at: string): Promise<{ rev: string; bytes: Buffer }> {
  const git = new Git(store.root);
  const isName = git.exists && /^\w[\w~^./@{}-]*$/.test(at);
  const named = isName ? await git.tryRun(["rev-parse", "--verify", `${at}^{commit}`]) : undefined;
  const instant = parseBound(at, "end");
  const versions = await versionsOf(store, file);
  // The commit of that moment may be a merge, which the versions leave out.
  const then =
    instant && git.exists
      ? await git.tryRun(["rev-list", "-1", "--first-parent", `--before=${instant}`, "HEAD", "--"])
      : undefined;
  const revs = named?.ok ? [named.text] : [then?.text, instant && versions.find(({ date }) => date <= instant)?.rev];
  for (const rev of revs.flatMap((one) => one || [])) {
    const nameThen = versions.find((version) => version.rev === rev)?.file ?? file;
    const blob = await git.tryRun(["cat-file", "blob", `${rev}:${nameThen}`]);
    if (blob.ok) return { rev, bytes: blob.bytes };
  }
  throw new AmsError(
    "NOT_FOUND",
    `${file} has no version at ${JSON.stringify(at)}.`,
    "`ams log PATH` lists its versions.",
  );
}

/** Before text is replaced, under the `files` lock: of what git does not have, a redacted copy goes under AMS_HOME. */
export async function copyUncommitted(store: MemoryStore, files: readonly string[]): Promise<void> {
  const existing = files.filter((file) => store.has(file));
  const moment = `${new Date().toISOString().replaceAll(":", "")}-${randomId(4)}`;
  for (const file of existing.length > 0 ? await uncommittedAmong(store, existing) : []) {
    const { text } = decodeText(store.read(file) ?? Buffer.alloc(0));
    const copy = join(store.home, "backups", "replaced", store.scope.repository.name, moment, file);
    await replaceFile(copy, screen(text, store.scope.allowedSecrets).text);
  }
}
