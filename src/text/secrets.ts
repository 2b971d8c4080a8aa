import { matchesWildcards } from "../platform/wildcards.ts";
import { findPrivateKeys } from "./private-keys.ts";
import { findByForm, type Secret } from "./secret-forms.ts";
import { findByFormat } from "./secret-tokens.ts";

/** Values that only look like secrets. `*` stands for any characters. */
export type AllowList = readonly string[];

/** In order, and apart. */
export function findSecrets(text: string, allowed: AllowList = []): Secret[] {
  const secrets: Secret[] = [];
  const found = [...findByFormat(text), ...findByForm(text), ...findPrivateKeys(text)];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1);
    if (allowed.some((entry) => matchesWildcards(entry, text.slice(secret.start, secret.end)))) continue;
    if (!last || secret.start >= last.end) secrets.push(secret);
    else secrets[secrets.length - 1] = { ...last, end: Math.max(last.end, secret.end) };
  }
  return secrets;
}

/** Keeps every line where it was. `found` says what was taken out, without quoting it. */
export function redact(text: string, allowed?: AllowList): { text: string; found: string[] } {
  return replaceSpans(text, findSecrets(text, allowed), "[REDACTED]");
}

/** The spans are in order, and apart. Their line ends stay. */
export function replaceSpans(text: string, spans: readonly Secret[], mark: string): { text: string; found: string[] } {
  const found: string[] = [];
  let [redacted, done, line] = ["", 0, 1];
  const lineEnds = (from: number, to: number) => text.slice(from, to).replace(/[^\n]+/g, "");
  for (const { kind, start, end } of spans) {
    line += lineEnds(done, start).length;
    found.push(`${kind} on line ${line}`);
    redacted += `${text.slice(done, start)}${mark}${lineEnds(start, end)}`;
    line += lineEnds(start, end).length;
    done = end;
  }
  return { text: redacted + text.slice(done), found };
}

export function describeSecrets(found: readonly string[]): string {
  return `holds what looks like ${found.slice(0, 3).join(", ")}${found.length > 3 ? ` and ${found.length - 3} more` : ""}`;
}
