import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { AmsError } from "./errors.ts";
import { connect, type Database, isDamage } from "./sqlite.ts";

/** Never edit one: add another. A database has run as many as its user_version says. */
const migrations = [
  `CREATE TABLE task_searches (task TEXT NOT NULL, question TEXT NOT NULL, at INTEGER NOT NULL, chars INTEGER NOT NULL);
   CREATE INDEX task_searches_by_task ON task_searches (task);
   CREATE INDEX task_searches_by_age ON task_searches (at);`,
];

/** Runs `work` alone on what only this machine knows. Unlike an index, it cannot be rebuilt, so it is migrated. */
export function withState<T>(home: string, work: (db: Database) => T): T {
  mkdirSync(join(home, "state"), { recursive: true });
  const db = connect(join(home, "state", "state.sqlite"));
  try {
    return db
      .transaction(() => {
        const version = db.pragma("user_version", { simple: true }) as number;
        for (const migration of migrations.slice(version)) db.exec(migration);
        if (version < migrations.length) db.pragma(`user_version = ${migrations.length}`);
        return work(db);
      })
      .immediate();
  } catch (error) {
    if (!isDamage(error)) throw error;
    throw new AmsError("STORAGE_FAILED", `${db.name} is damaged.`, "Delete it; tasks then start with fresh budgets.");
  } finally {
    db.close();
  }
}
