import { join } from "node:path";
import { type Database, isCorruptionError, statement } from "../platform/sqlite/connection.ts";
import { DisposableDatabase } from "../platform/sqlite/disposable-database.ts";
import { fromBlob, toBlob, type Vector } from "./vectors.ts";

/** The vectors of the passage with this hash. */
export interface Embedding {
  readonly hash: string;
  readonly vectors: readonly Vector[];
}

const schema = {
  version: 1,
  sql: "CREATE TABLE embeddings (hash TEXT NOT NULL UNIQUE, parts INTEGER NOT NULL, vectors BLOB NOT NULL)",
};

/** Every vector that a model has made on this machine. It outlives indexes, so no text is embedded twice. */
export class VectorCache {
  readonly #file: DisposableDatabase;

  constructor(home: string, space: string) {
    this.#file = new DisposableDatabase(join(home, "cache", "vectors", space), schema);
  }

  get(hash: string): Vector[] | undefined {
    const sql = "SELECT parts, vectors FROM embeddings WHERE hash = ?";
    const row = this.#use((db) => statement<{ parts: number; vectors: Buffer }>(db, sql).get(hash));
    if (!row) return undefined;
    const size = row.vectors.length / row.parts;
    return Array.from({ length: row.parts }, (_, part) =>
      fromBlob(row.vectors.subarray(part * size, (part + 1) * size)),
    );
  }

  put(embeddings: readonly Embedding[]): void {
    this.#use((db) => {
      const insert = statement(db, "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)");
      db.transaction(() => {
        for (const { hash, vectors } of embeddings)
          insert.run(hash, vectors.length, Buffer.concat(vectors.map(toBlob)));
      }).immediate();
    });
  }

  close(): void {
    this.#file.close();
  }

  /** Damage is dealt with here, or the caller would take it for damage to its index. */
  #use<T>(work: (db: Database) => T): T {
    try {
      return work(this.#file.db);
    } catch (error) {
      if (!isCorruptionError(error)) throw error;
      this.#file.replace();
      return work(this.#file.db);
    }
  }
}
