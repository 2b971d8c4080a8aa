import { join } from "node:path";
import { type Database, isCorruptionError, statement } from "../platform/sqlite/connection.ts";
import { DisposableDatabase } from "../platform/sqlite/disposable-database.ts";
import { fromBlob, toBlob, type Vector } from "./vectors.ts";

/** A passage's vectors, with the hash of the passage. */
export interface Embedding {
  readonly hash: string;
  readonly vectors: readonly Vector[];
}

const schema = {
  version: 1,
  sql: "CREATE TABLE embeddings (hash TEXT NOT NULL UNIQUE, parts INTEGER NOT NULL, vectors BLOB NOT NULL)",
};

/** Caches every vector that a model has made on this machine. It outlives indexes, so no text is embedded twice. */
export class VectorCache {
  readonly #file: DisposableDatabase;

  constructor(home: string, space: string) {
    this.#file = new DisposableDatabase(join(home, "cache", "vectors", space), schema);
  }

  get(hash: string): Vector[] | undefined {
    const sql = "SELECT parts, vectors FROM embeddings WHERE hash = ?";
    const row = this.#withRecovery((db) => statement<{ parts: number; vectors: Buffer }>(db, sql).get(hash));
    if (!row) return undefined;
    const size = row.vectors.length / row.parts;
    return Array.from({ length: row.parts }, (_, part) =>
      fromBlob(row.vectors.subarray(part * size, (part + 1) * size)),
    );
  }

  put(embeddings: readonly Embedding[]): void {
    this.#withRecovery((db) => {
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

  /** Corruption is handled here, because the caller would mistake it for corruption of its index. */
  #withRecovery<T>(work: (db: Database) => T): T {
    try {
      return work(this.#file.db);
    } catch (error) {
      if (!isCorruptionError(error)) throw error;
      this.#file.replace();
      return work(this.#file.db);
    }
  }
}
