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

const ignoreHeading = "# AMS: derived data and drafts";
const ignoreLines = [
  ignoreHeading,
  ...runtimeFolders.flatMap((folder) => [`/${folder}/`, `/${userMemoryFolder("*")}/${folder}/`]),
  "*.tmp",
  ".DS_Store",
  "# AMS: remove the next line to sync imported chats",
  `/${userMemoryFolder("*")}/history/`,
];

/** Whether AMS may run git in it. A folder that was adopted as it is may be someone's code. */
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

/** The default repository appears on first use. Any other that is missing may be on an unplugged disk. */
export async function requireRepository(store: MemoryStore, monitor: Monitor): Promise<void> {
  const { name, root } = store.scope.repository;
  if (existsSync(root)) return;
  if (name !== defaultRepositoryName) {
    const fix = `Restore the folder, or correct repositories.${name}.memoryDir in AMS's config.json.`;
    throw new AmsError("NOT_FOUND", `The folder of repository ${name} is missing: ${root}`, fix);
  }
  await createOrAdopt(store, monitor);
}

/** With each write, a repository that is AMS's own gets whatever it lacks for this user. */
export async function registerUserIfManaged(store: MemoryStore): Promise<void> {
  const { repository } = store.scope;
  const isDefault = repository.name === defaultRepositoryName && !store.has(".git") && !store.has(repoFileName);
  if (isDefault || isManaged(store.scope)) await ensureManaged(store);
}

export async function ensureManaged(store: MemoryStore): Promise<void> {
  const { user } = store.scope;
  await editRepoFile(store, (file) => ({
    ...file,
    users: Object.hasOwn(file.users, user)
      ? file.users
      : { ...file.users, [user]: { memoryDir: userMemoryFolder(user), role: "member" } },
  }));
  mkdirSync(store.absolutePath(userMemoryFolder(user)), { recursive: true });
  // In a project's own folder for memories, `git add -A` would take it for a submodule of the code.
  const parentIgnoreFile = join(store.root, "..", ".gitignore");
  if (
    dirname(store.root).endsWith(join(".ams", "repositories")) &&
    !isWithin(store.home, parentIgnoreFile) &&
    !existsSync(parentIgnoreFile)
  )
    await replaceFile(parentIgnoreFile, "*\n");
  const ignore = store.read(".gitignore") ?? Buffer.alloc(0);
  if (ignore.includes(ignoreHeading)) return;
  await store.write(
    ".gitignore",
    Buffer.concat([ignore, Buffer.from(`${ignore.length > 0 ? "\n" : ""}${ignoreLines.join("\n")}\n`)]),
  );
}

/** Lets git have this user's History, or stops it, as `history.sync` says. The caller holds the `files` lock. */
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

/** Read afresh: a sync may have changed it since the scope was resolved. */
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
