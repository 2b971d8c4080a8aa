import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import * as tar from "tar";
import { globalConfigFile } from "../config/files/global-config.ts";
import { currentFormat } from "../config/files/repo-file.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import { isWithin, resolveOutputFile } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import { connect } from "../platform/sqlite/connection.ts";
import { stateFilePath } from "../platform/sqlite/state.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { isManaged } from "../store/repository.ts";
import { beforeRewriteRef } from "../sync/forced-push.ts";
import { Remote } from "../sync/remote.ts";
import { openStore } from "../transactions/write-context.ts";
import type { BackupManifest } from "./schemas.ts";

/** A back-up is a gzipped tar with these members. */
export const archiveMembers = {
  manifest: "ams-backup.json",
  files: "files",
  history: "history.bundle",
  state: "state.sqlite",
  config: "config.json",
};

/** Writes a back-up to `file`, which may be a folder, or by default under AMS_HOME. */
export async function backUpRepository(context: Context, file: string | undefined) {
  const store = await openStore(context, context.scope);
  const defaultPath = defaultBackupPath(store);
  const path = file === undefined ? defaultPath : resolveOutputFile(file, basename(defaultPath));
  if (existsSync(path))
    throw new AmsError("INVALID_INPUT", `${path} is already there.`, "Name a new file, or a folder.");
  return store.withLock("files", () => createBackup(store, path));
}

/** Lists every regular file except git's own and the index. Unlike a clone, that includes History. */
export function listBackupFiles(root: string, except?: string, folder = ""): string[] {
  const entries = existsSync(root) ? readdirSync(join(root, folder), { withFileTypes: true }) : [];
  return entries.flatMap((entry) => {
    const path = folder + entry.name;
    if (/^(\.git|node_modules)$|\.ams\.tmp$/i.test(entry.name) || join(root, path) === except) return [];
    if (entry.isDirectory()) return listBackupFiles(root, except, `${path}/`);
    return entry.isFile() ? path : [];
  });
}

export async function withScratchFolder<T>(home: string, work: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(join(home, "backups"), { recursive: true });
  const folder = mkdtempSync(join(home, "backups", ".scratch-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function defaultBackupPath({ home, scope }: MemoryStore, suffix = ""): string {
  const timestamp = new Date().toISOString().replace(/[:.]/g, "");
  return join(home, "backups", `${scope.repository.name}-${timestamp}${suffix}.tar.gz`);
}

/** The caller holds the `files` lock, so the archive shows one moment. */
export function createBackup(
  store: MemoryStore,
  path: string,
): Promise<{ path: string; files: number; bytes: number }> {
  const { root, home, scope } = store;
  if (isWithin(root, path))
    throw new AmsError("INVALID_INPUT", `${path} is inside the repository.`, "Keep the back-up elsewhere.");
  return withScratchFolder(home, async (scratch) => {
    const git = new Git(root);
    const hasHistory = git.exists && isManaged(scope);
    // A bundle has the commits alone: no hooks, and no remote with a password in it.
    // AMS's own refs have the history of withheld Records, and say what the remote once had.
    const refs = ["HEAD", `--exclude=${beforeRewriteRef}`, "--glob=refs/ams"];
    if (hasHistory && (await git.hasCommit()))
      await git.run(["bundle", "create", join(scratch, archiveMembers.history), ...refs]);
    const remote = hasHistory ? (await Remote.of(git))?.url : undefined;
    const manifest: BackupManifest = {
      format: currentFormat,
      repository: scope.repository.name,
      created: new Date().toISOString(),
      remote,
    };
    writeFileSync(join(scratch, archiveMembers.manifest), formatJsonFile(manifest));
    if (existsSync(globalConfigFile(home))) copyFileSync(globalConfigFile(home), join(scratch, archiveMembers.config));
    copyState(home, join(scratch, archiveMembers.state));

    const files = listBackupFiles(root, scope.repository.indexDir);
    const names = [...readdirSync(scratch), ...files.map((file) => `${archiveMembers.files}/${file}`)];
    symlinkSync(root, join(scratch, archiveMembers.files), "junction");
    await replaceFile(path, tar.create({ cwd: scratch, gzip: true, portable: true, strict: true }, names), {
      mode: 0o600,
    });
    return { path, files: files.length, bytes: statSync(path).size };
  });
}

function copyState(home: string, destination: string): void {
  if (!existsSync(stateFilePath(home))) return;
  const db = connect(stateFilePath(home));
  try {
    db.prepare("VACUUM INTO ?").run(destination);
  } finally {
    db.close();
  }
}
