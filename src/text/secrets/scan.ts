import { matchesWildcards } from "../../platform/strings.ts";
import { findByContext } from "./by-context.ts";
import { findByFormat } from "./by-format.ts";
import { findByName } from "./by-name.ts";
import { findPrivateKeys } from "./private-keys.ts";
import type { Secret } from "./values.ts";

// Finds and redacts secrets. The rules are in the files beside this one.

/** Values that only look like secrets. `*` stands for any characters. */
export type AllowList = readonly string[];

/** Returns the secrets in order. Overlapping matches are joined into one. */
export function findSecrets(text: string, allowed: AllowList = []): Secret[] {
  const secrets: Secret[] = [];
  const found = [...findByFormat(text), ...findByName(text), ...findByContext(text), ...findPrivateKeys(text)];
  let allowedUntil = 0;
  for (const secret of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = secrets.at(-1);
    // Another rule may have found a part of an allowed value.
    if (secret.end <= allowedUntil) continue;
    if (allowed.some((entry) => matchesWildcards(entry, text.slice(secret.start, secret.end)))) {
      allowedUntil = secret.end;
      continue;
    }
    if (!last || secret.start >= last.end) secrets.push(secret);
    else secrets[secrets.length - 1] = { ...last, end: Math.max(last.end, secret.end) };
  }
  return secrets;
}

const maxPasses = 10;

/** Replaces each secret with `[REDACTED]`, keeping line numbers. `found` describes the secrets without quoting them. */
export function redact(text: string, allowed?: AllowList): { text: string; found: string[] } {
  let redacted = { text, found: [] as string[] };
  // Redacting one entry of a list brings the next close enough to its name to match. The passes repeat so that a later
  // scan finds nothing new.
  for (let pass = 0; pass < maxPasses; pass++) {
    const secrets = findSecrets(redacted.text, allowed);
    if (secrets.length === 0) break;
    const next = replaceSpans(redacted.text, secrets, "[REDACTED]");
    redacted = { text: next.text, found: redacted.found.concat(next.found) };
  }
  return redacted;
}

/** Replaces each span with `replacement`, keeping its line ends. The spans must be in order and must not overlap. */
export function replaceSpans(
  text: string,
  spans: readonly Secret[],
  replacement: string,
): { text: string; found: string[] } {
  const found: string[] = [];
  let redacted = "";
  let copiedTo = 0;
  let line = 1;
  const lineEnds = (from: number, to: number) => text.slice(from, to).replace(/[^\n]+/g, "");
  for (const { kind, start, end } of spans) {
    line += lineEnds(copiedTo, start).length;
    found.push(`${kind} on line ${line}`);
    redacted += `${text.slice(copiedTo, start)}${replacement}${lineEnds(start, end)}`;
    line += lineEnds(start, end).length;
    copiedTo = end;
  }
  return { text: redacted + text.slice(copiedTo), found };
}

export function describeSecrets(found: readonly string[]): string {
  return `holds what looks like ${found.slice(0, 3).join(", ")}${found.length > 3 ? ` and ${found.length - 3} more` : ""}`;
}
