import { posix } from "node:path";
import { decodeText } from "../../text/decode.ts";
import type { SkillFile } from "../files.ts";
import { manifestPaths } from "../manifest.ts";
import { isShell, languageNamed, scanCode } from "./code.ts";
import { scanMarkdown } from "./markdown.ts";
import { scanProse } from "./prose.ts";
import { type Clue, cluesFrom, rulesFrom } from "./rules.ts";
import { fieldsNamed, scanCommandFields } from "./settings.ts";
import { secretFile } from "./signs.ts";

/** ELF, Windows, Mach-O, Java and WebAssembly. */
const executableMagic = /^(?:7f454c46|4d5a|feedfac[ef]|c[ef]faedfe|cafebabe|0061736d)/;
const compiledTypes = /^(?:exe|dll|so|dylib|node|jar|pyc|pyz|wasm|msi)$/;
/** A checkout from Windows marks every file as executable, so the mark says nothing about these. */
const mediaTypes = /^(?:png|jpe?g|gif|webp|ico|pdf|[ot]tf|woff2?|mp[34]|docx|xlsx|pptx)$/;
const documentTypes = /^(?:md|mdx|mdc|markdown|txt|rst)$/;
const settingsTypes = /^(?:json[c5]?|ya?ml|toml)$/;
const pageTypes = /^(?:html?|svg|vue|ipynb)$/;
const licence = /^(?:(?:un)?licen[cs]e|copying|notice|ofl)(?:-[\w.-]{1,20})?(?:\.txt|\.md)?$|-ofl\.txt$/i;
const declarations = /^(?:capabilities|scope|authority|requires[-_]?approval)$/i;
const linkTargetRules = rulesFrom({ secrets: [secretFile] });
const needsShell: Clue = { capability: "shell", kind: "instruction", at: 0 };

/** The extension, or the whole name of a file such as Makefile. */
function typeOf(path: string): string {
  return (posix.extname(path).slice(1) || posix.basename(path)).toLowerCase();
}

/** Undefined for a binary. A few control characters must not turn a script or a document into one. */
export function textOf(path: string, { bytes }: SkillFile): string | undefined {
  try {
    return decodeText(bytes).text;
  } catch {
    const type = typeOf(path);
    const isMeantAsText = languageNamed(type) || documentTypes.test(type) || bytes.toString("latin1", 0, 2) === "#!";
    return isMeantAsText ? bytes.toString().replace(/\r\n?/g, "\n") : undefined;
  }
}

export function isBinaryProgram(path: string, { kind, bytes }: SkillFile): boolean {
  const type = typeOf(path);
  const isMarked = kind === "executable" && !mediaTypes.test(type);
  return isMarked || compiledTypes.test(type) || executableMagic.test(bytes.toString("hex", 0, 4));
}

/** A file that is not known to be a document, a picture or a licence may be run, or be read by what is. */
export function kindOfFile(path: string, file: SkillFile): "document" | "inert" | "runnable" {
  const type = typeOf(path);
  if (file.bytes.toString("latin1", 0, 2) === "#!") return "runnable";
  if (documentTypes.test(type) && !/^requirements/i.test(posix.basename(path))) return "document";
  if (manifestPaths.includes(path)) return "document";
  const isInert = mediaTypes.test(type) || licence.test(posix.basename(path));
  return isInert && !isBinaryProgram(path, file) ? "inert" : "runnable";
}

export function scanText(path: string, { kind }: SkillFile, text: string): Clue[] {
  if (kind === "link") return cluesFrom(linkTargetRules, text, () => "instruction");
  const type = typeOf(path);
  const interpreter = /^#! ?(?:\S{0,100}\/)?(?:env (?:-\S{1,20} )?)?([a-z]{1,20})/.exec(text)?.[1];
  if (!interpreter && licence.test(posix.basename(path))) return [];
  if (documentTypes.test(type)) return scanMarkdown(text).concat(interpreter ? scanScript(text, interpreter) : []);
  if (interpreter) return scanScript(text, languageNamed(interpreter) ? interpreter : type);
  if (manifestPaths.includes(path)) return scanSettings(withoutDeclarations(text));
  if (settingsTypes.test(type)) return scanSettings(text);
  if (pageTypes.test(type)) return scanProse(text).concat(scanCode(text, "c-like"));

  const language = languageNamed(type);
  if (kind === "executable" || (language && isShell(language))) return scanScript(text, type);
  return language ? scanCode(text, language) : scanProse(text);
}

function scanScript(text: string, languageName: string): Clue[] {
  return [needsShell, ...scanCode(text, languageNamed(languageName) ?? "shell")];
}

function scanSettings(text: string): Clue[] {
  return scanProse(text).concat(scanCommandFields(text));
}

function withoutDeclarations(yaml: string): string {
  let rest = "";
  for (const { at, text } of fieldsNamed(declarations, yaml))
    rest += yaml.slice(rest.length, at) + "\n".repeat(text.length);
  return rest + yaml.slice(rest.length);
}
