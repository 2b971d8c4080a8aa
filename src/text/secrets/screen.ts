import { AmsError } from "../../platform/errors.ts";
import { stripColours, type TextSpan, toPlainText } from "../plain-text.ts";
import { type AllowList, describeSecrets, redact, replaceSpans } from "./scan.ts";

// All text that AMS stores or sends is screened here: cleaned, stripped of `<private>` parts, and checked for secrets.
// Cleaning comes first, so that an invisible character cannot split a tag or a secret.

export interface Screened {
  readonly text: string;
  /** Describes what was removed and on which line, without quoting it. */
  readonly found: string[];
}

/** Returns plain text without its `<private>` parts and with its secrets redacted. `found` lists the secrets. */
export function screen(original: string, allowed?: AllowList): Screened {
  return redact(stripPrivate(toPlainText(original)), allowed);
}

/** Screens a file that a user saved. Line numbers are kept, and `found` lists private text as well as secrets. */
export function screenFile(original: string, allowed?: AllowList): Screened {
  const text = stripColours(original);
  const privateSpans = findPrivateSpans(text)
    .filter((span) => containsWords(text, span))
    .map((span) => ({ ...span, kind: "private text" }));
  const withoutPrivate = replaceSpans(text, privateSpans, "");
  const redacted = redact(withoutPrivate.text, allowed);
  return { text: redacted.text, found: [...redacted.found, ...withoutPrivate.found] };
}

/** Screens a label, such as the query in a usage event. A label that is entirely private becomes "(private)". */
function screenLabel(original: string, allowed?: AllowList): string {
  const { text } = screen(original, allowed);
  return isAllPrivate(original, text) ? privateLabel : text;
}

/**
 * Screens every string in a caller's input, redacting secrets. Use it for input that is not stored, such as a query.
 */
export function redactInput<T>(input: T, allowed?: AllowList): T {
  return mapStrings(input, "", (original) => screenLabel(original, allowed));
}

/**
 * Screens every string in a caller's input for storage. A secret is an error, since the caller can still reword the
 * text. An entirely private list entry is dropped, and an entirely private required field is an error.
 */
export function screenInput<T>(input: T, allowed: AllowList, name = ""): T {
  return mapStrings(input, name, (original, field) => {
    const { text, found } = screen(original, allowed);
    rejectFoundSecrets(field, found);
    if (!isAllPrivate(original, text)) return text;
    if (/\.\d+(?:\.content)?$/.test(field)) return undefined;
    if (!requiredField.test(field)) return privateLabel;
    throw new AmsError("INVALID_INPUT", `${field}: is all private`, "Give a text that may be stored.");
  });
}

export function rejectFoundSecrets(field: string, found: readonly string[]): void {
  if (found.length === 0) return;
  const fix =
    "Take it out, or say where it is kept. If it is no secret, add it to secrets.allow in repo.json or the global configuration.";
  throw new AmsError("SECRET_DETECTED", `${field} ${describeSecrets(found)}, so nothing was written.`, fix);
}

const privateLabel = "(private)";
/** The fields without which there is nothing to store. */
const requiredField = /^(?:text|content|body|task|goal|proposed_changes|name|(?:target_)?path)$/;

const isAllPrivate = (original: string, screened: string) =>
  screened.trim() === "" && toPlainText(original).trim() !== "";

/**
 * Maps every string in a nested value. If `change` returns undefined, the list entry that holds the string is dropped.
 */
function mapStrings<T>(input: T, field: string, change: (text: string, field: string) => string | undefined): T {
  if (typeof input === "string") return change(input, field) as T;
  if (typeof input !== "object" || input === null) return input;
  const entries = Object.entries(input).map(([key, value]) => {
    const changed = mapStrings(value, field ? `${field}.${key}` : key, change);
    return { key, changed, isLeftOut: changed === undefined && value !== undefined };
  });
  if (Array.isArray(input)) return entries.filter(({ isLeftOut }) => !isLeftOut).map(({ changed }) => changed) as T;
  if (entries.some(({ isLeftOut }) => isLeftOut)) return undefined as T;
  return Object.fromEntries(entries.map(({ key, changed }) => [key, changed])) as T;
}

/** `<private key>` is a placeholder in a command, so the tag may only have attributes of the form `name="value"`. */
const privateTag = /<(\/?)private(?:\s+[\w-]{1,40}=(?:"[^"<>]{0,200}"|'[^'<>]{0,200}')){0,4}\s*>/gi;

/**
 * Finds each span from `<private>` to its `</private>`. Tags may nest, and an unclosed tag runs to the end of the text.
 */
function findPrivateSpans(text: string): TextSpan[] {
  if (!text.includes("<")) return [];
  const spans: TextSpan[] = [];
  let start = 0;
  let depth = 0;
  const tags = [...text.matchAll(privateTag)];
  const lastClosing = tags.findLast(([, closes]) => closes)?.index ?? -1;
  for (const { index, 0: original, 1: closes } of tags) {
    // An unclosed tag that is alone in a code span is only being mentioned.
    if (index > lastClosing && text[index - 1] === "`" && text[index + original.length] === "`") continue;
    if (depth === 0) start = index;
    depth = closes ? Math.max(0, depth - 1) : depth + 1;
    if (depth === 0) spans.push({ start, end: index + original.length });
  }
  return depth > 0 ? [...spans, { start, end: text.length }] : spans;
}

/** False for tags with no word between them, as in a note that explains `<private>…</private>`. */
function containsWords(text: string, { start, end }: TextSpan): boolean {
  return /[\p{L}\p{N}]/u.test(text.slice(start, end).replace(privateTag, ""));
}

export function stripPrivate(text: string): string {
  let result = "";
  let copiedTo = 0;
  for (const { start, end } of findPrivateSpans(text)) {
    result += text.slice(copiedTo, start);
    copiedTo = end;
  }
  return result + text.slice(copiedTo);
}
