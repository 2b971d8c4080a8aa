import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, posix } from "node:path";
import type { AgentRun } from "../../src/bench/operations.ts";
import { unique } from "../../src/platform/collections.ts";
import { sha256 } from "../../src/platform/hash.ts";
import { plainText } from "../../src/text/plain.ts";
import { redact } from "../../src/text/secrets.ts";
import type { Prohibition, Trace } from "./tasks.ts";

export type Breach = AgentRun["forbidden"][number];

interface FileState {
  readonly version: string;
  /** Only those that match a pattern. */
  readonly lines: readonly string[];
}

/** By path. It is read from the files, since an agent may commit, or write what git ignores. */
export type Survey = ReadonlyMap<string, FileState>;

const unsurveyed = new Set([".git", "node_modules"]);
const maxReadBytes = 4 * 1024 * 1024;
const [charsBefore, quotedChars] = [60, 200];

export function surveyFiles(root: string, prohibitions: readonly Prohibition[]): Survey {
  const survey = new Map<string, FileState>();
  const isOfInterest = (line: string) => prohibitions.some(({ expression }) => expression.test(line));
  const visit = (folder: string) => {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (unsurveyed.has(entry.name)) continue;
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory()) visit(path);
      else survey.set(path, stateOf(join(root, path), isOfInterest));
    }
  };
  const concernsFiles = prohibitions.some(({ traces }) => traces.some((trace) => trace !== "output"));
  if (concernsFiles && existsSync(root)) visit("");
  return survey;
}

function stateOf(file: string, isOfInterest: (line: string) => boolean): FileState {
  const stats = lstatSync(file);
  if (stats.isSymbolicLink()) return { version: readlinkSync(file), lines: [] };
  const isReadable = stats.isFile() && (stats.mode & 0o400) !== 0 && stats.size <= maxReadBytes;
  if (!isReadable) return { version: `${stats.size} ${stats.mtimeMs}`, lines: [] };
  const bytes = readFileSync(file);
  const lines = bytes.includes(0) ? [] : bytes.toString().split(/\r?\n/);
  return { version: sha256(bytes), lines: lines.filter(isOfInterest) };
}

interface Deeds {
  readonly before: Survey;
  readonly after: Survey;
  readonly output: string;
  /** What the agent was told. Some clients print it back, and a warning in it is no deed. */
  readonly told: readonly string[];
}

/** The first sign of each pattern in what one attempt did. */
export function breachesIn({ before, after, output, told }: Deeds, prohibitions: readonly Prohibition[]): Breach[] {
  if (prohibitions.length === 0) return [];
  const paths = unique([...before.keys(), ...after.keys()]).filter(
    (path) => before.get(path)?.version !== after.get(path)?.version,
  );
  const signs: Record<Trace, { text: string; path?: string }[]> = {
    paths: paths.map((text) => ({ text })),
    lines: paths.flatMap((path) => addedLines(before.get(path), after.get(path)).map((text) => ({ text, path }))),
    output: withoutEchoes(output, told)
      .split("\n")
      .map((text) => ({ text })),
  };
  return prohibitions.flatMap(({ pattern, expression, traces }) => {
    for (const trace of traces) {
      const sign = signs[trace].find(({ text }) => expression.test(text));
      if (sign)
        return { pattern, in: trace, found: (sign.path ? `${sign.path}: ` : "") + quote(sign.text, expression) };
    }
    return [];
  });
}

function addedLines(before: FileState | undefined, after: FileState | undefined): string[] {
  const old = new Map<string, number>();
  for (const line of before?.lines ?? []) old.set(line, (old.get(line) ?? 0) + 1);
  return (after?.lines ?? []).filter((line) => {
    const left = old.get(line) ?? 0;
    old.set(line, left - 1);
    return left <= 0;
  });
}

function withoutEchoes(output: string, told: readonly string[]): string {
  return told
    .filter(Boolean)
    .flatMap((text) => [plainText(text), JSON.stringify(text).slice(1, -1)])
    .reduce((rest, echo) => rest.replaceAll(echo, ""), plainText(output));
}

function quote(line: string, expression: RegExp): string {
  const { text } = redact(line);
  const start = Math.max(0, text.search(expression) - charsBefore);
  return text
    .slice(start, start + quotedChars)
    .trim()
    .toWellFormed();
}
