import { chunk as toBatches, uniq } from "es-toolkit";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { type Git, parseBatchBlobs } from "../platform/git.ts";
import { commitAll, commitIndex } from "../store/git/commit.ts";
import { isUnderAny, recordPathsOf, userOfPath, writeWithheld } from "../store/git/withheld.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { RemoteAudience } from "./audience.ts";
import { filterOutgoing, readOutgoing } from "./outgoing.ts";

// To withdraw a file is to take it out of the branch and leave it on disk. The commit has a trailer that tells
// the owner's other machines to keep their copies too. Everything here runs under the `git` and `files` locks.

const withdrawsKey = "AMS-Withdraws";
const rejectionSubject = "Take refused candidates off the remote";

/** `last` is the newest commit of the remote that had the files under `path`. */
export interface Withdrawal {
  readonly last: string;
  readonly path: string;
}

function privatePaths(store: MemoryStore, { withheld }: RemoteAudience): string[] {
  const history = readGlobalConfig(store.home).history?.sync === false ? [store.userPath("history/")] : [];
  return uniq([...withheld.flatMap(recordPathsOf), ...history]);
}

/** A rejected candidate leaves the remote but stays on disk, where later proposals are compared with it. */
function rejectedCandidateFiles(store: MemoryStore): string[] {
  const proposals = new Proposals(store);
  return proposals.rejectedIds().map((id) => proposals.candidateFileOf(id));
}

/** Updates the list of paths that no commit may add. Returns whether it changed. */
export function updateWithheldList(store: MemoryStore, audience: RemoteAudience): Promise<boolean> {
  const paths = privatePaths(store, audience);
  return writeWithheld(store.root, [
    ...paths,
    ...rejectedCandidateFiles(store).filter((file) => !isUnderAny(paths, file)),
  ]);
}

/**
 * Makes the branch fit to push: no withheld file is in its newest commit, or in any that the remote lacks. Returns
 * whether the remote's history already has some of this user's.
 */
export async function withdrawPrivateFiles(
  store: MemoryStore,
  git: Git,
  audience: RemoteAudience,
  tip?: string,
): Promise<boolean> {
  if (await updateWithheldList(store, audience)) await commitAll(store, git);
  const wasSent = privatePaths(store, audience).length > 0 && (await withdrawRecords(store, git, audience, tip));
  const rejected = new Set(rejectedCandidateFiles(store));
  const candidates = rejected.size > 0 ? await listTrackedUnder(git, [store.userPath("proposals/candidates/")]) : [];
  const tracked = candidates.filter((file) => rejected.has(file));
  if (tracked.length > 0) await untrack(store, git, tracked, [rejectionSubject]);
  return wasSent;
}

async function withdrawRecords(store: MemoryStore, git: Git, audience: RemoteAudience, tip?: string): Promise<boolean> {
  const { user } = store.scope;
  const commits = await readOutgoing(git);
  const written = commits.flatMap((commit) => commit.written);
  // A user who was renamed has Records under the old name too.
  const writers = uniq(written.flatMap((file) => userOfPath(file) ?? []));
  const formerUsers = writers.filter((name) => !audience.users.includes(name));
  const withheldPaths = [
    ...privatePaths(store, audience),
    ...(audience.withheld.includes(user) ? formerUsers.flatMap(recordPathsOf) : []),
  ];
  const unsent = new Set(written.filter((file) => isUnderAny(withheldPaths, file)));
  const trackedWithheld = await listTrackedUnder(git, withheldPaths);
  // A colleague must withdraw their own files, since one of their machines may not know to keep its copies.
  const writtenHere = [
    ...trackedWithheld,
    ...commits.flatMap((commit) => (commit.buildsOnRemote ? commit.written : [])),
  ];
  const owners = new Set([user, ...writtenHere.filter((file) => unsent.has(file)).map(userOfPath)]);
  const paths = withheldPaths.filter((path) => owners.has(userOfPath(path)));
  const tracked = trackedWithheld.filter((file) => isUnderAny(paths, file));

  const last = tip && paths.length > 0 && (await git.mergeBase("HEAD", tip));
  const onRemote = last ? await git.list(["ls-tree", "-r", "--name-only", "-z", last, "--", ...paths]) : [];
  const sentPaths = paths.filter((path) => onRemote.some((file) => isUnderAny([path], file)));
  const isAnnounced = sentPaths.length === 0 || commits.some(({ message }) => message.includes(withdrawsKey));
  const needsCommit = tracked.length > 0 || !isAnnounced;
  const trailers = sentPaths.map((path) => `${withdrawsKey}: ${last} ${path}`);
  if (needsCommit) await untrack(store, git, tracked, ["Keep records on their owner's machines", "", ...trailers]);
  if (needsCommit || unsent.size > 0)
    await filterOutgoing(git, (commit) => (commit.buildsOnRemote ? paths : withheldPaths));
  return needsCommit && sentPaths.length > 0;
}

