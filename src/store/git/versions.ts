import { AmsError } from "../../platform/errors.ts";
import { Git } from "../../platform/git.ts";
import { parseBound } from "../../text/dates/calendar.ts";
import { decodeText } from "../../text/encoding.ts";
import { diffLines } from "../../text/merge/line-diff.ts";
import { screenFile } from "../../text/secrets/screen.ts";
import { locateFile } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";
import { resolveReadPaths } from "../notes/note-path.ts";

// Reads the git history of notes.

export interface NoteVersion {
  readonly rev: string;
  readonly date: string;
  readonly author: string;
  readonly message: string;
  readonly change: "added" | "edited" | "renamed" | "deleted";
  /** The note's path in the repository at that time. */
  readonly file: string;
}

const changeByStatus: Record<string, NoteVersion["change"]> = { A: "added", C: "added", R: "renamed", D: "deleted" };

/** Lists a note's versions, newest first, following renames. */
export async function listVersions(store: MemoryStore, file: string, limit = 1000): Promise<NoteVersion[]> {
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
    .map((entry): NoteVersion => {
      const [rev = "", date = "", author = "", message = "", status = "", ...names] = entry.split("\0");
      const change = changeByStatus[status.trim()[0] ?? ""] ?? "edited";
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
  const copyIndex = versions.findIndex(
    ({ change, file }, index) => change === "added" && (versions[index + 1]?.file ?? file) !== file,
  );
  const ownVersions = copyIndex < 0 ? versions : versions.slice(0, copyIndex + 1);
  // What a note said before another user shared it stays private to them.
  const privateIndex = ownVersions.findIndex(
    ({ file }) => file.startsWith("users/") && !file.startsWith(store.userPath("")),
  );
  return privateIndex < 0 ? ownVersions : ownVersions.slice(0, privateIndex);
}

/** Reads a note as it was at a revision, a date or an age. */
export async function readVersionAt(
  store: MemoryStore,
  file: string,
  at: string,
): Promise<{ rev: string; bytes: Buffer }> {
  const git = new Git(store.root);
  const mayBeRevision = git.exists && /^\w[\w~^./@{}-]*$/.test(at);
  const revision = mayBeRevision ? await git.tryRun(["rev-parse", "--verify", `${at}^{commit}`]) : undefined;
  const instant = parseBound(at, "end");
  const versions = await listVersions(store, file);
  // The commit at that instant may be a merge, which `listVersions` leaves out.
  const commitAtInstant =
    instant && git.exists
      ? await git.tryRun(["rev-list", "-1", "--first-parent", `--before=${instant}`, "HEAD", "--"])
      : undefined;
  const revs = revision?.ok
    ? [revision.text]
    : [commitAtInstant?.text, instant && versions.find(({ date }) => date <= instant)?.rev];
  for (const rev of revs.flatMap((rev) => rev || [])) {
    const formerFile = versions.find((version) => version.rev === rev)?.file ?? file;
    const blob = await git.tryRun(["cat-file", "blob", `${rev}:${formerFile}`]);
    if (blob.ok) return { rev, bytes: blob.bytes };
  }
  throw new AmsError(
    "NOT_FOUND",
    `${file} has no version at ${JSON.stringify(at)}.`,
    "`ams log PATH` lists its versions.",
  );
}

/** Shows what one version of a note changed, by default the newest. */
export async function diffVersion(store: MemoryStore, input: string, rev = "") {
  const { user, allowedSecrets } = store.scope;
  const git = new Git(store.root);
  const textAt = async (commit: string, file: string) => {
    // A shared note may have begun in another user's folder.
    if (!locateFile(file, user)) return "";
    const { ok, bytes } = await git.tryRun(["cat-file", "blob", `${commit}:${file}`]);
    return ok ? screenFile(decodeText(bytes).text, allowedSecrets).text : "";
  };
  for (const { file, path } of resolveReadPaths(store, input)) {
    const versions = locateFile(file, user) ? await listVersions(store, file) : [];
    const position = versions.findIndex((version) => version.rev.startsWith(rev));
    const version = versions[position];
    if (!version || !locateFile(version.file, user)) continue;
    const earlierName = version.change === "renamed" ? versions[position + 1]?.file : undefined;
    const before = await textAt(`${version.rev}^`, earlierName ?? version.file);
    return { path, rev: version.rev, hunks: diffLines(before, await textAt(version.rev, version.file)) };
  }
  throw new AmsError("NOT_FOUND", `${JSON.stringify(input)} has no such version.`, "`ams log PATH` lists them.");
}

export interface MatchingCommit {
  readonly rev: string;
  readonly date: string;
  readonly message: string;
  readonly paths: string[];
}

const maxCommits = 100;

/** Finds the commits that added this text or these files. Every later commit has them too, until their removal. */
export async function findCommitsContaining(
  { root }: MemoryStore,
  query: { text: string; within?: readonly string[] } | { files: readonly string[] },
): Promise<MatchingCommit[]> {
  const git = new Git(root);
  if (("files" in query && query.files.length === 0) || !(await git.hasCommit())) return [];
  const filter =
    "text" in query
      ? ["--regexp-ignore-case", `-S${query.text}`, "--", ...(query.within ?? [])]
      : ["--", ...query.files];
  const log = await git.run([
    "log",
    "--all",
    "--diff-filter=d",
    "--no-renames",
    "--name-only",
    "-z",
    "--format=%x01%H%x00%aI%x00%s",
    `--max-count=${maxCommits}`,
    ...filter,
  ]);
  const commits: MatchingCommit[] = [];
  for (const entry of log.split("\x01").slice(1)) {
    const [rev = "", date = "", message = "", ...names] = entry.split("\0");
    const paths = names.map((name) => name.trim()).filter(Boolean);
    // `git log -S` also finds the commit that removed the text.
    const containsText =
      "files" in query ||
      (await git.tryRun(["grep", "-i", "-F", "--name-only", "-e", query.text, rev, "--", ...paths])).ok;
    if (containsText) commits.push({ rev, date: new Date(date).toISOString(), message, paths });
  }
  return commits;
}
