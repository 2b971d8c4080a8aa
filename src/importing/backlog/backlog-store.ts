import { existsSync } from "node:fs";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { stateFilePath, withState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";
import { extractGist, type Gist } from "../../text/analysis/rewording.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { SubjectIndex } from "./subject-index.ts";

/** All the findings that say one thing in one project. They become one candidate, or none. */
export interface FactGroup {
  readonly subject: string;
  /** Empty outside any project. */
  readonly project: string;
  readonly sources: number;
  readonly weight: number;
  /** The id of its candidate; null while it is held back. */
  readonly outcome: string | null;
}

/** The outcome of a lot that needs no candidate. */
export const passedOver = "";

/** The findings of one user and repository, in this machine's state. */
export class BacklogStore {
  readonly #memory: string;
  /** Read once, since a long import keeps findings every second. */
  #known: SubjectIndex | undefined;

  constructor(private readonly store: MemoryStore) {
    this.#memory = memoryKeyOf(store);
  }

  /** Returns how many were new. One that joins a lot shares its outcome. It needs no lock. */
  keep(found: readonly ExtractedFact[]): number {
    const findings = found.filter(({ quote }) => !quote.includes("[REDACTED]"));
    if (findings.length === 0) return 0;
    const byId = new Map(findings.map((finding) => [idOf(finding), finding]));
    const known = "SELECT 1 FROM findings WHERE memory = ? AND id = ?";
    const fresh = this.#with((db) => [...byId].filter(([id]) => !selectValue(db, known, this.#memory, id)));
    if (fresh.length === 0) return 0;

    // Grouping is the slow part, so other processes may use the state meanwhile.
    this.#known ??= this.#subjects();
    const subjects = this.#known;
    const rows = fresh.map(([id, finding]) => {
      const gist = extractGist(finding.quote);
      const earlier = subjects.find(gist);
      if (!earlier) subjects.add(id, gist);
      const { project = "", source, weight = 1 } = finding;
      const stored = { gist: JSON.stringify({ ...gist, terms: [...gist.terms] }), finding: JSON.stringify(finding) };
      return { memory: this.#memory, id, subject: earlier ?? id, project, source, weight, ...stored };
    });
    const insert = `
      INSERT OR IGNORE INTO findings VALUES (@memory, @id, @subject, @project, @source, @weight, @gist, @finding,
        (SELECT outcome FROM findings WHERE memory = @memory AND subject = @subject AND project = @project LIMIT 1))`;
    this.#with((db) => {
      for (const row of rows) statement(db, insert).run(row);
    });
    return rows.length;
  }

  holdsAnyBack(): boolean {
    const sql = "SELECT 1 FROM findings WHERE memory = ? AND outcome IS NULL";
    return this.#exists() && this.#with((db) => selectValue(db, sql, this.#memory)) !== undefined;
  }

  /** Those held back and those of the given candidates, the last said first. */
  lots(candidates: readonly string[]): FactGroup[] {
    const sql = `
      SELECT subject, project, count(DISTINCT source) AS sources, max(weight) AS weight, outcome FROM findings
      WHERE memory = ? AND (outcome IS NULL OR outcome IN (SELECT value FROM json_each(?)))
      GROUP BY subject, project ORDER BY max(finding ->> 'at') DESC, min(rowid)`;
    return this.#with((db) => statement<FactGroup>(db, sql).all(this.#memory, JSON.stringify(candidates)));
  }

  /** In every project, the first kept first. */
  findingsOn(subject: string): ExtractedFact[] {
    const sql = "SELECT finding FROM findings WHERE memory = ? AND subject = ? ORDER BY rowid";
    return this.#with((db) => selectColumn<string>(db, sql, this.#memory, subject)).map((json) => JSON.parse(json));
  }

  settle(lots: readonly FactGroup[]): void {
    const sql = "UPDATE findings SET outcome = ? WHERE memory = ? AND subject = ? AND project = ?";
    this.#with((db) => {
      for (const { outcome, subject, project } of lots) statement(db, sql).run(outcome, this.#memory, subject, project);
    });
  }

  holdBack(candidates: readonly string[]): void {
    const sql = "UPDATE findings SET outcome = NULL WHERE memory = ? AND outcome IN (SELECT value FROM json_each(?))";
    if (candidates.length > 0) this.#with((db) => statement(db, sql).run(this.#memory, JSON.stringify(candidates)));
  }

  drop(isDropped: (finding: ExtractedFact) => boolean): { finding: ExtractedFact; outcome: string | null }[] {
    if (!this.#exists()) return [];
    type Row = { id: string; finding: string; outcome: string | null };
    return this.#with((db) => {
      db.pragma("secure_delete = ON"); // what is forgotten must not stay in the file's free pages
      const dropped = statement<Row>(db, "SELECT id, finding, outcome FROM findings WHERE memory = ?")
        .all(this.#memory)
        .map((row) => ({ ...row, finding: JSON.parse(row.finding) as ExtractedFact }))
        .filter(({ finding }) => isDropped(finding));
      for (const { id } of dropped)
        statement(db, "DELETE FROM findings WHERE memory = ? AND id = ?").run(this.#memory, id);
      return dropped;
    });
  }

  #subjects(): SubjectIndex {
    const sql = "SELECT subject, gist, min(rowid) FROM findings WHERE memory = ? GROUP BY subject ORDER BY 3";
    const subjects = new SubjectIndex();
    for (const row of this.#with((db) => statement<{ subject: string; gist: string }>(db, sql).all(this.#memory))) {
      const gist: Gist = JSON.parse(row.gist);
      subjects.add(row.subject, { ...gist, terms: new Set(gist.terms) });
    }
    return subjects;
  }

  #exists(): boolean {
    return existsSync(stateFilePath(this.store.home));
  }

  #with<T>(work: (db: Database) => T): T {
    return withState(this.store.home, work);
  }
}

function idOf({ source, project, quote, origin }: ExtractedFact): string {
  return fingerprint(JSON.stringify([source, project, quote, origin])).slice(0, 20);
}
