// Reads retrieval data sets in the BEIR layout: corpus.jsonl, queries.jsonl and qrels/*.tsv.
import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod";
import { groupBy } from "../../src/platform/collections.ts";
import { fingerprint } from "../../src/platform/hash.ts";
import { parseDate, toTimestamp } from "../../src/text/dates/calendar.ts";
import { invalidFileError, readInputFile, readRecords } from "../support/input-files.ts";
import type { RankingTask } from "./tasks.ts";

export interface BeirSuite {
  readonly name: string;
  /** The notes' Markdown, by path. */
  readonly notes: ReadonlyMap<string, string>;
  readonly tasks: readonly RankingTask[];
}

const StringOrNumber = z.union([z.string(), z.number()]).transform(String);
const BeirEntry = z.object({
  _id: StringOrNumber,
  title: z.string().nullish(),
  text: z.string(),
  metadata: z.record(z.string(), z.unknown()).nullish(),
});
type BeirEntry = z.output<typeof BeirEntry>;

function suiteName(folder: string): string {
  return basename(resolve(folder)).replaceAll(".", "_");
}

/**
 * Turns each document into a note. File names are hashes, so that an id cannot help the search. With `within`, a query
 * searches only the documents that share its value for that metadata key.
 */
export function readBeirSuite(folder: string, within?: string): BeirSuite {
  const name = suiteName(folder);
  const pathOf = (id: string) => `${BigInt(`0x${fingerprint(`${name} ${id}`).slice(0, 16)}`)}.md`;
  const documents = readRecords(join(folder, "corpus.jsonl"), BeirEntry);
  const hasGroups = documents.some(({ metadata }) => within !== undefined && metadata?.[within] !== undefined);
  const tagOf = ({ _id, metadata }: BeirEntry) => {
    if (within === undefined || !hasGroups) return undefined;
    if (metadata?.[within] === undefined) throw invalidFileError(folder, `${_id} has no metadata.${within}`);
    return String(Number.parseInt(fingerprint(String(metadata[within])).slice(0, 12), 16));
  };

  const notes = new Map(documents.map((entry) => [pathOf(entry._id), toNote(entry, tagOf(entry))]));
  const judgements = groupBy(readJudgements(folder), ({ query }) => query);
  const tasks = readRecords(join(folder, "queries.jsonl"), BeirEntry).flatMap((entry) => {
    const grades = new Map(judgements.get(entry._id)?.map(({ document, grade }) => [pathOf(document), grade]));
    return grades.size > 0 ? [{ query: entry.text, grades, alt: [], tag: tagOf(entry) }] : [];
  });
  if (tasks.length === 0) throw invalidFileError(folder, "no query has a relevant document");
  return { name, notes, tasks };
}

function toNote({ title, text }: BeirEntry, tag: string | undefined): string {
  const frontMatter = tag === undefined ? "" : `---\ntags: [${tag}]\n---\n`;
  const heading = title?.trim() ? `# ${title.replace(/\s+/g, " ")}\n\n` : "";
  return `${frontMatter}${heading}${text}\n`;
}

function readJudgements(folder: string): { query: string; document: string; grade: number }[] {
  const qrels = join(folder, "qrels");
  const files = existsSync(qrels)
    ? readdirSync(qrels)
        .filter((file) => file.endsWith(".tsv"))
        .sort()
    : [];
  const file = ["test.tsv", "dev.tsv"].find((split) => files.includes(split)) ?? files[0];
  if (!file) throw invalidFileError(folder, "there is no qrels/*.tsv");

  const lines = readInputFile(join(qrels, file)).split("\n");
  const header = lines.findIndex((line) => line.trim() !== "");
  return lines.flatMap((line, index) => {
    const cells = line
      .trim()
      .split(line.includes("\t") ? "\t" : /\s+/)
      .map((cell) => cell.trim().replace(/^"(.*)"$/, "$1"));
    // TREC's own layout has a fourth column, second from the left.
    const [query = "", document = "", grade] = cells.length === 4 ? cells.toSpliced(1, 1) : cells;
    if (line.trim() === "" || (index === header && Number.isNaN(Number(grade)))) return [];
    if (cells.length > 4 || !Number.isFinite(Number(grade)))
      throw invalidFileError(
        `${join(qrels, file)}, line ${index + 1}`,
        "expected a query id, a document id and a grade",
      );
    return Number(grade) > 0 ? [{ query, document, grade: Number(grade) }] : [];
  });
}

interface SuiteTurn {
  readonly speaker: string;
  readonly text: string;
  readonly time: number;
}

export interface SuiteChat {
  readonly id: string;
  readonly project: string;
  readonly turns: readonly SuiteTurn[];
}

export interface ChatSuite {
  readonly name: string;
  readonly chats: readonly SuiteChat[];
  /** The tasks' grades are keyed by session id. */
  readonly tasks: readonly (RankingTask & { readonly project: string })[];
}

const ChatQuery = BeirEntry.extend({ metadata: z.object({ conversation: StringOrNumber }) });
const TurnEntry = BeirEntry.extend({
  metadata: z.object({
    conversation: StringOrNumber,
    session: StringOrNumber,
    speaker: StringOrNumber,
    timestamp: z.string().transform(parseDate).transform(toTimestamp).pipe(z.number("must be a date or a time")),
  }),
});

/**
 * Reads a suite whose documents are chat turns, in order. Ids and folder names are hashes, so that they cannot help the
 * search.
 */
export function readChatSuite(folder: string): ChatSuite {
  const turns = readRecords(join(folder, "corpus.jsonl"), TurnEntry);
  const projectOf = ({ conversation }: { conversation: string }) => fingerprint(conversation).slice(0, 12);
  const sessions = groupBy(turns, ({ metadata }) =>
    toUuid(fingerprint(`${metadata.conversation}\n${metadata.session}`)),
  );
  const chats = Array.from(sessions, ([id, sessionTurns]) => ({
    id,
    project: projectOf(sessionTurns[0]?.metadata ?? { conversation: "" }),
    turns: sessionTurns.map(({ text, metadata }) => ({ text, speaker: metadata.speaker, time: metadata.timestamp })),
  }));
  const sessionOfTurn = new Map(
    [...sessions].flatMap(([id, sessionTurns]) => sessionTurns.map(({ _id }) => [_id, id] as const)),
  );

  const judgements = groupBy(readJudgements(folder), ({ query }) => query);
  const tasks = readRecords(join(folder, "queries.jsonl"), ChatQuery).flatMap(({ _id, text, metadata }) => {
    const relevantSessions = judgements.get(_id)?.flatMap(({ document }) => sessionOfTurn.get(document) ?? []) ?? [];
    const grades = new Map(relevantSessions.map((session) => [session, 1]));
    return grades.size > 0 ? [{ query: text, grades, alt: [], project: projectOf(metadata) }] : [];
  });
  if (tasks.length === 0) throw invalidFileError(folder, "no query has a relevant document");
  return { name: suiteName(folder), chats, tasks };
}

function toUuid(hash: string): string {
  return hash.padEnd(32, "0").replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
