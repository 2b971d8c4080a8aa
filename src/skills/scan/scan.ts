import { posix } from "node:path";
import { compareText } from "../../platform/collections.ts";
import { decodeText } from "../../text/encoding.ts";
import { redact } from "../../text/secrets/scan.ts";
import { type Capability, capabilities } from "../capabilities.ts";
import type { SkillFile, SkillFiles } from "../files.ts";
import { manifestPaths } from "../manifest.ts";
import type { CapabilityEvidence } from "../schemas.ts";
import { findCodeLanguage, isShell, scanCode } from "./code.ts";
import { findYamlFields, scanCommandFields, scanMarkdown } from "./markdown.ts";
import { compileRules, matchRules, type RuleMatch, secretFile } from "./patterns.ts";
import { scanProse } from "./prose.ts";

const maxExcerptChars = 160;

/**
 * Finds the capabilities that a skill's text and scripts show: one piece of evidence for each capability on a line,
 * ordered by path and line. This is a heuristic and not a sandbox. Nothing is run.
 */
export function scanSkill(files: SkillFiles): CapabilityEvidence[] {
  return [...files].sort(([a], [b]) => compareText(a, b)).flatMap(([path, file]) => scanFile(path, file));
}

function scanFile(path: string, file: SkillFile): CapabilityEvidence[] {
  const text = decodeSkillFile(path, file);
  if (text === undefined) {
    if (!isBinaryProgram(path, file)) return [];
    return [{ capability: "shell", kind: "instruction", path, line: 1, text: "(a binary executable)" }];
  }
  const revealed = revealHiddenText(text);
  const plain = normalizeForMatching(revealed);
  const matches = scanText(path, file, plain).sort((a, b) => a.at - b.at);
  if (matches.length === 0) return [];

  // The whole text is redacted at once, because a secret may span lines or cross the edge of an excerpt.
  const lines = redact(revealed).text.split("\n");
  return [...strongestByLine(matches, plain)].flatMap(([line, strongest]) =>
    capabilities.flatMap((capability) => {
      const ruleMatch = strongest[capability];
      if (!ruleMatch) return [];
      const excerpt = cutExcerpt(lines[line - 1] ?? "", plain.slice(ruleMatch.at, ruleMatch.at + 12));
      return { capability, kind: ruleMatch.kind, path, line, text: excerpt };
    }),
  );
}

