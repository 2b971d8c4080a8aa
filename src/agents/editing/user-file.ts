import { existsSync, lstatSync, readdirSync, readlinkSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { readFileIfExists } from "../../config/files/json-file.ts";
import type { FileChange } from "../../operations/schemas.ts";
import { AmsError, messageOf, systemCodeOf } from "../../platform/errors.ts";
import { replaceFile } from "../../platform/fs/durable.ts";
import { editCommand, isWithin, realPath } from "../../platform/fs/paths.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { decodeForEditing, type EditableText } from "../../text/encoding.ts";
import type { EmptyContainers } from "./format.ts";

/**
 * Records what was empty in a file before AMS wrote to it, so that uninstalling restores every byte. It holds none of
 * the file's content, which may be secret. Without a receipt, whatever uninstalling leaves empty is removed.
 */
export interface InstallReceipt {
  /** The whole text of a file that existed but had no settings. */
  readonly blank?: string;
  readonly empties?: EmptyContainers;
}

export interface InstallLocation {
  /** The project's folder. */
  readonly folder: string;
  /** AMS's home, where receipts are kept. */
  readonly home: string;
}

/** Claude Code keeps its history in the same file as its servers, which can reach tens of megabytes. */
const maxMegabytes = 128;
const maxLinkHops = 8;

const receiptKey = (path: string) => `agent-file:${path}`;

/** A file that belongs to the user, which AMS edits without changing its encoding, permissions or links. */
export class UserFile {
  /** Relative to the project, or absolute for a user-level file. */
  readonly path: string;
  /** The absolute path, after following links. */
  readonly target: string;
  readonly #location: InstallLocation;
  /** What the last `read` found. */
  #content: EditableText | undefined;

  constructor(location: InstallLocation, path: string) {
    this.#location = location;
    this.path = path;
    this.target = followLinks(resolve(location.folder, path));
  }

  /** Returns undefined if there is no such file. Throws a SyntaxError if its bytes are not text. */
  read(): string | undefined {
    const { folder } = this.#location;
    // A project's links arrive with its clone, so they cannot be trusted to lead where the user wants.
    if (!isAbsolute(this.path) && (!isWithin(folder, this.target) || isWithin(join(folder, ".git"), this.target)))
      throw new AmsError("INVALID_CONFIG", "a link that leads out of the project's files", editCommand(this.target));
    if (existsSync(this.target) && statSync(this.target).size > maxMegabytes * 2 ** 20)
      throw new AmsError("TOO_LARGE", `over the limit of ${maxMegabytes} MB`, editCommand(this.target));
    const bytes = readFileIfExists(this.target);
    if (!bytes) return undefined;
    try {
      this.#content = decodeForEditing(bytes);
    } catch (error) {
      throw new SyntaxError(messageOf(error));
    }
    if (!this.#content) throw new SyntaxError("not text in any one encoding");
    return this.#content.text;
  }

  /** Valid only after `read`. */
  get hasByteOrderMark(): boolean {
    return (this.#content?.encode("")?.length ?? 0) > 0;
  }

  /** Writes in the encoding that `read` found. */
  async write(text: string): Promise<FileChange> {
    const bytes = this.#content ? this.#content.encode(text) : Buffer.from(text);
    if (!bytes) throw new AmsError("INVALID_CONFIG", "its encoding lacks a character", "Save it as UTF-8.");
    let nearestFolder = dirname(this.target);
    while (!existsSync(nearestFolder)) nearestFolder = dirname(nearestFolder);
    const isNew = !existsSync(this.target);
    const wasFolderEmpty = isNew && readdirSync(nearestFolder).length === 0;
    await replaceFile(this.target, bytes);
    // The receipt keeps `remove` from deleting an empty folder that was the user's.
    if (wasFolderEmpty) setState(this.#location.home, receiptKey(nearestFolder), {});
    return { path: this.path, action: isNew ? "created" : "updated" };
  }

  /** Also removes the folders that were made for the file. */
  remove(): FileChange {
    rmSync(this.target);
    const { folder: projectFolder, home } = this.#location;
    const isLeftOver = (folder: string) =>
      ![projectFolder, realPath(homedir())].includes(folder) &&
      readdirSync(folder).length === 0 &&
      !getState(home, receiptKey(folder));
    for (let folder = dirname(this.target); isLeftOver(folder); folder = dirname(folder)) rmdirSync(folder);
    return { path: this.path, action: "removed" };
  }

  /** For a file that has nothing left in it: makes it as AMS found it, which was blank or missing. */
  async restoreBlank(): Promise<FileChange> {
    const blank = this.receipt?.blank;
    return blank === undefined ? this.remove() : this.write(blank);
  }

  /** Renames an invalid file, and returns its new path. */
  setAside(): string {
    const newPath = `${this.target}.invalid-${new Date().toISOString().replace(/\D/g, "")}`;
    renameSync(this.target, newPath);
    this.#content = undefined;
    return newPath;
  }

  get receipt(): InstallReceipt | undefined {
    return getState<InstallReceipt | null>(this.#location.home, receiptKey(this.target)) ?? undefined;
  }

  set receipt(receipt: InstallReceipt | undefined) {
    setState(this.#location.home, receiptKey(this.target), receipt ?? null);
  }

  /** Reports a problem with the file as `skipped`, so that it does not stop the changes to other files. */
  async tryChange(change: () => Promise<FileChange | undefined>): Promise<FileChange> {
    try {
      return (await change()) ?? { path: this.path, action: "unchanged" };
    } catch (error) {
      if (!isFileProblem(error)) throw error;
      return { path: this.path, action: "skipped", reason: messageOf(error) };
    }
  }
}

/** Whether the error is about the file or the file system, rather than a bug. */
export function isFileProblem(error: unknown): boolean {
  return error instanceof SyntaxError || error instanceof AmsError || /^E[A-Z]+$/.test(systemCodeOf(error));
}

/** Unlike `realPath`, this also follows a link to a file that does not exist yet. */
function followLinks(path: string, hops = 0): string {
  const real = realPath(path);
  const isDangling = existsSync(dirname(real)) && isLink(real);
  return isDangling && hops < maxLinkHops ? followLinks(resolve(dirname(real), readlinkSync(real)), hops + 1) : real;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}
