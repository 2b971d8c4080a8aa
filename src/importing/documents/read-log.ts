import { existsSync } from "node:fs";
import { partition } from "es-toolkit";
import type { Project } from "../../config/projects/projects.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";

/** What this machine knows of a document that it has read. It is stored as JSON, and a reset leaves only `named`. */
interface ReadLogEntry {
  readonly stamp?: string;
  readonly hash?: string;
  /** When the document was read. */
  readonly at?: string;
  /** Why the document gave no summary. */
  readonly problem?: string;
  /**
   * Set if the user named the document by path. It is then kept up to date even in a folder that is skipped by default.
   */
  readonly named?: boolean;
}

type EntriesByPath = Record<string, ReadLogEntry>;

/** The documents that this machine has read in each of a project's checkouts. */
export class DocumentReadLog {
  /** This checkout's entries, by path. */
  readonly entries: Map<string, ReadLogEntry>;
  readonly #otherCheckouts: [folder: string, entries: EntriesByPath][];

  constructor(
    private readonly store: MemoryStore,
    project: Project | undefined,
    private readonly folder: string,
  ) {
    const logs = project?.records.map(({ id }) =>
      getState<Record<string, EntriesByPath>>(store.home, this.#stateKey(id)),
    );
    const { [folder]: ownEntries = {}, ...others } = logs?.find(Boolean) ?? {};
    const [existing, missing] = partition(Object.entries(others), ([otherFolder]) => existsSync(otherFolder));
    this.#otherCheckouts = existing;
    // This checkout takes over the entries of any checkout that was moved or removed.
    const orphans = missing.flatMap(([, entries]) => Object.entries(entries));
    this.entries = new Map([...Object.entries(ownEntries), ...orphans]);
  }

  /** Returns a document's entries in the project's other checkouts. */
  entriesElsewhere(path: string): ReadLogEntry[] {
    return this.#otherCheckouts.flatMap(([, entries]) => entries[path] ?? []);
  }

  save(projectId: string): void {
    const checkouts = [...this.#otherCheckouts, [this.folder, Object.fromEntries(this.entries)]];
    setState(this.store.home, this.#stateKey(projectId), Object.fromEntries(checkouts));
  }

  #stateKey(projectId: string): string {
    return `documents ${memoryKeyOf(this.store)} ${projectId}`;
  }
}
