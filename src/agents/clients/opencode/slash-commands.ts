// opencode stores a slash command as its filled-in template, with nothing to show that the user did not type that text.
// This file matches a prompt against the templates, to recover the command that was typed.
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { readFrontMatter } from "../../../text/markdown/front-matter.ts";
import { asObject, asText } from "../../json-values.ts";
import { readSidecarText } from "../../transcripts/sidecar-files.ts";
import { findFiles } from "../../transcripts/sources.ts";
import { configNames, opencodeFolder } from "./hooks.ts";

// jsonc-parser is loaded only for a configuration that defines commands, so that other imports do not pay for it.
const require = createRequire(import.meta.url);

interface Template {
  readonly name: string;
  /** Fixed text and placeholders alternate. The first and the last piece are fixed text. */
  readonly pieces: readonly string[];
}

/** A template with less fixed text could match by chance. */
const minFixedCharacters = 12;

/** opencode's own commands. Each pattern captures the arguments. */
const builtInCommands: [name: string, pattern: RegExp][] = [
  ["init", /^Create or update `AGENTS\.md` for this repository\.\n.*?\(honor these\):\n(.*?)\n\n## /s],
  ["init", /^Please analyze this codebase and create an AGENTS\.md file containing:\n.*? improve it\.(.*)/s],
  ["review", /^You are a code reviewer\. Your job is to review code changes.*?\nInput: (.*?)\n\n---\n/s],
  ["schedule", /^Manage scheduled prompts for this session\.\n\nRequest: (.*?)\n\nUse the schedule tools/s],
];
const skillFooter = /\nBase directory for this skill: .*[/\\](.+)\nRelative paths in this skill .*([\s\S]*)/;

const formatCommand = (name: string, args: string) => `/${name} ${args.trim()}`.trim();

/** Reads the command files of each folder only once. */
export class SlashCommands {
  readonly #templatesByFolder = new Map<string, Template[]>();

  /** Returns `/name arguments` if the text is the filled-in template of a command that is available in `folder`. */
  recoverCommand(text: string, folder: string | undefined): string | undefined {
    for (const [name, pattern] of builtInCommands) {
      const args = pattern.exec(text)?.[1];
      if (args !== undefined) return formatCommand(name, args);
    }
    const [, skill, skillArgs = ""] = skillFooter.exec(text) ?? [];
    if (skill) return formatCommand(skill, skillArgs);
    const projectTemplates = folder ? this.#loadForProject(folder) : [];
    for (const template of [...projectTemplates, ...this.#load(opencodeFolder())]) {
      const args = matchTemplate(text, template);
      if (args !== undefined) return formatCommand(template.name, args);
    }
    return undefined;
  }

  /** Includes the commands of every parent folder. */
  #loadForProject(folder: string): Template[] {
    const templates = this.#load(join(folder, ".opencode"), folder);
    return dirname(folder) === folder ? templates : [...templates, ...this.#loadForProject(dirname(folder))];
  }

  #load(folder: string, ...otherConfigFolders: string[]): Template[] {
    const templates = this.#templatesByFolder.get(folder) ?? [
      ...readCommandFiles(folder),
      ...[folder, ...otherConfigFolders].flatMap(readConfiguredCommands),
    ];
    this.#templatesByFolder.set(folder, templates);
    return templates;
  }
}

function parseTemplate(name: string, text: string): Template {
  return { name, pieces: text.trim().split(/(\$ARGUMENTS|\$[1-9]\d*|!`[^`]+`)/) };
}

function readCommandFiles(folder: string): Template[] {
  return [join(folder, "commands"), join(folder, "command")].flatMap((root) =>
    findFiles(root, /\.md$/, 3).map((path) => {
      const lines = readSidecarText(path).split("\n");
      const name = relative(root, path).slice(0, -".md".length).replaceAll("\\", "/");
      return parseTemplate(name, lines.slice(readFrontMatter(lines).lineCount).join("\n"));
    }),
  );
}

function readConfiguredCommands(folder: string): Template[] {
  return configNames.flatMap((file) => {
    const text = readSidecarText(join(folder, file));
    if (!text.includes('"template"')) return [];
    const { parse }: typeof import("jsonc-parser") = require("jsonc-parser");
    const { command, commands } = asObject(parse(text));
    return Object.entries(asObject(commands ?? command)).map(([name, entry]) =>
      parseTemplate(name, asText(asObject(entry).template)),
    );
  });
}

/** Returns the arguments, or undefined if the text does not match. opencode appends those that have no placeholder. */
function matchTemplate(text: string, { pieces }: Template): string | undefined {
  const fixedPieces = pieces.filter((_, index) => index % 2 === 0);
  const prefix = (fixedPieces[0] ?? "").trimEnd();
  if (fixedPieces.join("").length < minFixedCharacters || !text.startsWith(prefix)) return undefined;
  const valuesByPlaceholder = new Map<string, string>();
  let position = prefix.length;
  for (let index = 1; index < pieces.length; index += 2) {
    const placeholder = pieces[index] ?? "";
    const nextFixedText = pieces[index + 1]?.trim() ?? "";
    const endsTemplate = nextFixedText === "" && index + 2 === pieces.length;
    const end = endsTemplate ? text.length : text.indexOf(nextFixedText, position);
    if (end < 0) return undefined;
    if (placeholder.startsWith("$")) valuesByPlaceholder.set(placeholder, text.slice(position, end).trim());
    position = end + nextFixedText.length;
  }
  const rest = text.slice(position);
  if (rest !== "" && (valuesByPlaceholder.size > 0 || !rest.startsWith("\n\n"))) return undefined;
  const positionalValues = [...valuesByPlaceholder].sort().map(([, value]) => value);
  return valuesByPlaceholder.get("$ARGUMENTS") ?? [...positionalValues, rest].join(" ");
}
