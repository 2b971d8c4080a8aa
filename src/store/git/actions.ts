import { AmsError } from "../../platform/errors.ts";
import { Git, parseBatchBlobs } from "../../platform/git.ts";
import { type MergeVersions, mapVersions } from "../../text/merge/three-way.ts";
import type { MemoryStore } from "../memory-store.ts";
import { mergeFile, type OptionalBytes } from "./merge-file.ts";
import { isRecordFile } from "./withheld.ts";

// An undoable action, such as a sweep, is a commit of its own that is marked with a trailer. git is thus the only
// record of what can be undone, and every machine has that record.

export interface UndoableAction {
  readonly rev: string;
  /** The command that made the commit. */
  readonly name: string;
  readonly date: string;
  readonly message: string;
  readonly undone: boolean;
}

const maxListed = 200;

const trailer = (key: string) => `%(trailers:key=AMS-${key},valueonly,separator=%x20)`;

export const actionTrailers = (name: string, user: string) => [`AMS-Action: ${name}`, `AMS-User: ${user}`];
export const undoTrailers = (rev: string, user: string) => [`AMS-Undoes: ${rev}`, `AMS-User: ${user}`];
/** Names the local commit with the action's changes to withheld Records, which only the action's own machine has. */
export const recordsTrailer = (rev: string) => `AMS-Records: ${rev}`;
/**
 * Names the original of an action that was recommitted without its Records. An undo may still refer to the
 * original.
 */
export const rewritesTrailer = (rev: string) => `AMS-Rewrites: ${rev}`;

/** Lists this user's actions, newest first. */
export async function listActions({ root, scope }: MemoryStore): Promise<UndoableAction[]> {
  const git = new Git(root);
  if (!(await git.hasCommit())) return [];
  const format = ["%H", "%aI", "%s", ...["Action", "Undoes", "User", "Rewrites"].map(trailer)].join("%x01");
  const filter = ["--fixed-strings", `--grep=AMS-User: ${scope.user}`, `--max-count=${maxListed}`, "--topo-order"];
  const entries = await git.list(["log", "-z", `--format=${format}`, ...filter, "HEAD", "--"]);
  const commits = entries.flatMap((entry) => {
    const [rev = "", date = "", message = "", name, undoes, user, originals = ""] = entry.split("\x01");
    return user === scope.user ? { rev, date, message, name, undoes, originals } : [];
  });
  const undoneRevs = new Set(commits.map(({ undoes }) => undoes));
  return commits.flatMap(({ rev, date, message, name, originals }) => {
    const isUndone = [rev, ...(originals.match(/\w+/g) ?? [])].some((commit) => undoneRevs.has(commit));
    return name ? { rev, name, date: new Date(date).toISOString(), message, undone: isUndone } : [];
  });
}

export interface RevertedFile {
  readonly path: string;
  /** Undefined to remove the file. */
  readonly content: OptionalBytes;
}

/** Works out the file contents that take an action back. A later change to a file is kept, unless the two overlap. */
export async function planRevert(store: MemoryStore, action: UndoableAction): Promise<RevertedFile[]> {
  const git = new Git(store.root);
  const { rev } = action;
  const trailers = await git.run(["log", "-1", `--format=${trailer("Records")} ${trailer("Rewrites")}`, rev, "--"]);
  const [recordsRev] = trailers.match(/[\da-f]{40,}/) ?? [];
  if (!recordsRev) return revertFiles(store, action, await listChangedFiles(git, rev));
  const notePaths = (await listChangedFiles(git, rev)).filter((path) => !isRecordFile(path));
  const hasRecordsCommit = (await git.tryRun(["cat-file", "-e", `${recordsRev}^{commit}`])).ok;
  if (!hasRecordsCommit && notePaths.length === 0) {
    const message = `"${action.message}" changed only Records, which stay on the machine where it was run.`;
    throw new AmsError("NOT_FOUND", message, "Run `ams undo` on that machine.");
  }
  const recordPaths = hasRecordsCommit ? (await listChangedFiles(git, recordsRev)).filter(isRecordFile) : [];
  return [
    ...(await revertFiles(store, action, notePaths)),
    ...(await revertFiles(store, { ...action, rev: recordsRev }, recordPaths)),
  ];
}

const listChangedFiles = (git: Git, rev: string) =>
  git.list(["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", rev]);

async function revertFiles(
  store: MemoryStore,
  { rev, message }: UndoableAction,
  paths: readonly string[],
): Promise<RevertedFile[]> {
  if (paths.length === 0) return [];
  const git = new Git(store.root);
  const befores = await readBlobsAt(git, `${rev}^`, paths);
  const afters = await readBlobsAt(git, rev, paths);
  return paths.map((path, index) => {
    const versions = withDiskLineEndings({ base: afters[index], mine: store.read(path), theirs: befores[index] });
    const { base, mine, theirs } = mapVersions(versions, (bytes) => bytes?.toString("latin1"));
    if (mine === base || mine === theirs) return { path, content: versions.theirs };
    const merged = mergeFile(path, versions);
    if (merged !== "conflict") return { path, content: merged.content };
    const fix = `Undo the later change first, or run \`ams restore ${path} --at ${rev.slice(0, 8)}^\`.`;
    throw new AmsError("SYNC_CONFLICT", `"${message}" cannot be undone: ${path} has changed there since.`, fix);
  });
}

/** With core.autocrlf, git holds a file without the carriage returns that it has on disk. */
function withDiskLineEndings(versions: MergeVersions<OptionalBytes>): MergeVersions<OptionalBytes> {
  const { base, mine, theirs } = versions;
  if (!base || !mine?.includes("\r\n") || base.includes("\r") || theirs?.includes("\r")) return versions;
  const toCrlf = (bytes: Buffer) => Buffer.from(bytes.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
  return { base: toCrlf(base), mine, theirs: theirs && toCrlf(theirs) };
}

async function readBlobsAt(git: Git, rev: string, paths: readonly string[]): Promise<OptionalBytes[]> {
  const input = paths.map((path) => `${rev}:${path}\n`).join("");
  return parseBatchBlobs((await git.runOrThrow(["cat-file", "--batch"], { input })).bytes);
}