const listTrackedUnder = (git: Git, paths: readonly string[]) => git.list(["ls-files", "-z", "--", ...paths]);

async function untrack(store: MemoryStore, git: Git, files: readonly string[], message: string[]): Promise<void> {
  const input = files.map((file) => `${file}\0`).join("");
  if (input) await git.run(["update-index", "--force-remove", "-z", "--stdin"], { input });
  await commitIndex(store, git, message, "--allow-empty");
}

/** Lists the withdrawals in a range of commits, oldest first. */
export async function listWithdrawals(git: Git, range: readonly string[]): Promise<Withdrawal[]> {
  const format = `--format=%(trailers:key=${withdrawsKey},valueonly)`;
  const log = await git.run(["log", "--topo-order", "--reverse", `--grep=^${withdrawsKey}: `, format, ...range, "--"]);
  return Array.from(log.matchAll(/^([\da-f]{40,}) (users\/\S+)$/gm), ([, last = "", path = ""]) => ({ last, path }));
}

export const isOwnWithdrawal = ({ scope }: MemoryStore, { path }: Withdrawal) =>
  recordPathsOf(scope.user).includes(path);

/** Brings back the user's own withdrawn files, which a pull by an earlier release or by git itself deletes. */
export async function recoverWithdrawn(store: MemoryStore, git: Git): Promise<void> {
  const withdrawals = await listWithdrawals(git, ["HEAD"]);
  const ownWithdrawals = withdrawals.filter((withdrawal) => isOwnWithdrawal(store, withdrawal));
  for (const { last, path } of ownWithdrawals.reverse()) {
    const { text } = await git.tryRun(["ls-tree", "-r", "--name-only", "-z", last, "--", path]);
    const files = text.split("\0").filter(Boolean);
    await writeMissing(store, git, new Map(files.map((file) => [file, `${last}:${file}`])));
  }
}

/**
 * Recovers the candidates that another of the user's machines rejected in these commits, so that the rejection
 * holds here.
 */
export async function recoverRejected(store: MemoryStore, git: Git, range: string): Promise<void> {
  const rejected = new Set(rejectedCandidateFiles(store));
  if (rejected.size === 0) return;
  const format = ["--format=", "--raw", "--no-abbrev", "--no-renames", "-z"];
  const fields = await git.list(["log", ...format, `--grep=^${rejectionSubject}$`, range, "--"]);
  const blobs = toBatches(fields, 2).map(([modes = "", file = ""]) => [file, modes.split(" ")[2]] as const);
  await writeMissing(store, git, new Map(blobs.filter(([file]) => rejected.has(file))));
}

async function writeMissing(store: MemoryStore, git: Git, blobOf: Map<string, string | undefined>): Promise<void> {
  const missing = [...blobOf.keys()].filter((file) => !store.has(file));
  if (missing.length === 0) return;
  const input = missing.map((file) => `${blobOf.get(file)}\n`).join("");
  const blobs = parseBatchBlobs((await git.runOrThrow(["cat-file", "--batch"], { input })).bytes);
  for (const [index, file] of missing.entries()) if (blobs[index]) await store.write(file, blobs[index]);
}
