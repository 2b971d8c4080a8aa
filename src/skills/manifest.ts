import { FAILSAFE_SCHEMA, load, YAMLException } from "js-yaml";
import { isRecord } from "../platform/collections.ts";
import { AmsError, messageOf } from "../platform/errors.ts";
import { decodeText } from "../text/encoding.ts";
import { readFrontMatter, toFieldKey } from "../text/markdown/front-matter.ts";
import { authorities, type Capability, capabilities, type SkillAuthority } from "./capabilities.ts";
import type { SkillFiles } from "./files.ts";

/** What a skill says about itself, in the front matter of SKILL.md and in skill.yaml. */
export interface SkillManifest {
  name?: string;
  description?: string;
  capabilities: Capability[];
  scope?: string;
  requiresApproval: boolean;
  authority?: SkillAuthority;
  warnings: string[];
}

type Warn = (problem: string) => void;

/** Only the first of these files that exists is read. */
export const manifestPaths = ["skill.yaml", "skill.yml"];

const maxBytes = 64 * 1024;
/** A limit on the YAML with its aliases expanded, in characters. Each is counted once for every level above it. */
const maxExpandedSize = 2_000_000;
const skillName = /^[a-z0-9]+(-[a-z0-9]+)*$/;
const maxNameLength = 64;
const maxDescriptionLength = 1024;

/** Throws only if skill.yaml cannot be parsed, since what it declares is then unknown. */
export function readSkillManifest(files: SkillFiles): SkillManifest {
  const warnings: string[] = [];
  const warnAbout = (path: string) => (problem: string) => warnings.push(`${path}: ${problem}`);
  const identity = readIdentity(files, warnAbout("SKILL.md"));
  const [path, ignored] = manifestPaths.filter((name) => files.has(name));
  if (!path) return { ...identity, capabilities: [], requiresApproval: false, warnings };

  if (ignored) warnAbout(ignored)(`ignored, because there is a ${path}`);
  const fields = parseFields(files, path);
  const warn = warnAbout(path);
  return {
    ...identity,
    capabilities: readCapabilities(fields.get("capabilities"), warn),
    scope: readText("scope", fields.get("scope"), warn),
    requiresApproval: readApproval(fields.get("requires_approval"), warn),
    authority: readAuthority(fields.get("authority"), warn),
    warnings,
  };
}

function readIdentity(files: SkillFiles, warn: Warn): Pick<SkillManifest, "name" | "description"> {
  const fields = readSkillFields(files, warn);
  if (!fields) return {};
  const [name, description] = ["name", "description"].map((key) => fields.get(key)?.join(", "));
  if (!name) warn("front matter has no name");
  else if (name.length > maxNameLength || !skillName.test(name))
    warn(`name ${quote(name)} should be up to ${maxNameLength} of a-z and 0-9, with single hyphens between them`);
  if (!description) warn("front matter has no description");
  else if ([...description].length > maxDescriptionLength)
    warn(`description is over ${maxDescriptionLength} characters`);
  return { name, description };
}

function readSkillFields(files: SkillFiles, warn: Warn) {
  try {
    const file = files.get("SKILL.md");
    if (!file) return void warn("missing");
    const { fields, lineCount, warning } = readFrontMatter(decodeText(file.bytes).text.split("\n"));
    if (warning || lineCount === 0) warn(warning ?? "no front matter, so no name or description");
    return lineCount > 0 ? fields : undefined;
  } catch (error) {
    return void warn(messageOf(error));
  }
}

function parseFields(files: SkillFiles, path: string): Map<string, unknown> {
  try {
    const file = files.get(path);
    if (!file || file.kind === "link") throw new Error("it is a link, not a file");
    if (file.bytes.length > maxBytes) throw new Error(`it is over ${maxBytes / 1024} KB`);
    const data = parseYaml(decodeText(file.bytes).text) ?? {};
    if (!isRecord(data)) throw new Error("line 1: expected fields of the form `key: value`");
    return new Map(Object.entries(data).map(([key, value]) => [toFieldKey(key), value]));
  } catch (error) {
    const cause =
      error instanceof YAMLException && error.mark ? `line ${error.mark.line + 1}: ${error.reason}` : messageOf(error);
    const fix = `Make ${path} a short YAML file with fields such as \`capabilities: [shell, network]\`.`;
    throw new AmsError("INVALID_INPUT", `${path} cannot be read: ${cause}.`, fix);
  }
}

/** Every scalar stays a string. Each node is measured as it closes, which stops an alias bomb before it grows. */
function parseYaml(source: string): unknown {
  let budget = maxExpandedSize;
  return load(source, {
    schema: FAILSAFE_SCHEMA,
    listener(event, { result, line }) {
      const pending: unknown[] = event === "close" ? [result] : [];
      for (const value of pending) {
        const inner = typeof value === "object" && value ? Object.values(value) : [];
        budget -= typeof value === "string" ? value.length : inner.length;
        if (budget < 0) throw new Error(`line ${line + 1}: its aliases expand to too much`);
        pending.push(...inner);
      }
    },
  });
}

function readCapabilities(value: unknown, warn: Warn): Capability[] {
  const declared = new Set<Capability>();
  for (const entry of entriesOf(value, warn)) {
    const name = typeof entry === "string" && entry.trim().toLowerCase().replaceAll("_", "-");
    const known = capabilities.find((capability) => capability === name);
    if (known) declared.add(known);
    else warn(`unknown capability ${quote(entry)}; the known ones are ${capabilities.join(", ")}`);
  }
  return capabilities.filter((capability) => declared.has(capability));
}

function entriesOf(value: unknown, warn: Warn): unknown[] {
  if (isEmpty(value)) return [];
  if (Array.isArray(value)) return value;
  if (!isRecord(value))
    return String(value)
      .split(/[,，、]/)
      .filter((entry) => entry.trim() !== "");
  return Object.keys(value).filter((key) => readBoolean(`capabilities.${key}`, value[key], warn));
}

function readApproval(value: unknown, warn: Warn): boolean {
  return Array.isArray(value) ? value.length > 0 : readBoolean("requires_approval", value, warn);
}

/** An unclear value counts as true, because true only asks a person, while false would skip the approval. */
function readBoolean(field: string, value: unknown, warn: Warn): boolean {
  const word = typeof value === "string" ? value.trim().toLowerCase() : "";
  if (isEmpty(value) || ["false", "no", "off"].includes(word)) return false;
  if (!["true", "yes", "on"].includes(word))
    warn(`${field} should be true or false, not ${quote(value)}; read as true`);
  return true;
}

function readAuthority(value: unknown, warn: Warn): SkillAuthority | undefined {
  const text = readText("authority", value, warn);
  const known = authorities.find((authority) => authority === text?.toLowerCase());
  if (text && !known) warn(`unknown authority ${quote(text)}; the known ones are ${authorities.join(", ")}`);
  return known;
}

function readText(field: string, value: unknown, warn: Warn): string | undefined {
  if (isEmpty(value)) return undefined;
  if (typeof value === "string") return value.trim();
  warn(`${field} should be text, not ${quote(value)}`);
  return undefined;
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || value === "" || value === "~" || value === "null";
}

function quote(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > 80 ? `${text.slice(0, 79)}…` : text;
}
