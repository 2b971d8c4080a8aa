import { existsSync, lstatSync, readdirSync, readlinkSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { readFileIfExists } from "../../config/files/json-file.ts";
import { AmsError, messageOf, systemCodeOf } from "../../platform/errors.ts";
import { replaceFile } from "../../platform/fs/durable.ts";
import { editCommand, isWithin, realPath } from "../../platform/fs/paths.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { decodeForEditing, type EditableText } from "../../text/encoding.ts";
import type { Empties } from "./format.ts";

export interface FileChange {
  /** Relative to the project, but for a per-user file. */
  path: string;
  action: "created" | "updated" | "removed" | "unchanged" | "skipped";
  reason?: string;
  /** Where the invalid file that was here is now. */
  set_aside?: string;
}

/**
 * What a removal could not tell from leftovers of its own. It holds nothing that the file says, since that may be secret.
 * On a machine without it, whatever a removal leaves empty goes.
 */
export interface InstallReceipt {
  /** The whole text of a file that was there but said nothing. */
  readonly blank?: string;
  readonly empties?: Empties;
}

export interface InstallLocation {
  /** The project's. */
  readonly folder: string;
  /** AMS's own, where receipts are kept. */
  readonly home: string;
}

/** Claude Code keeps its history in the file with its servers, which can reach tens of megabytes. */
const maxMegabytes = 128;

const receiptKey = (path: string) => `agent-file:${path}`;

/** Unlike `realPath`, it also follows a link to a file that is not there yet. */
function targetOf(path: string, hops = 0): string {
  const real = realPath(path);
  const isDangling = existsSync(dirname(real)) && isLink(real);
  return isDangling && hops < 8 ? targetOf(resolve(dirname(real), readlinkSync(real)), hops + 1) : real;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

/** A file that belongs to the user, and in which AMS is a guest. */
export class UserFile {
  readonly path: string;
  readonly target: string;
  readonly #place: InstallLocation;
  #opened: EditableText | undefined;

  constructor(place: InstallLocation, path: string) {
    this.#place = place;
    this.path = path;
    this.target = targetOf(resolve(place.folder, path));
  }

  get exists(): boolean {
    return existsSync(this.target);
  }

  /** Undefined if there is no such file. Bytes that are no text are a SyntaxError. */
  read(): string | undefined {
    const { folder } = this.#place;
    // A project's links arrive with its clone, so they are not the user's word.
    if (!isAbsolute(this.path) && (!isWithin(folder, this.target) || isWithin(join(folder, ".git"), this.target)))
      throw new AmsError("INVALID_CONFIG", "a link that leads out of the project's files", editCommand(this.target));
    if (this.exists && statSync(this.target).size > maxMegabytes * 2 ** 20)
      throw new AmsError("TOO_LARGE", `over the limit of ${maxMegabytes} MB`, editCommand(this.target));
    const bytes = readFileIfExists(this.target);
    if (!bytes) return undefined;
    try {
      this.#opened = decodeForEditing(bytes);
    } catch (error) {
      throw new SyntaxError(messageOf(error));
    }
    if (!this.#opened) throw new SyntaxError("not text in any one encoding");
    return this.#opened.text;
  }

  /** Of the text that `read` found. */
  get hasByteOrderMark(): boolean {
    return (this.#opened?.encode("")?.length ?? 0) > 0;
  }

  /** In the encoding that `read` found. */
  async write(text: string): Promise<FileChange> {
    const bytes = this.#opened ? this.#opened.encode(text) : Buffer.from(text);
    if (!bytes) throw new AmsError("INVALID_CONFIG", "its encoding lacks a character", "Save it as UTF-8.");
    let folder = dirname(this.target);
    while (!existsSync(folder)) folder = dirname(folder);
    const isNew = !this.exists;
    const wasEmpty = isNew && readdirSync(folder).length === 0;
    await replaceFile(this.target, bytes);
    if (wasEmpty) setState(this.#place.home, receiptKey(folder), {});
    return { path: this.path, action: isNew ? "created" : "updated" };
  }

  /** With the folders that were made for it. */
  remove(): FileChange {
    rmSync(this.target);
    const { folder: project, home } = this.#place;
    const isOurs = (folder: string) =>
      ![project, realPath(homedir())].includes(folder) &&
      readdirSync(folder).length === 0 &&
      !getState(home, receiptKey(folder));
    for (let folder = dirname(this.target); isOurs(folder); folder = dirname(folder)) rmdirSync(folder);
    return { path: this.path, action: "removed" };
  }

  setAside(): string {
    const aside = `${this.target}.invalid-${new Date().toISOString().replace(/\D/g, "")}`;
    renameSync(this.target, aside);
    this.#opened = undefined;
    return aside;
  }

  get receipt(): InstallReceipt | undefined {
    return getState<InstallReceipt | null>(this.#place.home, receiptKey(this.target)) ?? undefined;
  }

  set receipt(receipt: InstallReceipt | undefined) {
    setState(this.#place.home, receiptKey(this.target), receipt ?? null);
  }

  /** Leaves `rest`, which is what the file says without AMS. If that is nothing, the file is as AMS found it: blank, or not there. */
  async leave(rest: string, saysNothing: boolean): Promise<FileChange> {
    const text = saysNothing ? this.receipt?.blank : rest;
    return text === undefined ? this.remove() : this.write(text);
  }

  /** One file that cannot be changed does not stop the others. */
  async attempt(change: () => Promise<FileChange | undefined>): Promise<FileChange> {
    try {
      return (await change()) ?? { path: this.path, action: "unchanged" };
    } catch (error) {
      if (!isFileProblem(error)) throw error;
      return { path: this.path, action: "skipped", reason: messageOf(error) };
    }
  }
}

export function isFileProblem(error: unknown): boolean {
  return error instanceof SyntaxError || error instanceof AmsError || /^E[A-Z]+$/.test(systemCodeOf(error));
}
