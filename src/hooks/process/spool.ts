import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ClientEvent } from "../../agents/hooks/dialect.ts";
import { listFolder } from "../../platform/fs/paths.ts";

/** Says that something happened in a chat, and never what was said: text reaches a disk only through an import. */
export interface HookEvent extends Omit<ClientEvent, "text" | "call" | "folder"> {
  readonly agent: string;
  readonly folder: string;
  /** In milliseconds. */
  readonly at: number;
  /** Set on a receipt: the injection with this id was printed. */
  readonly delivered?: string;
  /** The injection with this id was not printed, and never will be. */
  readonly undelivered?: string;
  /** The process that ran the hook. */
  readonly clientPid?: number;
  /** The agent's AMS_URL. */
  readonly server?: string;
}

export const spoolFolder = (home: string) => join(home, "state", "hooks", "spool");

/** It replaces the chat's last cue of the same kind, so the spool grows with chats and not with events. */
export function spoolEvent(home: string, cue: HookEvent): void {
  const name = [cue.agent, cue.session ?? cue.folder, cue.delivered ?? cue.undelivered ?? cue.moment].map((part) =>
    part.replace(/[^\w-]/g, "_").slice(-80),
  );
  const path = join(spoolFolder(home), `${name.join(".")}.json`);
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(spoolFolder(home), { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify(cue));
  renameSync(draft, path);
}

/** Those that are waiting, by the file of each. */
export function listSpooled(home: string): string[] {
  return listFolder(spoolFolder(home))
    .filter((name) => /\.(json|taken)$/.test(name))
    .map((name) => join(spoolFolder(home), name));
}

/** Each stays on the disk until it is `done`, under a name that no hook writes over. */
export function takeSpooled(home: string): { text: string; done(): void }[] {
  const taken = listSpooled(home).map((path) => {
    const aside = path.replace(/\.json$/, ".taken");
    if (aside !== path) renameSync(path, aside);
    return aside;
  });
  return Array.from(new Set(taken), (path) => ({
    text: readFileSync(path, "utf8"),
    done: () => rmSync(path, { force: true }),
  }));
}
