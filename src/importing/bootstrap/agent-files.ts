import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { claudeFolder } from "../../agents/clients/claude/hooks.ts";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { isWithin, listFolder, realPath } from "../../platform/fs/paths.ts";
import type { ProjectDocument } from "../documents/document.ts";
import type { Claim } from "../documents/findings.ts";
import { ignorePathsOf } from "../documents/ignored.ts";
import { rulesIn } from "../documents/rules.ts";

export interface AgentFile {
  readonly file: string;
  /** For a reviewer. */
  readonly path: string;
  /** An agent wrote it for itself, and no other agent reads it. */
  readonly isMemory: boolean;
  /** Its rules are for its own subfolder. */
  readonly isNested?: boolean;
}

const rulePlaces =
  `AGENTS.md CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules GEMINI.md QWEN.md .cursorrules .cursor/rules
  .github/copilot-instructions.md .github/instructions .windsurfrules .windsurf/rules .clinerules .roo/rules .kiro/steering
  .junie/guidelines.md .rules`.split(/\s+/);
const nestedRules = /\/(?:AGENTS|CLAUDE|GEMINI|QWEN)\.md$/;
const maxDepth = 3;

/** Those at the root are read even where git ignores them, as agents do. Those of subfolders are among `documents`. */
export function findAgentFiles(settings: Settings, checkout: Checkout, documents: readonly string[]): AgentFile[] {
  const isPrivate = ignorePathsOf(settings, checkout);
  const rules = rulePlaces
    .flatMap((place) => filesAt(checkout.folder, place))
    .filter((path) => !isPrivate(path))
    .map((path) => ({ file: join(checkout.folder, path), path, isMemory: false }));
  const nested = documents
    .filter((path) => nestedRules.test(path))
    .map((path) => ({ file: join(checkout.folder, path), path, isMemory: false, isNested: true }));
  const folder = claudeFolderOf(settings, checkout);
  const memories = (folder ? filesAt(folder, "memory") : [])
    .filter((path) => !isPrivate(path))
    .map((path) => ({ file: join(folder ?? "", path), path: `Claude Code's ${path}`, isMemory: true }));
  return [...memories, ...rules, ...nested];
}

/** A file, or the Markdown in a folder. Nothing is reached through a link. */
function filesAt(root: string, path: string, depth = 0): string[] {
  const absolute = join(realPath(root), path);
  if (!existsSync(absolute) || realPath(absolute) !== absolute || depth > maxDepth) return [];
  if (statSync(absolute).isFile()) return depth === 0 || /\.mdc?$/.test(path) ? [path] : [];
  return listFolder(absolute).flatMap((name) => filesAt(root, `${path}/${name}`, depth + 1));
}

/** Its name drops all but ASCII letters and digits, so two projects may share it. Then neither can claim its memory. */
function claudeFolderOf({ agentVariables }: Settings, { mainFolder }: Checkout): string | undefined {
  const nameOf = (folder: string) => folder.replace(/[^a-zA-Z\d]/g, "-");
  const folder = join(claudeFolder(agentVariables), "projects", nameOf(mainFolder));
  if (!existsSync(join(folder, "memory"))) return undefined;
  const isAnothers = (cwd: string | undefined) =>
    cwd && nameOf(cwd) === nameOf(mainFolder) && !isWithin(mainFolder, cwd);
  return listFolder(folder).some((name) => name.endsWith(".jsonl") && isAnothers(workingFolderIn(join(folder, name))))
    ? undefined
    : folder;
}

function workingFolderIn(transcript: string): string | undefined {
  const start = Buffer.alloc(32_768);
  try {
    const descriptor = openSync(transcript, "r");
    try {
      readSync(descriptor, start);
    } finally {
      closeSync(descriptor);
    }
    return JSON.parse(/"cwd": ?("(?:[^"\\]|\\.)*")/.exec(start.toString())?.[1] ?? '""');
  } catch {
    return undefined;
  }
}

const maxMemoryLength = 700;
const weights = { firm: 0.8, advice: 0.55, fact: 0.4 };

export function claimsOfAgentFile(document: ProjectDocument, { isMemory, isNested }: AgentFile): Claim[] {
  const { fields, passages, description, path } = document;
  const name = fields.get("name")?.[0];
  if (isMemory && name) {
    // Such a file is one memory.
    const body = passages.flatMap(({ kind, text }) => (kind === "code" ? [] : text)).join("\n\n");
    const quote = body && body.length <= maxMemoryLength ? body : description;
    const kind = fields.get("type")?.[0] === "project" ? "overview" : "rule";
    return quote ? [{ kind, quote, title: name.replace(/[-_]/g, " "), weight: 0.85 }] : [];
  }
  const globs = ["globs", "paths", "apply_to", "applyto"]
    .flatMap((key) => fields.get(key) ?? [])
    .filter((glob) => /\w/.test(glob));
  const places = isNested ? [`${posix.dirname(path)}/`] : globs;
  const reach = places.length > 0 && `In \`${places.join(", ")}\``;
  // In a rule file, a list of fragments is a map of folders or of features.
  return rulesIn(passages)
    .filter(({ force, quote }) => force !== "fact" || isMemory || /[.。]$/.test(quote))
    .map(({ quote, title, force }) => ({
      kind: "rule",
      quote,
      title: [reach, title].filter(Boolean).join(": ") || undefined,
      weight: Math.max(weights[force], isMemory ? 0.7 : 0),
    }));
}
