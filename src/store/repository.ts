import { existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { currentFormat, type RepoFile, readRepoPolicy, repoFileName } from "../config/files/repo-file.ts";
import { defaultRepositoryName } from "../config/repositories.ts";
import type { Scope } from "../config/scope.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { isWithin, listFolder } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import type { Monitor } from "../platform/progress.ts";
import { splitKeepingLineEnds } from "../text/markdown/edit.ts";
import { runtimeFolders, sharedFolder, userMemoryFolder } from "./layout.ts";
import type { MemoryStore } from "./memory-store.ts";
import { editNote } from "./notes/edit.ts";

// Creating a repository, and keeping its repo.json and .gitignore up to date.

const ignoreHeading = "# AMS: derived data and drafts";
const ignoreLines = [
  ignoreHeading,
  ...runtimeFolders.flatMap((folder) => [`/${folder}/`, `/${userMemoryFolder("*")}/${folder}/`]),
  "*.tmp",
  ".DS_Store",
  "# AMS: remove the next line to sync imported chats",
  `/${userMemoryFolder("*")}/history/`,
];

/**
 * Whether the repository has a repo.json, which lets AMS run git in it. A folder that was merely adopted may be
 * someone's code.
 */
export function isManaged({ repository }: Scope): boolean {
  return readRepoPolicy(repository.root).file !== undefined;
}

/** Lays out a repository in a new or empty folder. A folder with anything in it is adopted untouched. */
export async function createOrAdopt(store: MemoryStore, monitor: Monitor): Promise<"created" | "adopted"> {
  const { root } = store;
  if (statSync(root, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new AmsError("INVALID_INPUT", `${root} is a file, not a folder.`, "Name the folder that holds your notes.");
  }
  return store.withLock("files", async () => {
    const git = new Git(root);
    if (listFolder(root).some((name) => name !== ".git")) return "adopted";
    if (await git.hasCommit()) return "adopted";
    await ensureManaged(store);
    mkdirSync(join(root, sharedFolder), { recursive: true });
    await git.init().catch((error) => monitor.say?.(`${root} is not under version control: ${messageOf(error)}`));
    return "created";
  });
}

/**
 * Creates the default repository on first use. Any other that is missing is an error, since it may be on an
 * unplugged disk.
 */
export async function requireRepository(store: MemoryStore, monitor: Monitor): Promise<void> {
  const { name, root } = store.scope.repository;
  if (existsSync(root)) return;
  if (name !== defaultRepositoryName) {
    const fix = `Restore the folder, or correct repositories.${name}.memoryDir in AMS's config.json.`;
    throw new AmsError("NOT_FOUND", `The folder of repository ${name} is missing: ${root}`, fix);
  }
  await createOrAdopt(store, monitor);
}

/** Called with each write. Adds this user to a managed repository, and makes a plain default repository managed. */
export async function registerUserIfManaged(store: MemoryStore): Promise<void> {
  const { repository } = store.scope;
  const isDefault = repository.name === defaultRepositoryName && !store.has(".git") && !store.has(repoFileName);
  if (isDefault || isManaged(store.scope)) await ensureManaged(store);
}

/** Writes whatever is missing of repo.json, the user's entry in it, the user's folder and .gitignore. */
export async function ensureManaged(store: MemoryStore): Promise<void> {
  const { user } = store.scope;
  await editRepoFile(store, (file) => ({
    ...file,
    users: Object.hasOwn(file.users, user)
      ? file.users
      : { ...file.users, [user]: { memoryDir: userMemoryFolder(user), role: "member" } },
  }));
  mkdirSync(store.absolutePath(userMemoryFolder(user)), { recursive: true });
  // In a project's `.ams/repositories`, `git add -A` would take the repository for a submodule of the code.
  const parentIgnoreFile = join(store.root, "..", ".gitignore");
  const isInProject =
    dirname(store.root).endsWith(join(".ams", "repositories")) && !isWithin(store.home, parentIgnoreFile);
  if (isInProject && !existsSync(parentIgnoreFile)) await replaceFile(parentIgnoreFile, "*\n");
  const ignore = store.read(".gitignore") ?? Buffer.alloc(0);
  if (ignore.includes(ignoreHeading)) return;
  const addition = `${ignore.length > 0 ? "\n" : ""}${ignoreLines.join("\n")}\n`;
  await store.write(".gitignore", Buffer.concat([ignore, Buffer.from(addition)]));
}

/** Makes git track or ignore this user's History, as `history.sync` says. The caller holds the `files` lock. */
export async function applyHistorySyncSetting(store: MemoryStore): Promise<void> {
  const syncsHistory = readGlobalConfig(store.home).history?.sync;
  if (syncsHistory === undefined || !isManaged(store.scope)) return;
  const exception = `!/${userMemoryFolder(store.scope.user)}/history/`;
  await editNote(store, ".gitignore", (text) => {
    const lines = splitKeepingLineEnds(text);
    const others = lines.filter((line) => line.trim() !== exception);
    if (!syncsHistory) return others.join("");
    return others.length < lines.length ? text : `${text.replace(/(?<=[^\n])$/, "\n")}${exception}\n`;
  });
}

/** Reads repo.json afresh, since a sync may have changed it after the scope was resolved. */
export async function editRepoFile(store: MemoryStore, edit: (file: RepoFile) => RepoFile): Promise<RepoFile> {
  const { file, refusal } = readRepoPolicy(store.root);
  if (refusal) throw refusal;
  if (!file && store.has(repoFileName)) {
    throw new AmsError(
      "INVALID_CONFIG",
      `${join(store.root, repoFileName)} is another program's file.`,
      "Use another folder.",
    );
  }
  const shared = { enabled: true, memoryDir: sharedFolder, writePolicy: "review" as const };
  const edited = edit({
    format: currentFormat,
    ...(file ?? { name: store.scope.repository.name, users: {}, shared }),
  });
  if (!file?.format || !isDeepStrictEqual(file, edited)) await store.writeJson(repoFileName, edited);
  return edited;
}
