import { AmsError } from "../../platform/errors.ts";
import { stripColours, type TextSpan, toPlainText } from "../plain-text.ts";
import { type AllowList, describeSecrets, redact, replaceSpans } from "./scan.ts";

// The one screen for text that is stored or sent. It cleans first, so that nothing invisible can split a tag or a secret.

export interface Screened {
  readonly text: string;
  /** What was taken out and on which line, without quoting it. */
  readonly found: string[];
}

/** Plain text, without its `<private>` parts and with its secrets redacted. `found` lists the secrets. */
export function screen(written: string, allowed?: AllowList): Screened {
  return redact(stripPrivate(toPlainText(written)), allowed);
}

/** For a file that a user saved: every line stays where it is, and `found` lists private text too. */
export function screenFile(written: string, allowed?: AllowList): Screened {
  const text = stripColours(written);
  const hidden = findPrivateSpans(text).filter((span) => hidesWords(text, span));
  const open = replaceSpans(
    text,
    hidden.map((span) => ({ ...span, kind: "private text" })),
    "",
  );
  const redacted = redact(open.text, allowed);
  return { text: redacted.text, found: [...redacted.found, ...open.found] };
}

/** A label, such as a query in a usage event, stands for the text even if all of it is private. */
export function screenLabel(written: string, allowed?: AllowList): string {
  const { text } = screen(written, allowed);
  return isAllPrivate(written, text) ? privateLabel : text;
}

/** Every string of a caller's input, screened. Secrets are redacted, which suits a question. */
export function redactInput<T>(input: T, allowed?: AllowList): T {
  return mapStrings(input, "", (written) => screenLabel(written, allowed));
}

/** Every string of a caller's input as it may be stored. A secret is refused, since the caller can still reword it. */
export function screenInput<T>(input: T, allowed: AllowList, name = ""): T {
  return mapStrings(input, name, (written, field) => {
    const { text, found } = screen(written, allowed);
    rejectFoundSecrets(field, found);
    if (!isAllPrivate(written, text)) return text;
    if (/\.\d+(?:\.content)?$/.test(field)) return undefined;
    if (!mainField.test(field)) return privateLabel;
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
/** Without one of these there is nothing to store. */
const mainField = /^(?:text|content|body|task|goal|proposed_changes|name|(?:target_)?path)$/;

const isAllPrivate = (written: string, screened: string) =>
  screened.trim() === "" && toPlainText(written).trim() !== "";

/** Where `change` gives undefined, the entry of the list that holds that string is left out. */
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

/** `<private key>` is a placeholder in a command, so only a real attribute is taken. */
const tag = /<(\/?)private(?:\s+[\w-]{1,40}=(?:"[^"<>]{0,200}"|'[^'<>]{0,200}')){0,4}\s*>/gi;

/** From each `<private>` through its `</private>`. They may nest, and one that is never closed runs to the end. */
export function findPrivateSpans(text: string): TextSpan[] {
  if (!text.includes("<")) return [];
  const spans: TextSpan[] = [];
  let [start, depth] = [0, 0];
  const tags = [...text.matchAll(tag)];
  const lastClosing = tags.findLast(([, closes]) => closes)?.index ?? -1;
  for (const { index, 0: written, 1: closes } of tags) {
    // Alone in a code span and never closed, it is only being talked about.
    if (index > lastClosing && text[index - 1] === "`" && text[index + written.length] === "`") continue;
    if (depth === 0) start = index;
    depth = closes ? Math.max(0, depth - 1) : depth + 1;
    if (depth === 0) spans.push({ start, end: index + written.length });
  }
  return depth > 0 ? [...spans, { start, end: text.length }] : spans;
}

/** False for tags with no word between them, as in a note that explains `<private>…</private>`. */
export function hidesWords(text: string, { start, end }: TextSpan): boolean {
  return /[\p{L}\p{N}]/u.test(text.slice(start, end).replace(tag, ""));
}

export function stripPrivate(text: string): string {
  let [kept, done] = ["", 0];
  for (const { start, end } of findPrivateSpans(text)) [kept, done] = [kept + text.slice(done, start), end];
  return kept + text.slice(done);
}
