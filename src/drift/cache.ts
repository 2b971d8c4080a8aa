import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { appendLine } from "../platform/fs/durable.ts";
import { fingerprint } from "../platform/hash.ts";

const maxAnswers = 50_000;
const open = new Map<string, Answers>();

type Entry = [question: string, answer: string | null];

/** What has been found out about one checkout. Asking git takes longer than a search, so each question is put once. Safe to delete. */
export class Answers {
  readonly #known: Map<string, string | null>;
  #unsaved: Entry[] = [];

  private constructor(private readonly file: string) {
    this.#known = new Map(load(file));
  }

  static about(folder: string, home: string): Answers {
    const file = join(home, "cache", "drift", `${fingerprint(folder).slice(0, 16)}.jsonl`);
    const answers = open.get(file) ?? new Answers(file);
    open.set(file, answers);
    return answers;
  }

  /** Null if git had no answer, and undefined if it has not been asked. */
  get(question: string): string | null | undefined {
    return this.#known.get(question);
  }

  set(question: string, answer: string | null): void {
    this.#known.set(question, answer);
    this.#unsaved.push([question, answer]);
  }

  save(): void {
    if (this.#unsaved.length === 0) return;
    try {
      if (this.#known.size > maxAnswers) {
        this.#known.clear();
        rmSync(this.file, { force: true });
      }
      appendLine(this.file, JSON.stringify(this.#unsaved));
    } catch {
      // The next process asks again.
    }
    this.#unsaved = [];
  }
}

function load(file: string): Entry[] {
  try {
    return readFileSync(file, "utf8")
      .split("\n")
      .flatMap((line) => (line.endsWith("]]") ? (JSON.parse(line) as Entry[]) : []));
  } catch {
    return [];
  }
}
