import type { Span } from "./split.ts";

/** `<private key>` is a placeholder in a command, so only a real attribute is taken. */
const tag = /<(\/?)private(?:\s+[\w-]{1,40}=(?:"[^"<>]{0,200}"|'[^'<>]{0,200}')){0,4}\s*>/gi;

/** From each `<private>` through its `</private>`. They may nest, and one that is never closed runs to the end. */
export function findPrivate(text: string): Span[] {
  if (!text.includes("<")) return [];
  const spans: Span[] = [];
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
export function hidesWords(text: string, { start, end }: Span): boolean {
  return /[\p{L}\p{N}]/u.test(text.slice(start, end).replace(tag, ""));
}

export function withoutPrivate(text: string): string {
  let [kept, done] = ["", 0];
  for (const { start, end } of findPrivate(text)) [kept, done] = [kept + text.slice(done, start), end];
  return kept + text.slice(done);
}
