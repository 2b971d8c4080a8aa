import type { MemoryStore } from "../../store/memory-store.ts";
import { documentTombstone, forgottenPhraseDigests, readTombstones } from "../../store/records/tombstones.ts";
import { containsDigestedPhrase } from "../../text/analysis/phrase.ts";
import { keyOfDocument } from "./summary-store.ts";

/** What `ams forget` took out of the project's documents and git log. */
export class Forgotten {
  readonly #marks: ReadonlySet<string>;
  readonly #digests: readonly string[];
  readonly #projects: readonly string[];

  constructor(store: MemoryStore) {
    const marks = readTombstones(store);
    this.#marks = new Set(marks);
    this.#digests = forgottenPhraseDigests(marks);
    this.#projects = store.scope.project?.records.map(({ id }) => id) ?? [];
  }

  hasDocument(path: string): boolean {
    const key = keyOfDocument(path);
    return this.isIn(path) || this.#projects.some((project) => this.#marks.has(documentTombstone({ project, key })));
  }

  isIn(text: string): boolean {
    return this.#digests.some((digest) => containsDigestedPhrase(text, digest));
  }
}
