import { existsSync, mkdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as tar from "tar";
import { readJsonFile } from "../config/files/json-file.ts";
import { currentFormat, newerFormatError, readRepoPolicy } from "../config/files/repo-file.ts";
import { refreshAllTiers } from "../indexing/refresh.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { absolutePath } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import { checkRemote } from "../platform/git-url.ts";
import { stateFilePath } from "../platform/sqlite/state.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { keepStricterRecordsSettings } from "../sync/audience.ts";
import { forgetSeen } from "../sync/forced-push.ts";
import { Remote } from "../sync/remote.ts";
import { adoptClone } from "../sync/sync.ts";
import { requirePerson } from "../transactions/actor.ts";
import { actorOf, queueCommit } from "../transactions/write-context.ts";
import { archiveMembers, createBackup, defaultBackupPath, listBackupFiles, withScratchFolder } from "./backup.ts";
import { BackupManifest, type RestoreInput, type RestoreResult } from "./schemas.ts";

/** Says what restoring an archive would change, and with `yes` restores it. */
export async function restoreRepository(
  context: Context,
  { file, yes = false, exact = false }: RestoreInput,
): Promise<RestoreResult> {
  const { scope, settings } = context;
  // A missing folder or a broken repo.json must not stop a restore, since that is what a back-up is for.
  const store = new MemoryStore(
    scope.policy.refusal?.code === "READ_ONLY" ? scope : { ...scope, policy: {} },
    settings.home,
  );
  const actor = actorOf(context, scope);
  if (yes) {
    store.requireWritable();
    requirePerson({ store, actor }, "ams backup restore");
  }
  const restore = () => restoreArchive(store, absolutePath(file), { apply: yes, exact });
  const result = await store.withGitAndFilesLocks(restore);
  if (yes) await refreshAllTiers(context);
  queueCommit(context, store, `Restore the back-up of ${result.backup.created} (${describeActor(actor)})`);
  return result;
}

function restoreArchive(
  store: MemoryStore,
  archive: string,
  { apply, exact }: { apply: boolean; exact: boolean },
): Promise<RestoreResult> {
  return withScratchFolder(store.home, async (scratch) => {
    const backup = await unpack(archive, scratch);
    const sourceOf = (file: string) => join(scratch, archiveMembers.files, file);
    const archivedFiles = new Set(listBackupFiles(join(scratch, archiveMembers.files)));
    const currentFiles = listBackupFiles(store.root, store.scope.repository.indexDir);
    const added = [...archivedFiles].filter((file) => !store.has(file));
    const replaced = [...archivedFiles].filter(
      (file) => store.read(file)?.equals(readFileSync(sourceOf(file))) === false,
    );
    const newer = currentFiles.filter((file) => !archivedFiles.has(file));
    const removed = exact ? newer : [];
    const plan = {
      backup,
      added,
      replaced,
      removed,
      kept: newer.length - removed.length,
      unchanged: archivedFiles.size - added.length - replaced.length,
    };
    if (!apply) return { applied: false, ...plan };

    const saved =
      replaced.length + removed.length > 0
        ? (await createBackup(store, defaultBackupPath(store, "-before-restore"))).path
        : undefined;
    const policy = readRepoPolicy(store.root);
    mkdirSync(store.root, { recursive: true });
    for (const file of [...added, ...replaced]) {
      await store.write(file, readFileSync(sourceOf(file)));
      // A note with no date of its own is dated by its file.
      utimesSync(store.absolutePath(file), new Date(), statSync(sourceOf(file)).mtime);
    }
    for (const file of removed) store.remove(file);
    await keepStricterRecordsSettings(store, policy);
    await restoreHistory(store, join(scratch, archiveMembers.history), backup.remote);
    const state = join(scratch, archiveMembers.state);
    if (existsSync(state) && !existsSync(stateFilePath(store.home)))
      await replaceFile(stateFilePath(store.home), readFileSync(state));
    return { applied: true, ...plan, ...(saved && { saved }) };
  });
}

async function unpack(archive: string, folder: string): Promise<BackupManifest> {
  if (!existsSync(archive))
    throw new AmsError("NOT_FOUND", `There is no file ${archive}.`, "Name a file that `ams backup` made.");
  const notABackup = (why: string) =>
    new AmsError(
      "INVALID_INPUT",
      `${archive} is not a whole AMS back-up: ${why}.`,
      "Name a file that `ams backup` made.",
    );
  const isFile = (_: string, entry: object) => "type" in entry && (entry.type === "File" || entry.type === "Link");
  try {
    tar.extract({ file: archive, cwd: folder, filter: isFile, strict: true, preserveOwner: false, sync: true });
  } catch (error) {
    throw notABackup(messageOf(error));
  }
  const manifest = readJsonFile(join(folder, archiveMembers.manifest), BackupManifest);
  if (!manifest) throw notABackup(`it has no ${archiveMembers.manifest}`);
  if (manifest.format > currentFormat) throw newerFormatError(manifest.format);
  return manifest;
}

/**
 * Restores git history only if there is none yet. Otherwise the restored files become one more commit, and nothing
 * is rewound.
 */
async function restoreHistory(store: MemoryStore, bundle: string, remote: string | undefined): Promise<void> {
  const git = new Git(store.root);
  if (!existsSync(bundle) || (await git.hasCommit())) return;
  await git.init();
  await git.run(["fetch", "--", bundle, "HEAD"]);
  await git.run(["reset", "FETCH_HEAD", "--"]);
  const origin = (await Remote.of(git)) ?? (remote ? await Remote.set(git, checkRemote(remote)) : undefined);
  await git.run(["fetch", "--", bundle, "refs/ams/*:refs/ams/*"]);
  if (origin?.url !== remote) await forgetSeen(git);
  if (origin) await adoptClone(store);
}
