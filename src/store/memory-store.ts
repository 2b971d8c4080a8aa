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

/** Every change to a repository's files goes through this class. Paths are relative to the repository, with `/`. */
export class MemoryStore {
  /** The paths that were written or removed, for the index and for git. */
  readonly changed = new Set<string>();
  readonly root: string;
  /** The folders that `writeInBulk` has already created and checked for symbolic links. */
  readonly #bulkFolders = new Set<string>();

  constructor(
    readonly scope: Scope,
    readonly home: string,
  ) {
    this.root = scope.repository.root;
  }

  /** Turns a path in the user's memory folder into a path in the repository. */
  userPath(path: string): string {
    return `${userMemoryFolder(this.scope.user)}/${path}`;
  }

  /** Refuses symbolic links, since one in a synced repository could lead anywhere on this machine. */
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

  /** For an importer, which holds the `import` lock. A new file is not flushed: the importer flushes many together. */
  async writeInBulk(path: string, content: string): Promise<void> {
    this.requireWritable();
    const folder = posix.dirname(path);
    const absolute = join(this.root, path);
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

  /**
   * Removes what killed writes left behind. The caller holds the `files` lock, so only an importer could still be
   * writing one.
   */
  async removeTempFiles(tempFiles: readonly string[]): Promise<void> {
    if (tempFiles.length === 0) return;
    const clear = async () => {
      for (const tempFile of tempFiles) rmSync(join(this.root, tempFile), { force: true });
    };
    // This takes the locks out of order, which cannot deadlock because it does not wait.
    await this.withLock("import", clear, { timeoutMs: 0 }).catch((error) => {
      if (systemCodeOf(error) !== "BUSY") throw error;
    });
  }

  requireWritable(): void {
    if (this.scope.policy.refusal) throw this.scope.policy.refusal;
  }

  /** Removes `<private>` text from every string in a caller's input. Throws if a string holds a secret. */
  sanitize<T>(input: T, field = ""): T {
    return screenInput(input, this.scope.allowedSecrets, field);
  }

  /**
   * Checks a user's own text that is moved or restored as it is. Private text is refused too, since removing it would
   * lose it.
   */
  rejectSecrets(text: string, field: string): void {
    rejectFoundSecrets(field, screenFile(toPlainText(text), this.scope.allowedSecrets).found);
  }

  /**
   * `import` is held to change History, `git` to run git, and `files` to change any other file. Take them in that
   * order.
   */
  withLock<T>(lock: "import" | "git" | "files", work: () => Promise<T>, options: LockOptions = {}): Promise<T> {
    const name = `${fingerprint(realPath(this.root)).slice(0, 16)}-${lock}.lock`;
    const workThenRestrict = () => work().finally(() => restrictRecordsToOwner(this.scope));
    return withLock(join(this.home, "state", "locks", name), { timeoutMs: 120_000, ...options }, workThenRestrict);
  }

  /** Takes the `git` and `files` locks, as any commit or merge must. */
  withGitAndFilesLocks<T>(work: () => Promise<T>, options: LockOptions = {}): Promise<T> {
    return this.withLock("git", () => this.withLock("files", work, options), options);
  }
}

/** Names one user's memory in the machine's state database. */
export const memoryKeyOf = ({ root, scope }: MemoryStore) => `${scope.user} in ${realPath(root)}`;

// History and Records hold a person's own words, and a repository may lie outside $AMS_HOME, so these folders get
// owner-only modes of their own.

const privateFolders = ["history", "sessions", "proposals", "handoffs", "feedback", "usage"];
const inPrivateFolder = new RegExp(`^${userMemoryFolder("[^/]+")}/(?:${privateFolders.join("|")})/`);
const setGroupId = 0o2000;

const isOwnerOnly = (path: string) => inPrivateFolder.test(path);

/** Restricts what an earlier release, git or a restored back-up left readable by others. Notes keep their modes. */
function restrictRecordsToOwner({ repository: { root }, user, policy }: Scope): void {
  for (const folder of privateFolders.map((name) => join(root, userMemoryFolder(user), name)))
    if (tryLstat(folder)?.isDirectory()) restrictTreeToOwner(folder);
  // git has copies of the Records. A repository that was adopted, or that git shares with a group, is left alone.
  const git = policy.file && tryLstat(join(root, ".git"));
  if (git?.isDirectory() && !(git.mode & setGroupId)) restrictToOwner(join(root, ".git"));
}

function tryLstat(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined; // A file is where a folder should be, which the next write reports.
  }
}
