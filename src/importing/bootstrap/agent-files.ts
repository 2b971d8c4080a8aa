import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { claudeFolder } from "../../agents/clients/claude/hooks.ts";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { isWithin, listFolder, realPath } from "../../platform/fs/paths.ts";
import type { ProjectDocument } from "../documents/document.ts";
import { findRules } from "../documents/extract-facts.ts";
import { createIgnorePathsFilter } from "../documents/find.ts";
import type { WeightedFact } from "../facts/fact.ts";

/** A file of rules for a coding agent, such as `AGENTS.md`, or one of Claude Code's memory files. */
export interface AgentFile {
  /** The path on disk. */
  readonly file: string;
  /** The path to show a reviewer. */
  readonly path: string;
  /** Set if an agent wrote the file for itself, so that no other agent reads it. */
  readonly isMemory: boolean;
  /** Set if the file's rules are only for its own subfolder. */
  readonly isNested?: boolean;
}

const rulePaths =
  `AGENTS.md CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules GEMINI.md QWEN.md .cursorrules .cursor/rules
  .github/copilot-instructions.md .github/instructions .windsurfrules .windsurf/rules .clinerules .roo/rules .kiro/steering
  .junie/guidelines.md .rules`.split(/\s+/);
const nestedRuleFile = /\/(?:AGENTS|CLAUDE|GEMINI|QWEN)\.md$/;
const maxDepth = 3;

/**
 * Rule files at the root are read even if git ignores them, as agents do. Those in subfolders are taken from
 * `documents`.
 */
export function findAgentFiles(settings: Settings, checkout: Checkout, documents: readonly string[]): AgentFile[] {
  const isIgnored = createIgnorePathsFilter(settings, checkout);
  const rules = rulePaths
    .flatMap((rulePath) => listRuleFiles(checkout.folder, rulePath))
    .filter((path) => !isIgnored(path))
    .map((path) => ({ file: join(checkout.folder, path), path, isMemory: false }));
  const nested = documents
    .filter((path) => nestedRuleFile.test(path))
    .map((path) => ({ file: join(checkout.folder, path), path, isMemory: false, isNested: true }));
  const folder = findClaudeProjectFolder(settings, checkout);
  const memories = (folder ? listRuleFiles(folder, "memory") : [])
    .filter((path) => !isIgnored(path))
    .map((path) => ({ file: join(folder ?? "", path), path: `Claude Code's ${path}`, isMemory: true }));
  return [...memories, ...rules, ...nested];
}

/** Lists the file at `path`, or the Markdown files in the folder at `path`. It follows no link. */
function listRuleFiles(root: string, path: string, depth = 0): string[] {
  const fullPath = join(realPath(root), path);
  if (!existsSync(fullPath) || realPath(fullPath) !== fullPath || depth > maxDepth) return [];
  if (statSync(fullPath).isFile()) return depth === 0 || /\.mdc?$/.test(path) ? [path] : [];
  return listFolder(fullPath).flatMap((name) => listRuleFiles(root, `${path}/${name}`, depth + 1));
}

/**
 * Finds Claude Code's folder for the project. The folder's name keeps only ASCII letters and digits, so two projects
 * may share it, and then neither gets its memory.
 */
function findClaudeProjectFolder({ agentVariables }: Settings, { mainFolder }: Checkout): string | undefined {
  const toFolderName = (folder: string) => folder.replace(/[^a-zA-Z\d]/g, "-");
  const folder = join(claudeFolder(agentVariables), "projects", toFolderName(mainFolder));
  if (!existsSync(join(folder, "memory"))) return undefined;
  const isOtherProject = (cwd: string | undefined) =>
    cwd && toFolderName(cwd) === toFolderName(mainFolder) && !isWithin(mainFolder, cwd);
  const transcripts = listFolder(folder).filter((name) => name.endsWith(".jsonl"));
  const isShared = transcripts.some((name) => isOtherProject(readWorkingFolder(join(folder, name))));
  return isShared ? undefined : folder;
}

/** Reads the `cwd` field from the start of a transcript. */
function readWorkingFolder(transcript: string): string | undefined {
  const firstBytes = Buffer.alloc(32_768);
  try {
    const descriptor = openSync(transcript, "r");
    try {
      readSync(descriptor, firstBytes);
    } finally {
      closeSync(descriptor);
    }
    return JSON.parse(/"cwd": ?("(?:[^"\\]|\\.)*")/.exec(firstBytes.toString())?.[1] ?? '""');
  } catch {
    return undefined;
  }
}

const maxMemoryLength = 700;
const weightByForce = { firm: 0.8, advice: 0.55, fact: 0.4 };

export function extractAgentFileFacts(document: ProjectDocument, { isMemory, isNested }: AgentFile): WeightedFact[] {
  const { fields, blocks, description, path } = document;
  const name = fields.get("name")?.[0];
  if (isMemory && name) {
    // A memory file with a name holds one memory.
    const body = blocks.flatMap(({ kind, text }) => (kind === "code" ? [] : text)).join("\n\n");
    const quote = body && body.length <= maxMemoryLength ? body : description;
    const kind = fields.get("type")?.[0] === "project" ? "overview" : "rule";
    return quote ? [{ kind, quote, title: name.replace(/[-_]/g, " "), weight: 0.85 }] : [];
  }
  const globs = ["globs", "paths", "apply_to", "applyto"]
    .flatMap((key) => fields.get(key) ?? [])
    .filter((glob) => /\w/.test(glob));
  const scopes = isNested ? [`${posix.dirname(path)}/`] : globs;
  const scopeLabel = scopes.length > 0 && `In \`${scopes.join(", ")}\``;
  // In a rule file, entries that are not sentences only list folders or features, so they are dropped.
  return findRules(blocks)
    .filter(({ force, quote }) => force !== "fact" || isMemory || /[.。]$/.test(quote))
    .map(({ quote, title, force }) => ({
      kind: "rule",
      quote,
      title: [scopeLabel, title].filter(Boolean).join(": ") || undefined,
      weight: Math.max(weightByForce[force], isMemory ? 0.7 : 0),
    }));
}
