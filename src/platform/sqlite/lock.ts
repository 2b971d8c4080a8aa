import { existsSync, mkdirSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AmsError } from "../errors.ts";
import { ownerOnly } from "../fs/permissions.ts";
import { connect, type Database, isBusyError, isCorruptionError } from "./connection.ts";

export interface LockOptions {
  /** How long to wait before failing with BUSY. By default, the wait lasts as long as the holder lives. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** Called once if the caller has to wait. */
  readonly onWait?: () => void;
}

/**
 * Runs `work` while no other process or task holds `path`. The lock is a write transaction on an empty
 * SQLite file, so the system frees it the moment its holder dies: it is never stale.
 */
export async function withLock<T>(path: string, options: LockOptions, work: () => Promise<T>): Promise<T> {
  const file = await acquire(path, options);
  try {
    return await work();
  } finally {
    file.close();
  }
}

const heldUntilExit: Database[] = [];

/** Holds a lock for the rest of the process's life, so that a free lock shows that the process is gone. */
export async function holdUntilExit(path: string, options: LockOptions): Promise<void> {
  heldUntilExit.push(await acquire(path, options));
}

export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  const file = connect(path, 0);
  try {
    return !tryToLock(file);
  } finally {
    file.close();
  }
}

async function acquire(path: string, options: LockOptions): Promise<Database> {
  mkdirSync(dirname(path), { recursive: true, mode: ownerOnly.folder });
  const deadline = performance.now() + (options.timeoutMs ?? Number.POSITIVE_INFINITY);
  const file = connect(path, 0);
  try {
    for (let attempt = 0; !tryToLock(file); attempt++) {
      if (attempt === 0) options.onWait?.();
      options.signal?.throwIfAborted();
      if (performance.now() >= deadline)
        throw new AmsError("BUSY", `Another process holds ${path}.`, "Try again in a moment.");
      // The jitter lets waiters take turns.
      await sleep(Math.min(25, 2 + attempt) * (0.5 + Math.random()));
    }
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}

function tryToLock(file: Database): boolean {
  try {
    file.pragma("journal_mode = MEMORY");
    file.exec("BEGIN IMMEDIATE");
    return true;
  } catch (error) {
    if (isCorruptionError(error)) truncateSync(file.name);
    else if (!isBusyError(error)) throw error;
    return false;
  }
}
