import { existsSync } from "node:fs";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { stateFilePath, withState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";
import { extractGist, type Gist } from "../../text/analysis/rewording.ts";
import type { ExtractedFact } from "../facts/fact.ts";
import { SubjectIndex } from "./subject-index.ts";

/** All the facts that say the same thing in one project. They become one candidate, or none. */
export interface FactGroup {
  /** The id of the first fact that said this. Its rewordings share the subject. */
  readonly subject: string;
  /** Empty outside any project. */
  readonly project: string;
  /** How many chats or documents say it. */
  readonly sources: number;
  readonly weight: number;
  /** The id of the group's candidate, or `noCandidate`. It is null while the group waits in the backlog. */
  readonly outcome: string | null;
}

/** The outcome of a group that needs no candidate. */
export const noCandidate = "";

/** The extracted facts of one user and repository. They are in the `findings` table of this machine's state. */
export class BacklogStore {
  readonly #memoryKey: string;
  /** The subjects are read once, because a long import adds facts every second. */
  #subjects: SubjectIndex | undefined;

  constructor(private readonly store: MemoryStore) {
    this.#memoryKey = memoryKeyOf(store);
  }

  /** Returns how many facts were new. A fact that joins a group shares the group's outcome. No lock is needed. */
  add(facts: readonly ExtractedFact[]): number {
    const newFacts = this.#selectNew(facts.filter(({ quote }) => !quote.includes("[REDACTED]")));
    if (newFacts.length === 0) return 0;

    // Grouping is the slow part, so it is done outside a transaction, while other processes may use the state.
    this.#subjects ??= this.#readSubjects();
    const subjects = this.#subjects;
    const rows = newFacts.map(([id, fact]) => {
      const gist = extractGist(fact.quote);
      const knownSubject = subjects.find(gist);
      if (!knownSubject) subjects.add(id, gist);
      return {
        memory: this.#memoryKey,
        id,
        subject: knownSubject ?? id,
        project: fact.project ?? "",
        source: fact.source,
        weight: fact.weight ?? 1,
        gist: JSON.stringify({ ...gist, terms: [...gist.terms] }),
        finding: JSON.stringify(fact),
      };
    });
    const sql = `
      INSERT OR IGNORE INTO findings VALUES (@memory, @id, @subject, @project, @source, @weight, @gist, @finding,
        (SELECT outcome FROM findings WHERE memory = @memory AND subject = @subject AND project = @project LIMIT 1))`;
    this.#withState((db) => {
      for (const row of rows) statement(db, sql).run(row);
    });
    return rows.length;
  }

  hasUnproposed(): boolean {
    const sql = "SELECT 1 FROM findings WHERE memory = ? AND outcome IS NULL";
    return this.#hasState() && this.#withState((db) => selectValue(db, sql, this.#memoryKey)) !== undefined;
  }

  /** Lists the unproposed groups and the groups of the given candidates, the most recently stated first. */
  listGroups(candidateIds: readonly string[]): FactGroup[] {
    const sql = `
      SELECT subject, project, count(DISTINCT source) AS sources, max(weight) AS weight, outcome FROM findings
      WHERE memory = ? AND (outcome IS NULL OR outcome IN (SELECT value FROM json_each(?)))
      GROUP BY subject, project ORDER BY max(finding ->> 'at') DESC, min(rowid)`;
    return this.#withState((db) => statement<FactGroup>(db, sql).all(this.#memoryKey, JSON.stringify(candidateIds)));
  }

  /** Lists a subject's facts from every project, in the order in which they were added. */
  listFacts(subject: string): ExtractedFact[] {
    const sql = "SELECT finding FROM findings WHERE memory = ? AND subject = ? ORDER BY rowid";
    const rows = this.#withState((db) => selectColumn<string>(db, sql, this.#memoryKey, subject));
    return rows.map((json) => JSON.parse(json));
  }

  saveOutcomes(groups: readonly FactGroup[]): void {
    const sql = "UPDATE findings SET outcome = ? WHERE memory = ? AND subject = ? AND project = ?";
    this.#withState((db) => {
      for (const { outcome, subject, project } of groups)
        statement(db, sql).run(outcome, this.#memoryKey, subject, project);
    });
  }

  /** Marks the groups of withdrawn candidates as unproposed. */
  returnToBacklog(candidateIds: readonly string[]): void {
    if (candidateIds.length === 0) return;
    const sql = "UPDATE findings SET outcome = NULL WHERE memory = ? AND outcome IN (SELECT value FROM json_each(?))";
    this.#withState((db) => statement(db, sql).run(this.#memoryKey, JSON.stringify(candidateIds)));
  }

  /** Returns the facts that it removed. */
  remove(shouldRemove: (fact: ExtractedFact) => boolean): { fact: ExtractedFact; outcome: string | null }[] {
    if (!this.#hasState()) return [];
    type Row = { id: string; finding: string; outcome: string | null };
    return this.#withState((db) => {
      // Forgotten text must not stay in the file's free pages.
      db.pragma("secure_delete = ON");
      const rows = statement<Row>(db, "SELECT id, finding, outcome FROM findings WHERE memory = ?")
        .all(this.#memoryKey)
        .map(({ id, finding, outcome }) => ({ id, outcome, fact: JSON.parse(finding) as ExtractedFact }))
        .filter(({ fact }) => shouldRemove(fact));
      for (const { id } of rows)
        statement(db, "DELETE FROM findings WHERE memory = ? AND id = ?").run(this.#memoryKey, id);
      return rows;
    });
  }

  #selectNew(facts: readonly ExtractedFact[]): [id: string, fact: ExtractedFact][] {
    if (facts.length === 0) return [];
    const factsById = new Map(facts.map((fact) => [factIdOf(fact), fact]));
    const sql = "SELECT 1 FROM findings WHERE memory = ? AND id = ?";
    return this.#withState((db) => [...factsById].filter(([id]) => !selectValue(db, sql, this.#memoryKey, id)));
  }

  #readSubjects(): SubjectIndex {
    const sql = "SELECT subject, gist, min(rowid) FROM findings WHERE memory = ? GROUP BY subject ORDER BY 3";
    const rows = this.#withState((db) => statement<{ subject: string; gist: string }>(db, sql).all(this.#memoryKey));
    const subjects = new SubjectIndex();
    for (const row of rows) {
      const gist: Gist = JSON.parse(row.gist);
      subjects.add(row.subject, { ...gist, terms: new Set(gist.terms) });
    }
    return subjects;
  }

  #hasState(): boolean {
    return existsSync(stateFilePath(this.store.home));
  }

  #withState<T>(work: (db: Database) => T): T {
    return withState(this.store.home, work);
  }
}

function factIdOf({ source, project, quote, origin }: ExtractedFact): string {
  return fingerprint(JSON.stringify([source, project, quote, origin])).slice(0, 20);
}
