import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import type { Scope } from "../config/scope.ts";
import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { createFileUnflushed, formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import { listFolder, realPath } from "../platform/fs/paths.ts";
import { ownerOnly, restrictToOwner, restrictTreeToOwner } from "../platform/fs/permissions.ts";
import { fingerprint } from "../platform/hash.ts";
import { type LockOptions, withLock } from "../platform/sqlite/lock.ts";
import { toPlainText } from "../text/plain-text.ts";
import { rejectFoundSecrets, screenFile, screenInput } from "../text/secrets/screen.ts";
import { requireSafeToChange } from "./git/unfinished-commands.ts";
import { userMemoryFolder } from "./layout.ts";

/** The one way to a repository's files for whatever changes them. Paths are in the repository, with `/`. */
export class MemoryStore {
  /** What was written or removed, for the index and for git. */
  readonly changed = new Set<string>();
  readonly root: string;
  /** Those that are made, and known to lead through no link. */
  readonly #bulkFolders = new Set<string>();

  constructor(
    readonly scope: Scope,
    readonly home: string,
  ) {
    this.root = scope.repository.root;
  }

  /** A path in the user's memory folder. */
  userPath(path: string): string {
    return `${userMemoryFolder(this.scope.user)}/${path}`;
  }

  /** A link in a synced repository could lead anywhere on this machine, so none is followed. */
  absolutePath(path: string): string {
    let absolute = this.root;
    for (const segment of path.split("/")) {
      absolute = join(absolute, segment);
      if (segment === ".." || lstatSync(absolute, { throwIfNoEntry: false })?.isSymbolicLink()) {
        const fix = "Name a real file inside the memory folder.";
        throw new AmsError("PATH_OUTSIDE_MEMORY", `${path} leads through a symbolic link or out of the memory.`, fix);
      }
    }
    return absolute;
  }

  has(path: string): boolean {
    return existsSync(this.absolutePath(path));
  }

  read(path: string): Buffer | undefined {
    const absolute = this.absolutePath(path);
    return existsSync(absolute) ? readFileSync(absolute) : undefined;
  }

  list(folder: string): string[] {
    return listFolder(this.absolutePath(folder));
  }

  /** The caller holds the `files` lock. */
  async write(path: string, content: string | Uint8Array): Promise<void> {
    this.requireWritable();
    requireSafeToChange(this.root, path, "write");
    this.changed.add(path);
    await replaceFile(this.absolutePath(path), content, {
      isOnlyWriter: true,
      mode: isOwnerOnly(path) ? ownerOnly.file : undefined,
    });
  }

  /** For an importer, which holds the `import` lock. A new file is left for it to flush, with many others. */
  async writeInBulk(path: string, content: string): Promise<void> {
    this.requireWritable();
    const [folder, absolute] = [posix.dirname(path), join(this.root, path)];
    const modes = isOwnerOnly(path) ? ownerOnly : undefined;
    if (!this.#bulkFolders.has(folder)) mkdirSync(this.absolutePath(folder), { recursive: true, mode: modes?.folder });
    this.#bulkFolders.add(folder);
    if (lstatSync(absolute, { throwIfNoEntry: false })) return this.write(path, content);
    this.changed.add(path);
    createFileUnflushed(absolute, content, modes?.file);
  }

  writeJson(path: string, data: unknown): Promise<void> {
    return this.write(path, formatJsonFile(data));
  }

  remove(path: string): void {
    this.requireWritable();
    requireSafeToChange(this.root, path, "remove");
    this.changed.add(path);
    rmSync(this.absolutePath(path), { force: true });
  }

  /** Removes what killed writes left. The caller holds the `files` lock, so only an importer could still be at one. */
  async removeTempFiles(tempFiles: readonly string[]): Promise<void> {
    if (tempFiles.length === 0) return;
    const clear = async () => {
      for (const tempFile of tempFiles) rmSync(join(this.root, tempFile), { force: true });
    };
    // Out of order, which is safe because it does not wait.
    await this.withLock("import", clear, { timeoutMs: 0 }).catch((error) => {
      if (systemCodeOf(error) !== "BUSY") throw error;
    });
  }

  requireWritable(): void {
    if (this.scope.policy.refusal) throw this.scope.policy.refusal;
  }

  /** Every string in a caller's input as it may be stored, without `<private>` text. Throws if one holds a secret. */
  sanitize<T>(input: T, field = ""): T {
    return screenInput(input, this.scope.allowedSecrets, field);
  }

  /** For a user's own text that is moved or restored as it is. Private text is refused too, since removing it would lose it. */
  rejectSecrets(text: string, field: string): void {
    rejectFoundSecrets(field, screenFile(toPlainText(text), this.scope.allowedSecrets).found);
  }

  /** `import` is held to change History, `git` to run git, and `files` to change any other file. Take them in that order. */
  withLock<T>(lock: "import" | "git" | "files", work: () => Promise<T>, options: LockOptions = {}): Promise<T> {
    const name = `${fingerprint(realPath(this.root)).slice(0, 16)}-${lock}.lock`;
    const restricting = () => work().finally(() => restrictRecordsToOwner(this.scope));
    return withLock(join(this.home, "state", "locks", name), { timeoutMs: 120_000, ...options }, restricting);
  }
}

export const memoryKeyOf = ({ root, scope }: MemoryStore) => `${scope.user} in ${realPath(root)}`;

// History and Records hold a person's own words. A repository may lie outside $AMS_HOME, so they are closed by themselves.

const privateFolders = ["history", "sessions", "proposals", "handoffs", "feedback", "usage"];
const inPrivateFolder = new RegExp(`^${userMemoryFolder("[^/]+")}/(?:${privateFolders.join("|")})/`);
const setGroupId = 0o2000;

export const isOwnerOnly = (path: string) => inPrivateFolder.test(path);

/** Closes what an earlier release, git or a restored back-up left open. Notes keep their modes. */
export function restrictRecordsToOwner({ repository: { root }, user, policy }: Scope): void {
  for (const folder of privateFolders.map((name) => join(root, userMemoryFolder(user), name)))
    if (tryLstat(folder)?.isDirectory()) restrictTreeToOwner(folder);
  // git has copies. A repository that was adopted, or that git shares with a group, is not AMS's to close.
  const git = policy.file && tryLstat(join(root, ".git"));
  if (git?.isDirectory() && !(git.mode & setGroupId)) restrictToOwner(join(root, ".git"));
}

function tryLstat(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined; // a file stands where a folder should, which a write reports
  }
}
