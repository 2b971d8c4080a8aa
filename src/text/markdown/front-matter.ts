import { FAILSAFE_SCHEMA, loadAll } from "js-yaml";
import { parse as parseToml } from "smol-toml";
import { isRecord } from "../../platform/collections.ts";
import { messageOf } from "../../platform/errors.ts";

/** Keys in lower snake case. A value is a list of strings whatever its type, since people mix them freely. */
export type Fields = ReadonlyMap<string, readonly string[]>;

export interface FrontMatter {
  readonly fields: Fields;
  /** How many lines at the top of the file it takes. */
  readonly lineCount: number;
  readonly warning?: string;
}

const none: FrontMatter = { fields: new Map(), lineCount: 0 };
const maxCharacters = 64 * 1024;
/** With the limit on depth, this bounds what YAML aliases can expand to. */
const maxValues = 2_000;
const fieldLine = /^["']?([\p{L}_][\p{L}\p{N}_ .-]{0,60}?)["']?\s*[:=：]\s*(.*)$/u;

export function readFrontMatter(lines: readonly string[]): FrontMatter {
  const open = lines.findIndex((line) => line.trim() !== "");
  const fence = lines[open]?.trimEnd();
  if (fence !== "---" && fence !== "+++") return none;
  const format = fence === "---" ? "YAML" : "TOML";
  const closes = (line: string) => line.trimEnd() === fence || (format === "YAML" && line === "...");
  const close = lines.findIndex((line, index) => index > open && closes(line));
  const opensWithField = fieldLine.test(lines[open + 1] ?? "");
  if (close < 0)
    return opensWithField ? { ...none, warning: `front matter has no closing ${fence}; read as text` } : none;

  const inside = lines.slice(open + 1, close);
  // A note may open with a rule, and YAML would take the heading under it for a comment.
  if (inside[0]?.trim() === "" && /^#+ /.test(inside.find((line) => line.trim() !== "") ?? "")) return none;
  const source = inside.join("\n");
  if (source.length > maxCharacters) return { ...none, warning: "front matter is over 64 KB; read as text" };
  try {
    // The failsafe schema leaves every scalar as written: `1.10` and `no` stay what they look like.
    const data =
      format === "TOML"
        ? parseToml(source)
        : loadAll(asMeant(source), null, { schema: FAILSAFE_SCHEMA, json: true })[0];
    if (isRecord(data)) return { fields: toFields(data), lineCount: close + 1 };
    if (source.trim() === "") return { ...none, lineCount: close + 1 };
    // Prose between two horizontal rules, unless it was meant as fields (`title:No space`).
    return opensWithField ? salvage(inside, close + 1, "YAML front matter is not a list of `key: value`") : none;
  } catch (error) {
    const problem = `${format} front matter is broken (${describe(error, open + 1)})`;
    return inside.some((line) => fieldLine.test(line))
      ? salvage(inside, close + 1, problem)
      : { ...none, warning: problem };
  }
}

/**
 * Quotes the values that people write and YAML misreads: `Fix #42` and `#a #b`, which it cuts at the `#`, and a
 * wiki-link, which it takes for a list in a list. A comment with a space after its `#` stays one.
 */
function asMeant(yaml: string): string {
  if (!yaml.includes("#") && !yaml.includes("[[")) return yaml;
  const misread =
    /^([\p{L}_][\p{L}\p{N}_-]*:[ \t]+| *- +)(\[\[[^[\]\n]+\]\]|(?:[^\s"'[{|>#&*!][^\n#:]* )?#[^\s#][^\n]*)[ \t]*$/gmu;
  return yaml.replace(misread, (_, key, value) => key + JSON.stringify(value));
}

function describe(error: unknown, linesBefore: number): string {
  const { reason, mark, line } = error as { reason?: string; mark?: { line: number }; line?: number };
  const lineInside = mark ? mark.line + 1 : line;
  const cause = reason ?? messageOf(error).split("\n")[0];
  return lineInside === undefined ? `${cause}` : `line ${linesBefore + lineInside}: ${cause}`;
}

/** Takes what is plain in broken front matter, so that one bad line costs neither the title nor any word. */
function salvage(lines: readonly string[], lineCount: number, problem: string): FrontMatter {
  const data = new Map<string, string[]>();
  let key = "text";
  for (const line of lines) {
    const field = fieldLine.exec(line);
    if (field?.[1]) key = field[1];
    const value = (field?.[2] ?? line.replace(/^\s*- /, "")).trim();
    const isList = /^\[(?!\[)/.test(value);
    const values = isList ? value.replace(/^\[|\]$/g, "").split(",") : [value];
    const known = data.get(key) ?? [];
    for (const one of values) known.push(one.trim().replace(/^(["'])(.*)\1$/, "$2"));
    data.set(key, known);
  }
  return { fields: toFields(Object.fromEntries(data)), lineCount, warning: `${problem}; read line by line` };
}

export function toFieldKey(written: string): string {
  return written.replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, "_").toLowerCase();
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
  // In a table, the keys are often the content: `owners: {ana: lead}`.
  return nestedKeys.length > 0 ? fields.set("", nestedKeys) : fields;
}
