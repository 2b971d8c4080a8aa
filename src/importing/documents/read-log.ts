import { existsSync } from "node:fs";
import type { Project } from "../../config/projects/projects.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";

/** What this machine knows of a document that it has read. After a reset, only that it once did. */
export interface Sighting {
  readonly stamp?: string;
  readonly hash?: string;
  readonly at?: string;
  /** Why it gave no summary. */
  readonly problem?: string;
  /** It was asked for by path, which takes in what is otherwise left out. */
  readonly named?: boolean;
}

type Sightings = Record<string, Sighting>;

/** The documents that were read in each of a project's checkouts, by path. */
export class Seen {
  readonly here: Map<string, Sighting>;
  readonly #elsewhere: [folder: string, Sightings][];

  constructor(
    private readonly store: MemoryStore,
    project: Project | undefined,
    private readonly folder: string,
  ) {
    const stored = project?.records.map(({ id }) => getState<Record<string, Sightings>>(store.home, this.#keyOf(id)));
    const { [folder]: own, ...others } = stored?.find(Boolean) ?? {};
    this.#elsewhere = Object.entries(others).filter(([other]) => existsSync(other));
    // What was read in a checkout that has been moved or removed is now this one's to keep up.
    const orphans = Object.entries(others).flatMap(([other, seen]) => (existsSync(other) ? [] : Object.entries(seen)));
    this.here = new Map([...Object.entries(own ?? {}), ...orphans]);
  }

  elsewhere(path: string): Sighting[] {
    return this.#elsewhere.flatMap(([, seen]) => seen[path] ?? []);
  }

  save(project: string): void {
    const all = [...this.#elsewhere, [this.folder, Object.fromEntries(this.here)]];
    setState(this.store.home, this.#keyOf(project), Object.fromEntries(all));
  }

  #keyOf(project: string): string {
    return `documents ${memoryKeyOf(this.store)} ${project}`;
  }
}
