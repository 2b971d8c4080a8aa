import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClientEvent } from "../../agents/hooks/dialect.ts";
import { listFolder } from "../../platform/fs/paths.ts";

// The spool is a folder of small files through which hooks tell the daemon what happened, even while it is down.

/**
 * Says that something happened in a chat, but never what was said: a chat's text reaches the disk only through an
 * import.
 */
export interface HookEvent extends Omit<ClientEvent, "text" | "call" | "folder"> {
  readonly agent: string;
  readonly folder: string;
  /** In milliseconds since 1970. */
  readonly at: number;
  /** Set on a receipt: the injection with this id was printed. */
  readonly delivered?: string;
  /** The injection with this id was not printed, and never will be. */
  readonly undelivered?: string;
  /** The pid of the agent's client, which ran the hook. */
  readonly clientPid?: number;
  /** The agent's AMS_URL. */
  readonly server?: string;
}

export const spoolFolder = (home: string) => join(home, "state", "hooks", "spool");

/** An event replaces the chat's previous event of the same kind, so the spool grows with chats and not with events. */
export function spoolEvent(home: string, event: HookEvent): void {
  const nameParts = [event.agent, event.session ?? event.folder, event.delivered ?? event.undelivered ?? event.moment];
  const name = nameParts.map((part) => part.replace(/[^\w-]/g, "_").slice(-80)).join(".");
  const path = join(spoolFolder(home), `${name}.json`);
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(spoolFolder(home), { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify(event));
  renameSync(draft, path);
}

/** Returns the paths of the waiting events. */
export function listSpooled(home: string): string[] {
  return listFolder(spoolFolder(home))
    .filter((name) => /\.(json|taken)$/.test(name))
    .map((name) => join(spoolFolder(home), name));
}

/** Each event stays on disk until `done` is called, under a name that no hook overwrites. */
export function takeSpooled(home: string): { text: string; done(): void }[] {
  const taken = listSpooled(home).map((path) => {
    const takenPath = path.replace(/\.json$/, ".taken");
    if (takenPath !== path) renameSync(path, takenPath);
    return takenPath;
  });
  return Array.from(new Set(taken), (path) => ({
    text: readFileSync(path, "utf8"),
    done: () => rmSync(path, { force: true }),
  }));
}
