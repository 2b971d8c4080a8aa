import { chunk as toBatches, uniq } from "es-toolkit";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { type Git, parseBatchBlobs } from "../platform/git.ts";
import { commitAll, commitIndex } from "../store/git/commit.ts";
import { isUnderAny, recordPathsOf, userOfPath, writeWithheld } from "../store/git/withheld.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { RemoteAudience } from "./audience.ts";
import { filterOutgoing, readOutgoing } from "./outgoing.ts";

// To withdraw a file is to take it out of the branch and leave it on disk. The commit says so, so that its owner's
// other machines keep their copies too. Everything here runs under both locks.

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

/** A candidate that was refused with `never` stays on disk, where its rewordings are compared with it. */
function rejectedCandidateFiles(store: MemoryStore): string[] {
  const proposals = new Proposals(store);
  return proposals.rejectedIds().map((id) => proposals.candidateFileOf(id));
}

/** Says what no commit may add from now on. Returns whether that changed. */
export function updateWithheldList(store: MemoryStore, audience: RemoteAudience): Promise<boolean> {
  const paths = privatePaths(store, audience);
  return writeWithheld(store.root, [
    ...paths,
    ...rejectedCandidateFiles(store).filter((file) => !isUnderAny(paths, file)),
  ]);
}

/**
 * Leaves the branch fit to push: withheld files are in neither its newest commit nor any that the remote lacks.
 * Returns whether the remote's history has some of this user's.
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
  const former = uniq(written.flatMap((file) => userOfPath(file) ?? [])).filter((one) => !audience.users.includes(one));
  const all = [
    ...privatePaths(store, audience),
    ...(audience.withheld.includes(user) ? former.flatMap(recordPathsOf) : []),
  ];
  const unsent = new Set(written.filter((file) => isUnderAny(all, file)));
  const present = await listTrackedUnder(git, all);
  // A colleague's files are theirs to withdraw, since a machine of theirs may not know to keep its copies.
  const writtenHere = [...present, ...commits.flatMap((commit) => (commit.buildsOnRemote ? commit.written : []))];
  const owners = new Set([user, ...writtenHere.filter((file) => unsent.has(file)).map(userOfPath)]);
  const paths = all.filter((path) => owners.has(userOfPath(path)));
  const tracked = present.filter((file) => isUnderAny(paths, file));

  const last = tip && paths.length > 0 && (await git.mergeBase("HEAD", tip));
  const onRemote = last ? await git.list(["ls-tree", "-r", "--name-only", "-z", last, "--", ...paths]) : [];
  const sent = paths.filter((path) => onRemote.some((file) => isUnderAny([path], file)));
  const isAnnounced = sent.length === 0 || commits.some(({ message }) => message.includes(withdrawsKey));
  const withdraws = tracked.length > 0 || !isAnnounced;
  const trailers = sent.map((path) => `${withdrawsKey}: ${last} ${path}`);
  if (withdraws) await untrack(store, git, tracked, ["Keep records on their owner's machines", "", ...trailers]);
  if (withdraws || unsent.size > 0) await filterOutgoing(git, (commit) => (commit.buildsOnRemote ? paths : all));
  return withdraws && sent.length > 0;
}

const listTrackedUnder = (git: Git, paths: readonly string[]) => git.list(["ls-files", "-z", "--", ...paths]);

async function untrack(store: MemoryStore, git: Git, files: readonly string[], message: string[]): Promise<void> {
  const input = files.map((file) => `${file}\0`).join("");
  if (input) await git.run(["update-index", "--force-remove", "-z", "--stdin"], { input });
  await commitIndex(store, git, message, "--allow-empty");
}

/** The oldest first. */
export async function listWithdrawals(git: Git, range: readonly string[]): Promise<Withdrawal[]> {
  const format = `--format=%(trailers:key=${withdrawsKey},valueonly)`;
  const log = await git.run(["log", "--topo-order", "--reverse", `--grep=^${withdrawsKey}: `, format, ...range, "--"]);
  return Array.from(log.matchAll(/^([\da-f]{40,}) (users\/\S+)$/gm), ([, last = "", path = ""]) => ({ last, path }));
}

export const isOwnWithdrawal = ({ scope }: MemoryStore, { path }: Withdrawal) =>
  recordPathsOf(scope.user).includes(path);

/** An earlier release, or git itself, deletes withdrawn files as it pulls. This brings back the user's own. */
export async function recoverWithdrawn(store: MemoryStore, git: Git): Promise<void> {
  for (const { last, path } of (await listWithdrawals(git, ["HEAD"]))
    .filter((one) => isOwnWithdrawal(store, one))
    .reverse()) {
    const { text } = await git.tryRun(["ls-tree", "-r", "--name-only", "-z", last, "--", path]);
    const files = text.split("\0").filter(Boolean);
    await writeMissing(store, git, new Map(files.map((file) => [file, `${last}:${file}`])));
  }
}

/** Fetches the candidates that another of the user's machines refused in these commits, so that `never` holds here. */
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
