import { FAILSAFE_SCHEMA, loadAll } from "js-yaml";
import { parse as parseToml } from "smol-toml";
import { isRecord } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";

/** Keys are in lower snake case. Every value is a list of strings, because people mix lists and scalars freely. */
export type Fields = ReadonlyMap<string, readonly string[]>;

export interface FrontMatter {
  readonly fields: Fields;
  /** How many lines the front matter takes at the top of the file. */
  readonly lineCount: number;
  readonly warning?: string;
}

const noFrontMatter: FrontMatter = { fields: new Map(), lineCount: 0 };
const maxCharacters = 64 * 1024;
/** Together with the limit on depth, this bounds how far YAML aliases can expand. */
const maxValues = 2_000;
const fieldLine = /^["']?([\p{L}_][\p{L}\p{N}_ .-]{0,60}?)["']?\s*[:=：]\s*(.*)$/u;

/** Parses YAML or TOML front matter. It never throws: broken front matter gives a warning and whatever can be read. */
export function readFrontMatter(lines: readonly string[]): FrontMatter {
  const open = lines.findIndex((line) => line.trim() !== "");
  const fence = lines[open]?.trimEnd();
  if (fence !== "---" && fence !== "+++") return noFrontMatter;
  const format = fence === "---" ? "YAML" : "TOML";
  const closes = (line: string) => line.trimEnd() === fence || (format === "YAML" && line === "...");
  const close = lines.findIndex((line, index) => index > open && closes(line));
  const opensWithField = fieldLine.test(lines[open + 1] ?? "");
  if (close < 0)
    return opensWithField
      ? { ...noFrontMatter, warning: `front matter has no closing ${fence}; read as text` }
      : noFrontMatter;

  const fieldLines = lines.slice(open + 1, close);
  // A note may open with a horizontal rule, and YAML would read the heading under it as a comment.
  if (fieldLines[0]?.trim() === "" && /^#+ /.test(fieldLines.find((line) => line.trim() !== "") ?? ""))
    return noFrontMatter;
  const source = fieldLines.join("\n");
  if (source.length > maxCharacters) return { ...noFrontMatter, warning: "front matter is over 64 KB; read as text" };
  try {
    // The failsafe schema leaves every scalar as a string, so `1.10` and `no` are not turned into a number and a
    // boolean.
    const data =
      format === "TOML"
        ? parseToml(source)
        : loadAll(quoteAmbiguousValues(source), null, { schema: FAILSAFE_SCHEMA, json: true })[0];
    if (isRecord(data)) return { fields: toFields(data), lineCount: close + 1 };
    if (source.trim() === "") return { ...noFrontMatter, lineCount: close + 1 };
    // This is prose between two horizontal rules, unless it looks like mistyped fields (`title:No space`).
    return opensWithField
      ? parseLineByLine(fieldLines, close + 1, "YAML front matter is not a list of `key: value`")
      : noFrontMatter;
  } catch (error) {
    const problem = `${format} front matter is broken (${describeParseError(error, open + 1)})`;
    return fieldLines.some((line) => fieldLine.test(line))
      ? parseLineByLine(fieldLines, close + 1, problem)
      : { ...noFrontMatter, warning: problem };
  }
}

/**
 * Quotes the values that people write and YAML misreads: `Fix #42` and `#a #b`, which YAML cuts at the `#`, and a
 * wiki-link, which it reads as a nested list. A `#` followed by a space still starts a comment.
 */
function quoteAmbiguousValues(yaml: string): string {
  if (!yaml.includes("#") && !yaml.includes("[[")) return yaml;
  const misread =
    /^([\p{L}_][\p{L}\p{N}_-]*:[ \t]+| *- +)(\[\[[^[\]\n]+\]\]|(?:[^\s"'[{|>#&*!][^\n#:]* )?#[^\s#][^\n]*)[ \t]*$/gmu;
  return yaml.replace(misread, (_, key, value) => key + JSON.stringify(value));
}

function describeParseError(error: unknown, linesBefore: number): string {
  const { reason, mark, line } = error as { reason?: string; mark?: { line: number }; line?: number };
  const lineInside = mark ? mark.line + 1 : line;
  const cause = reason ?? messageOf(error).split("\n")[0];
  return lineInside === undefined ? `${cause}` : `line ${linesBefore + lineInside}: ${cause}`;
}

/** Reads broken front matter line by line, so that one bad line loses neither the title nor any other text. */
function parseLineByLine(lines: readonly string[], lineCount: number, problem: string): FrontMatter {
  const data = new Map<string, string[]>();
  let key = "text";
  for (const line of lines) {
    const field = fieldLine.exec(line);
    if (field?.[1]) key = field[1];
    const value = (field?.[2] ?? line.replace(/^\s*- /, "")).trim();
    const isList = /^\[(?!\[)/.test(value);
    const values = isList ? value.replace(/^\[|\]$/g, "").split(",") : [value];
    const entries = data.get(key) ?? [];
    for (const entry of values) entries.push(entry.trim().replace(/^(["'])(.*)\1$/, "$2"));
    data.set(key, entries);
  }
  return { fields: toFields(Object.fromEntries(data)), lineCount, warning: `${problem}; read line by line` };
}

export function toFieldKey(key: string): string {
  return key.replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, "_").toLowerCase();
}

export function toFields(data: Record<string, unknown>): Fields {
  let budget = maxValues;
  function flatten(value: unknown, depth: number): string[] {
    if (budget-- <= 0 || depth > 8 || value === null || value === undefined) return [];
    if (value instanceof Date) return [value.toISOString()];
    if (typeof value === "object") return Object.values(value).flatMap((inner) => flatten(inner, depth + 1));
    const text = String(value).trim();
    return /^(|~|null)$/.test(text) ? [] : [text];
  }

  const fields = new Map<string, string[]>();
  const nestedKeys: string[] = [];
  // Static-site generators keep tags in a table of their own.
  const entries = Object.entries({ ...(isRecord(data.taxonomies) && data.taxonomies), ...data });
  for (const [key, value] of entries) {
    const values = flatten(value, 0);
    if (isRecord(value)) nestedKeys.push(...Object.keys(value).slice(0, maxValues));
    if (values.length > 0) fields.set(toFieldKey(key), values);
  }
  // The keys of a nested table are often content too, as in `owners: {ana: lead}`.
  return nestedKeys.length > 0 ? fields.set("", nestedKeys) : fields;
}
