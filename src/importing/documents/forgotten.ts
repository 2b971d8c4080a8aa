import { markOfDocument, phraseDigestsIn, readForgotten } from "../../store/forgotten.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { containsDigestedPhrase } from "../../text/analysis/phrase.ts";
import { keyOfDocument } from "./summary-store.ts";

/** What `ams forget` took out of the project's documents and git log. */
export class Forgotten {
  readonly #marks: ReadonlySet<string>;
  readonly #digests: readonly string[];
  readonly #projects: readonly string[];

  constructor(store: MemoryStore) {
    const marks = readForgotten(store);
    this.#marks = new Set(marks);
    this.#digests = phraseDigestsIn(marks);
    this.#projects = store.scope.project?.records.map(({ id }) => id) ?? [];
  }

  hasDocument(path: string): boolean {
    const key = keyOfDocument(path);
    return this.isIn(path) || this.#projects.some((project) => this.#marks.has(markOfDocument({ project, key })));
  }

  isIn(text: string): boolean {
    return this.#digests.some((digest) => containsDigestedPhrase(text, digest));
  }
}
