import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { readFrontMatter } from "../../../text/markdown/front-matter.ts";
import { asObject, asText } from "../../json-values.ts";
import { readWholeFile } from "../../transcripts/json-lines.ts";
import { findFiles } from "../../transcripts/sources.ts";
import { configNames, opencodeFolder } from "./hooks.ts";

// opencode stores a slash command as its filled-in template, with nothing to show that the person did not type it.

// Only a configuration that has commands is parsed, so that no other import loads the parser.
const require = createRequire(import.meta.url);

interface Template {
  readonly name: string;
  /** Fixed text and placeholders by turns, starting and ending with fixed text. */
  readonly pieces: readonly string[];
}

const templateOf = (name: string, text: string): Template => ({
  name,
  pieces: text.trim().split(/(\$ARGUMENTS|\$[1-9]\d*|!`[^`]+`)/),
});

/** A template with less could be matched by chance. */
const minFixedText = 12;

/** The client's own, by their openings. The group is what the person gave. */
const builtIn: [name: string, form: RegExp][] = [
  ["init", /^Create or update `AGENTS\.md` for this repository\.\n.*?\(honor these\):\n(.*?)\n\n## /s],
  ["init", /^Please analyze this codebase and create an AGENTS\.md file containing:\n.*? improve it\.(.*)/s],
  ["review", /^You are a code reviewer\. Your job is to review code changes.*?\nInput: (.*?)\n\n---\n/s],
  ["schedule", /^Manage scheduled prompts for this session\.\n\nRequest: (.*?)\n\nUse the schedule tools/s],
];
const skillEnding = /\nBase directory for this skill: .*[/\\](.+)\nRelative paths in this skill .*([\s\S]*)/;

const typed = (name: string, given: string) => `/${name} ${given.trim()}`.trim();

/** The commands that opencode has in each folder. Their files are read once. */
export class SlashCommands {
  readonly #byFolder = new Map<string, Template[]>();

  /** `/name arguments`, if the text is a command's template, filled in. */
  typedAs(text: string, folder: string | undefined): string | undefined {
    for (const [name, form] of builtIn) {
      const given = form.exec(text)?.[1];
      if (given !== undefined) return typed(name, given);
    }
    const [, skill, given = ""] = skillEnding.exec(text) ?? [];
    if (skill) return typed(skill, given);
    for (const template of [
      ...(folder ? this.#inProject(folder) : []),
      ...this.#in(opencodeFolder(), opencodeFolder()),
    ]) {
      const given = argumentsIn(text, template);
      if (given !== undefined) return typed(template.name, given);
    }
    return undefined;
  }

  #inProject(folder: string): Template[] {
    const own = join(folder, ".opencode");
    return [...this.#in(own, own, folder), ...(dirname(folder) === folder ? [] : this.#inProject(dirname(folder)))];
  }

  #in(folder: string, ...configFolders: string[]): Template[] {
    const templates = this.#byFolder.get(folder) ?? [...inFiles(folder), ...configFolders.flatMap(inConfig)];
    this.#byFolder.set(folder, templates);
    return templates;
  }
}

function contentOf(path: string): string {
  try {
    return readWholeFile(path);
  } catch {
    return "";
  }
}

function inFiles(folder: string): Template[] {
  return [join(folder, "commands"), join(folder, "command")].flatMap((root) =>
    findFiles(root, /\.md$/, 3, () => {}).map((path) => {
      const lines = contentOf(path).split("\n");
      const name = relative(root, path).slice(0, -".md".length).replaceAll("\\", "/");
      return templateOf(name, lines.slice(readFrontMatter(lines).lineCount).join("\n"));
    }),
  );
}

function inConfig(folder: string): Template[] {
  return configNames.flatMap((file) => {
    const text = contentOf(join(folder, file));
    if (!text.includes('"template"')) return [];
    const { parse }: typeof import("jsonc-parser") = require("jsonc-parser");
    const { command, commands } = asObject(parse(text));
    return Object.entries(asObject(commands ?? command)).map(([name, entry]) =>
      templateOf(name, asText(asObject(entry).template)),
    );
  });
}

/** Undefined if the text is not of this template. What a template has no place for is put after it. */
function argumentsIn(text: string, { pieces }: Template): string | undefined {
  const fixed = pieces.filter((_, index) => index % 2 === 0);
  const opening = (fixed[0] ?? "").trimEnd();
  if (fixed.join("").length < minFixedText || !text.startsWith(opening)) return undefined;
  const given = new Map<string, string>();
  let done = opening.length;
  for (let index = 1; index < pieces.length; index += 2) {
    const [placeholder = "", next = ""] = [pieces[index], pieces[index + 1]?.trim()];
    const end = next === "" && index + 2 === pieces.length ? text.length : text.indexOf(next, done);
    if (end < 0) return undefined;
    if (placeholder.startsWith("$")) given.set(placeholder, text.slice(done, end).trim());
    done = end + next.length;
  }
  const rest = text.slice(done);
  if (rest !== "" && (given.size > 0 || !rest.startsWith("\n\n"))) return undefined;
  return given.get("$ARGUMENTS") ?? [...[...given].sort().map(([, value]) => value), rest].join(" ");
}