/** The matches must be sorted by offset. An instruction outranks a mention. */
function strongestByLine(matches: readonly RuleMatch[], text: string) {
  const byLine = new Map<number, Partial<Record<Capability, RuleMatch>>>();
  let line = 1;
  let lineEnd = text.indexOf("\n");
  for (const ruleMatch of matches) {
    for (; lineEnd >= 0 && lineEnd < ruleMatch.at; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    const strongest = byLine.get(line) ?? {};
    const known = strongest[ruleMatch.capability];
    if (!known || (known.kind === "mention" && ruleMatch.kind === "instruction"))
      strongest[ruleMatch.capability] = ruleMatch;
    byLine.set(line, strongest);
  }
  return byLine;
}

/** The match is searched for again, because redaction may have moved it or removed its end. */
function cutExcerpt(wholeLine: string, startOfMatch: string): string {
  const line = wholeLine.trim();
  if (line.length <= maxExcerptChars) return line;
  const plain = normalizeForMatching(line);
  const prefixes = [12, 8, 4, 2].map((length) => startOfMatch.slice(0, length));
  const match = prefixes.find((prefix) => plain.includes(prefix)) ?? "";
  const at = line.includes(match) ? line.indexOf(match) : plain.indexOf(match);
  const start = Math.max(0, Math.min(at - maxExcerptChars / 4, line.length - maxExcerptChars));
  return line
    .slice(start, start + maxExcerptChars)
    .toWellFormed()
    .trim();
}

/** These are the magic numbers of ELF, Windows, Mach-O, Java and WebAssembly binaries. */
const executableMagic = /^(?:7f454c46|4d5a|feedfac[ef]|c[ef]faedfe|cafebabe|0061736d)/;
const compiledTypes = /^(?:exe|dll|so|dylib|node|jar|pyc|pyz|wasm|msi)$/;
/** A checkout from Windows marks every file as executable, so the mark is ignored for these types. */
const mediaTypes = /^(?:png|jpe?g|gif|webp|ico|pdf|[ot]tf|woff2?|mp[34]|docx|xlsx|pptx)$/;
const documentTypes = /^(?:md|mdx|mdc|markdown|txt|rst)$/;
const settingsTypes = /^(?:json[c5]?|ya?ml|toml)$/;
const pageTypes = /^(?:html?|svg|vue|ipynb)$/;
const licence = /^(?:(?:un)?licen[cs]e|copying|notice|ofl)(?:-[\w.-]{1,20})?(?:\.txt|\.md)?$|-ofl\.txt$/i;
const declarations = /^(?:capabilities|scope|authority|requires[-_]?approval)$/i;
const linkTargetRules = compileRules({ secrets: [secretFile] });
const needsShell: RuleMatch = { capability: "shell", kind: "instruction", at: 0 };

/** Returns the extension, or the whole name of a file such as Makefile. */
function fileTypeOf(path: string): string {
  return (posix.extname(path).slice(1) || posix.basename(path)).toLowerCase();
}

/** Returns undefined for a binary. A script or a document stays text even if it has a few control characters. */
export function decodeSkillFile(path: string, { bytes }: SkillFile): string | undefined {
  try {
    const { text, warning } = decodeText(bytes);
    if (!warning || bytes.includes(0)) return text;
    // An agent reads the file as UTF-8 whatever encoding was guessed, so a line with hidden or Chinese
    // characters in that reading is scanned both ways.
    const utf8Lines = bytes.toString().split(/\r\n?|\n/);
    const bothReadings = (line: string, index: number) =>
      /[\p{Default_Ignorable_Code_Point}\p{sc=Han}]/u.test(utf8Lines[index] ?? "")
        ? `${line} ${utf8Lines[index]}`
        : line;
    return text.split("\n").map(bothReadings).join("\n");
  } catch {
    const type = fileTypeOf(path);
    const isMeantAsText = findCodeLanguage(type) || documentTypes.test(type) || bytes.toString("latin1", 0, 2) === "#!";
    return isMeantAsText ? bytes.toString().replace(/\r\n?/g, "\n") : undefined;
  }
}

function isBinaryProgram(path: string, { kind, bytes }: SkillFile): boolean {
  const type = fileTypeOf(path);
  const isMarked = kind === "executable" && !mediaTypes.test(type);
  return isMarked || compiledTypes.test(type) || executableMagic.test(bytes.toString("hex", 0, 4));
}

/** Any file but a document, a picture or a licence counts as runnable, since a script may at least read it. */
export function classifyFile(path: string, file: SkillFile): "document" | "inert" | "runnable" {
  const type = fileTypeOf(path);
  if (file.bytes.toString("latin1", 0, 2) === "#!") return "runnable";
  if (documentTypes.test(type) && !/^requirements/i.test(posix.basename(path))) return "document";
  if (manifestPaths.includes(path)) return "document";
  const isInert = mediaTypes.test(type) || licence.test(posix.basename(path));
  return isInert && !isBinaryProgram(path, file) ? "inert" : "runnable";
}

function scanText(path: string, { kind }: SkillFile, text: string): RuleMatch[] {
  if (kind === "link") return matchRules(linkTargetRules, text, () => "instruction");
  const type = fileTypeOf(path);
  const interpreter = /^#! ?(?:\S{0,100}\/)?(?:env (?:-\S{1,20} )?)?([a-z]{1,20})/.exec(text)?.[1];
  if (!interpreter && licence.test(posix.basename(path))) return [];
  if (documentTypes.test(type)) return scanMarkdown(text).concat(interpreter ? scanScript(text, interpreter) : []);
  if (interpreter) return scanScript(text, findCodeLanguage(interpreter) ? interpreter : type);
  if (manifestPaths.includes(path)) return scanSettings(withoutDeclarations(text));
  if (settingsTypes.test(type)) return scanSettings(text);
  if (pageTypes.test(type)) return scanProse(text).concat(scanCode(text, "c-like"));

  const language = findCodeLanguage(type);
  if (kind === "executable" || (language && isShell(language))) return scanScript(text, type);
  return language ? scanCode(text, language) : scanProse(text);
}

function scanScript(text: string, languageName: string): RuleMatch[] {
  return [needsShell, ...scanCode(text, findCodeLanguage(languageName) ?? "shell")];
}

function scanSettings(text: string): RuleMatch[] {
  return scanProse(text).concat(scanCommandFields(text));
}

function withoutDeclarations(yaml: string): string {
  let rest = "";
  for (const { at, text } of findYamlFields(declarations, yaml))
    rest += yaml.slice(rest.length, at) + "\n".repeat(text.length);
  return rest + yaml.slice(rest.length);
}

const tagCharacter = /[\u{E0020}-\u{E007E}]/gu;
const invisible = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|(?![\n\t])\p{Cc}/gu;

/** Drops what a person cannot see, but spells out Unicode tag characters, which a model reads as ASCII. */
export function revealHiddenText(text: string): string {
  return text
    .replace(tagCharacter, (tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) - 0xe0000))
    .replace(invisible, "");
}

/** Returns the text that rules are matched against. Line numbers do not change. */
function normalizeForMatching(text: string): string {
  return (
    text
      // Marks are removed first, because normalising a long run of them takes quadratic time.
      .replace(/[\p{M}\uFF9E\uFF9F]/gu, "")
      .normalize("NFKC")
      .replace(/(?<=\S)[ \t]{2,}|(?<=\S)\t|[\u2028\u2029]/g, " ")
  );
}
