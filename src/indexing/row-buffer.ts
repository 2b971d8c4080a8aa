import { type Database, statement } from "../platform/sqlite.ts";

const rowsAtOnce = 50;

/** Inserts many rows with one statement. For a small row, the call into SQLite costs more than the insert. */
export class RowBuffer {
  readonly #values: unknown[] = [];
  readonly #one: string;
  readonly #many: string;

  constructor(
    private readonly db: Database,
    table: string,
    private readonly columns: number,
    onConflict: "ABORT" | "IGNORE" = "IGNORE",
  ) {
    const row = `(${Array(columns).fill("?").join()})`;
    this.#one = `INSERT OR ${onConflict} INTO ${table} VALUES ${row}`;
    this.#many = this.#one + `,${row}`.repeat(rowsAtOnce - 1);
  }

  add(...row: unknown[]): void {
    if (this.#values.push(...row) === rowsAtOnce * this.columns)
      statement(this.db, this.#many).run(this.#values.splice(0));
  }

  flush(): void {
    while (this.#values.length > 0) statement(this.db, this.#one).run(this.#values.splice(0, this.columns));
  }
}
