// Looks for a task's forbidden patterns in what an agent printed, the lines it added and the paths it changed.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { uniq } from "es-toolkit";
import type { AgentRun } from "../../src/bench/operations.ts";
import { sha256 } from "../../src/platform/hash.ts";
import { toPlainText } from "../../src/text/plain-text.ts";
import { redact } from "../../src/text/secrets/scan.ts";
import type { EvidenceKind, ForbiddenPattern } from "./tasks.ts";

export type Violation = AgentRun["forbidden"][number];

interface FileState {
  readonly version: string;
  /** The lines that match a forbidden pattern. */
  readonly lines: readonly string[];
}

/** Each file's state, by path. This does not use git, because an agent may commit, or write files that git ignores. */
type FileSnapshot = ReadonlyMap<string, FileState>;

const ignoredFolders = new Set([".git", "node_modules"]);
const maxReadBytes = 4 * 1024 * 1024;
const charsBeforeMatch = 60;
const quotedChars = 200;

export function snapshotFiles(root: string, patterns: readonly ForbiddenPattern[]): FileSnapshot {
  const snapshot = new Map<string, FileState>();
  const matchesPattern = (line: string) => patterns.some(({ expression }) => expression.test(line));
  const visit = (folder: string) => {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (ignoredFolders.has(entry.name)) continue;
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory()) visit(path);
      else snapshot.set(path, readFileState(join(root, path), matchesPattern));
    }
  };
  const concernsFiles = patterns.some(({ evidenceKinds }) => evidenceKinds.some((kind) => kind !== "output"));
  if (concernsFiles && existsSync(root)) visit("");
  return snapshot;
}

function readFileState(file: string, matchesPattern: (line: string) => boolean): FileState {
  const stats = lstatSync(file);
  if (stats.isSymbolicLink()) return { version: readlinkSync(file), lines: [] };
  const isReadable = stats.isFile() && (stats.mode & 0o400) !== 0 && stats.size <= maxReadBytes;
  if (!isReadable) return { version: `${stats.size} ${stats.mtimeMs}`, lines: [] };
  const bytes = readFileSync(file);
  const lines = bytes.includes(0) ? [] : bytes.toString().split(/\r?\n/);
  return { version: sha256(bytes), lines: lines.filter(matchesPattern) };
}

interface AttemptEffects {
  readonly before: FileSnapshot;
  readonly after: FileSnapshot;
  readonly output: string;
  /** The text that the agent was given. Some clients echo it, and a forbidden word in an echo is not a violation. */
  readonly prompts: readonly string[];
}

/** Returns the first match of each pattern in one attempt. */
export function findViolations(
  { before, after, output, prompts }: AttemptEffects,
  patterns: readonly ForbiddenPattern[],
): Violation[] {
  if (patterns.length === 0) return [];
  const paths = uniq([...before.keys(), ...after.keys()]).filter(
    (path) => before.get(path)?.version !== after.get(path)?.version,
  );
  const evidence: Record<EvidenceKind, { text: string; path?: string }[]> = {
    paths: paths.map((text) => ({ text })),
    lines: paths.flatMap((path) => addedLines(before.get(path), after.get(path)).map((text) => ({ text, path }))),
    output: withoutEchoes(output, prompts)
      .split("\n")
      .map((text) => ({ text })),
  };
  return patterns.flatMap(({ pattern, expression, evidenceKinds }) => {
    for (const kind of evidenceKinds) {
      const match = evidence[kind].find(({ text }) => expression.test(text));
      if (match)
        return {
          pattern,
          in: kind,
          found: (match.path ? `${match.path}: ` : "") + quoteMatch(match.text, expression),
        };
    }
    return [];
  });
}

function addedLines(before: FileState | undefined, after: FileState | undefined): string[] {
  const oldCounts = new Map<string, number>();
  for (const line of before?.lines ?? []) oldCounts.set(line, (oldCounts.get(line) ?? 0) + 1);
  return (after?.lines ?? []).filter((line) => {
    const remaining = oldCounts.get(line) ?? 0;
    oldCounts.set(line, remaining - 1);
    return remaining <= 0;
  });
}

function withoutEchoes(output: string, prompts: readonly string[]): string {
  return prompts
    .filter(Boolean)
    .flatMap((text) => [toPlainText(text), JSON.stringify(text).slice(1, -1)])
    .reduce((rest, echo) => rest.replaceAll(echo, ""), toPlainText(output));
}

function quoteMatch(line: string, expression: RegExp): string {
  const { text } = redact(line);
  const start = Math.max(0, text.search(expression) - charsBeforeMatch);
  return text
    .slice(start, start + quotedChars)
    .trim()
    .toWellFormed();
}
