import { isRecord } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Fields, toFields } from "./front-matter.ts";
import { parseOutline } from "./outline.ts";

/** The lines from an opening marker to its closing one, from 0, the end excluded. */
export interface MarkedSection {
  readonly start: number;
  readonly end: number;
  /** The JSON of its opening marker. */
  readonly attributes: string;
}

const opening = /^ {0,3}<!--\s*ams:item\b(.*)-->\s*$/;
const closing = /^ {0,3}<!--\s*\/ams:item\s*-->\s*$/;

export function isMarker(line: string): boolean {
  return opening.test(line) || closing.test(line);
}

/** An item as it is stored. No text can pass for a marker. */
export function renderMarkedItem(fields: Record<string, unknown>, text: string): string {
  const body = escapeMarkers(text);
  return `${renderMarker({ ...fields, sum: sumOf(body) })}\n${body}\n<!-- /ams:item -->\n`;
}

/** No value can end the comment early. */
export function renderMarker(fields: Record<string, unknown>): string {
  const json = JSON.stringify(fields).replace(/[<>]|-(?=-)/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  return `<!-- ams:item ${json} -->`;
}

const sumOf = (body: string) => fingerprint(body).slice(0, 8);

/** Whether an item's text is still the one that `renderMarkedItem` was given. */
export function matchesChecksum(item: string): boolean {
  const [marker = "", ...rest] = item.trimEnd().split(/\r?\n/);
  return marker.includes(`"sum":"${sumOf(rest.slice(0, -1).join("\n"))}"`);
}

export function escapeMarkers(text: string): string {
  return text.replace(/<(?=!--\s*\/?ams:item)/g, "&lt;");
}

/** The lines of a section, with its markers blanked so that line numbers stay true. */
export function linesInside(lines: readonly string[], { start, end }: MarkedSection): string[] {
  return lines.slice(start, end).map((line) => (isMarker(line) ? "" : line));
}

export function markedItemId(lines: readonly string[], section: MarkedSection, path: string): string {
  return (
    parseMarkerFields(section)?.get("id")?.[0] ??
    fingerprint(`${path}\n${linesInside(lines, section).join("\n")}`).slice(0, 12)
  );
}

/**
 * Finds the items that a file marks with `<!-- ams:item {"id":"…"} -->` and `<!-- /ams:item -->`.
 * An opening marker in a code block is an example, but a closing one always counts, so that an item
 * with an unclosed fence cannot swallow those after it.
 */
export function findMarkedSections(lines: readonly string[], warn: (message: string) => void): MarkedSection[] {
  const markers = lines.flatMap((line, index) => (line.includes("ams:item") && isMarker(line) ? [index] : []));
  const sections: MarkedSection[] = [];
  let proseStart = 0;
  let fenceEnd = 0;
  for (const [position, start] of markers.entries()) {
    const attributes = opening.exec(lines[start] ?? "")?.[1];
    if (attributes === undefined || start < fenceEnd) continue;
    const fence = findEnclosingFence(lines, proseStart, start);
    if (fence) {
      proseStart = fenceEnd = fence.end;
      continue;
    }
    const next = markers[position + 1];
    const isClosed = next !== undefined && closing.test(lines[next] ?? "");
    const end = isClosed ? next + 1 : (next ?? lines.length);
    if (!isClosed) warn(`line ${start + 1}: the item has no closing marker`);
    sections.push({ start, end, attributes });
    proseStart = end;
  }
  return sections;
}

/** The code block that `line` is in, looking from `from` on. */
export function findEnclosingFence(
  lines: readonly string[],
  from: number,
  line: number,
): { fence: string; end: number } | undefined {
  const before = lines.slice(from, line + 1).join("\n");
  const last = /```|~~~/.test(before) ? parseOutline(before).blocks.at(-1) : undefined;
  if (last?.kind !== "code") return undefined;
  const fence = /`+|~+/.exec(lines[from + last.line] ?? "")?.[0] ?? "```";
  const closesFence = new RegExp(`^ {0,3}${fence}+\\s*$`);
  let end = line + 1;
  while (end < lines.length && !closesFence.test(lines[end] ?? "")) end++;
  return { fence, end: end + 1 };
}

/** Undefined if the marker is not a JSON object. */
export function parseMarkerFields({ attributes }: MarkedSection): Fields | undefined {
  try {
    const data: unknown = JSON.parse(attributes.trim() || "{}");
    return isRecord(data) ? toFields(data) : undefined;
  } catch {
    return undefined;
  }
}
