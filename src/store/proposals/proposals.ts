import type * as z from "zod";
import { parseJson } from "../../config/files/json-file.ts";
import { compareText, groupBy, isRecord } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";
import { fingerprint } from "../../platform/hash.ts";
import { machineId } from "../../platform/sqlite/state.ts";
import { decodeText } from "../../text/encoding.ts";
import { decisionsNote } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";
import type { FileProblem } from "../walk.ts";
import { Candidate, Decision } from "./candidate.ts";

const safeId = /^\w[\w-]{0,79}$/;
const decisionName = /^([\w-]+)\.([a-z]+)\.\w+\.json$/;

/**
 * One user's candidates and decisions. Each is a file, so that two machines never write the same one, and the file
 * names alone show what is pending. An instance lists each folder once, so make a new one after taking the lock.
 */
export class Proposals {
  /** The files that could not be read, and were skipped. */
  readonly problems: FileProblem[] = [];
  #decisions: Map<string, string[]> | undefined;
  #legacy: Map<string, Candidate> | undefined;
  #ids: string[] | undefined;

  constructor(private readonly store: MemoryStore) {}

  candidateIds(): readonly string[] {
    this.#ids ??= this.#list("candidates").flatMap((name) =>
      name.endsWith(".json") ? name.slice(0, -".json".length) : [],
    );
    return [...this.#ids, ...this.#legacyCandidates().keys()];
  }

  readCandidate(id: string): Candidate | undefined {
    const stored = safeId.test(id) ? this.#read(`candidates/${id}.json`, Candidate) : undefined;
    return stored ? { ...stored, id } : this.#legacyCandidates().get(id);
  }

  /** Lists the undecided candidates, oldest first. */
  listPending(): Candidate[] {
    return this.candidateIds()
      .flatMap((id) => (this.isDecided(id) ? [] : (this.readCandidate(id) ?? [])))
      .sort((a, b) => compareText(a.created, b.created) || compareText(a.id, b.id));
  }

  isDecided(id: string): boolean {
    return this.#decisionFiles().has(id);
  }

  /**
   * Lists the decisions, oldest first. The first is in force; there are more only if two machines decided before they
   * synced.
   */
  decisionsOn(id: string, machine?: string): Decision[] {
    return (this.#decisionFiles().get(id) ?? [])
      .filter((name) => !machine || name.endsWith(`.${machine}.json`))
      .flatMap((name) => this.#read(`decisions/${name}`, Decision) ?? [])
      .sort((a, b) => compareText(a.at, b.at));
  }

  /** Lists the candidates that have more than one decision. */
  contestedIds(): string[] {
    return [...this.#decisionFiles()].flatMap(([id, names]) => (names.length > 1 ? id : []));
  }

  /** Lists the candidates whose decision in force is `never`. */
  listRejected(): Candidate[] {
    return this.rejectedIds().flatMap((id) => this.readCandidate(id) ?? []);
  }

  rejectedIds(): string[] {
    return [...this.#decisionFiles()].flatMap(([id, names]) => {
      const isRejected =
        names.some((name) => name.includes(".never.")) &&
        (names.length === 1 || this.decisionsOn(id)[0]?.decision === "never");
      return isRejected ? id : [];
    });
  }

  addCandidate(candidate: Candidate): Promise<void> {
    this.#ids?.push(candidate.id);
    return this.store.writeJson(this.candidateFileOf(candidate.id), candidate);
  }

  recordDecision(decision: Decision): Promise<void> {
    this.#decisions = undefined;
    const name = `${decision.id}.${decision.decision}.${machineId(this.store.home)}.json`;
    // A decision is sent to colleagues, so it must not name a session's file, which is named after its task.
    const target_paths = decision.target_paths.filter((path) => !path.startsWith("sessions/"));
    return this.store.writeJson(this.#path(`decisions/${name}`), { ...decision, target_paths });
  }

  candidateFileOf(id: string): string {
    return this.#path(`candidates/${id}.json`);
  }

  decisionFilesOf(id: string): string[] {
    return (this.#decisionFiles().get(id) ?? []).map((name) => this.#path(`decisions/${name}`));
  }

  #decisionFiles(): Map<string, string[]> {
    this.#decisions ??= groupBy(
      this.#list("decisions").filter((name) => decisionName.test(name)),
      (name) => name.slice(0, name.indexOf(".")),
    );
    return this.#decisions;
  }

  /**
   * Reads `candidates.json`, the single list that other tools keep. AMS never writes it, and records decisions on it
   * as usual.
   */
  #legacyCandidates(): Map<string, Candidate> {
    if (this.#legacy) return this.#legacy;
    const data = this.#parse("candidates.json");
    const list = isRecord(data) ? data.candidates : data;
    const pendingEntries = (Array.isArray(list) ? list : []).filter((entry) =>
      /^(pending|open|new|proposed|)$/.test(entry?.status ?? ""),
    );
    const candidates = pendingEntries.flatMap((entry) => {
      const id = safeId.test(entry?.id ?? "") ? String(entry.id) : fingerprint(JSON.stringify(entry)).slice(0, 12);
      const fields = {
        target_path: decisionsNote,
        created: entry?.created_at,
        ...entry,
        id,
        hash: undefined,
      };
      return this.#check("candidates.json", Candidate, fields) ?? [];
    });
    this.#legacy = new Map(candidates.map((candidate) => [candidate.id, candidate]));
    return this.#legacy;
  }

  #read<Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema> | undefined {
    const data = this.#parse(name);
    return data === undefined ? undefined : this.#check(name, schema, data);
  }

  #parse(name: string): unknown {
    try {
      const bytes = this.store.read(this.#path(name));
      return bytes && parseJson(decodeText(bytes).text);
    } catch (error) {
      this.problems.push({ path: `proposals/${name}`, reason: messageOf(error) });
      return undefined;
    }
  }

  #check<Schema extends z.ZodType>(name: string, schema: Schema, data: unknown): z.output<Schema> | undefined {
    const { data: parsed, error } = schema.safeParse(data);
    const [issue] = error?.issues ?? [];
    if (issue) this.problems.push({ path: `proposals/${name}`, reason: `${issue.path.join(".")}: ${issue.message}` });
    return parsed;
  }

  #list(folder: string): string[] {
    return this.store.list(this.#path(folder));
  }

  #path(name: string): string {
    return this.store.userPath(`proposals/${name}`);
  }
}
