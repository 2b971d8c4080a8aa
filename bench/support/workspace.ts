import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { sum } from "es-toolkit";
import { agentVariables } from "../../src/config/environment.ts";
import type { Scope } from "../../src/config/scope.ts";
import type { Settings } from "../../src/config/settings.ts";
import { openIndex } from "../../src/indexing/db/index-file.ts";
import { updateIndex } from "../../src/indexing/update.ts";
import { createContext } from "../../src/operations/context.ts";
import type { Context } from "../../src/operations/operation.ts";
import { AmsError } from "../../src/platform/errors.ts";
import type { Monitor } from "../../src/platform/progress.ts";
import { type Database, selectValue } from "../../src/platform/sqlite/connection.ts";
import { userMemoryFolder } from "../../src/store/layout.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";

const user = "bench";

/** A throwaway AMS_HOME with one memory. It shares only the downloaded models with the user's own. */
export class Workspace {
  readonly home = mkdtempSync(join(tmpdir(), "ams-bench-"));
  readonly userHome = join(this.home, "user");
  readonly settings: Settings;
  readonly scope: Scope;
  readonly notes: string;

  private constructor(outer: Settings) {
    this.settings = {
      ...outer,
      home: this.home,
      config: {},
      checkout: undefined,
      user,
      agentVariables: { HOME: this.userHome, USERPROFILE: this.userHome },
    };
    this.scope = createContext(this.settings, { channel: "cli" }).scope;
    this.notes = join(this.scope.repository.root, userMemoryFolder(user));
    mkdirSync(this.notes, { recursive: true });
  }

  static async use<T>(outer: Settings, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const workspace = new Workspace(outer);
    try {
      return await work(workspace);
    } finally {
      rmSync(workspace.home, { recursive: true, force: true });
    }
  }

  write(notes: Iterable<readonly [path: string, text: string]>, folder = this.notes): void {
    for (const [path, text] of notes) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
  }

  /** Writes a transcript where Claude Code would keep it, and returns its path. */
  writeTranscript(cwd: string, id: string, text: string): string {
    const folder = join(this.userHome, ".claude", "projects", cwd.replace(/[^a-z\d]/gi, "-"));
    this.write([[`${id}.jsonl`, text]], folder);
    return join(folder, `${id}.jsonl`);
  }

  /** Removes the index and the vector cache. */
  deleteIndex(): void {
    for (const folder of ["index", "cache"]) rmSync(join(this.home, folder), { recursive: true, force: true });
  }

  /** The environment for a child process that works on this memory. */
  get env(): NodeJS.ProcessEnv {
    const { model, modelDir } = this.settings;
    // Extra certificates slow every start of Node, which would make each ratio to a bare start look better than it is.
    return {
      ...process.env,
      NODE_EXTRA_CA_CERTS: undefined,
      // The user's own chats must not be imported.
      ...Object.fromEntries(agentVariables.map((name) => [name, undefined])),
      ...this.settings.agentVariables,
      AMS_HOME: this.home,
      AMS_USER: user,
      AMS_MODEL: model,
      AMS_MODEL_DIR: modelDir,
    };
  }
}

/** Indexes and embeds a memory, and keeps the index open while `read` runs. */
export async function withFullIndex<T>(
  { scope, settings }: Pick<Context, "scope" | "settings">,
  monitor: Monitor,
  read: (readContext: ReadContext) => Promise<T>,
): Promise<T> {
  const index = openIndex(scope);
  try {
    const { model, pending_vectors, warnings } = await updateIndex(index, { scope, settings }, {}, monitor);
    if (model !== "off" && pending_vectors > 0) {
      const reason = warnings.find(({ path }) => path === model)?.reason ?? "Some chunks have no vector.";
      throw new AmsError("MODEL_UNAVAILABLE", reason, "Set AMS_MODEL=off to measure keyword search alone.");
    }
    return await read({ db: index.db, scope, settings, notices: [] });
  } finally {
    index.close();
  }
}

export function folderMegabytes(folder: string): number {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return sum(entries.map((entry) => (entry.isFile() ? statSync(join(entry.parentPath, entry.name)).size : 0))) / 1e6;
}

/**
 * Compares the index's size on disk with the size of its text. The write-ahead log is emptied first, as it is when the
 * last process closes the index.
 */
export function measureDisk(db: Database) {
  db.pragma("wal_checkpoint(TRUNCATE)");
  const text_mb =
    (selectValue<number>(db, "SELECT total(octet_length(lead) + octet_length(text)) FROM chunks") ?? 0) / 1e6;
  const index_mb = folderMegabytes(dirname(db.name));
  const vectors = selectValue<number>(db, "SELECT count(*) FROM vectors") ?? 0;
  return { text_mb, index_mb, vectors, times_text: index_mb / text_mb };
}
