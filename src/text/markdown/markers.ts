import { isRecord } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Fields, toFields } from "./front-matter.ts";
import { parseOutline } from "./outline.ts";

// Markers are the HTML comments that let one note hold several items: `<!-- ams:item {…} -->` and `<!-- /ams:item -->`.

/** The lines from an opening marker to its closing marker, counted from 0 with `end` exclusive. */
export interface MarkedSection {
  readonly start: number;
  readonly end: number;
  /** The JSON in the opening marker. */
  readonly attributes: string;
}

const openingMarker = /^ {0,3}<!--\s*ams:item\b(.*)-->\s*$/;
const closingMarker = /^ {0,3}<!--\s*\/ams:item\s*-->\s*$/;

export function isMarker(line: string): boolean {
  return openingMarker.test(line) || closingMarker.test(line);
}

/** Renders an item as it is stored. Anything in the text that looks like a marker is escaped. */
export function renderMarkedItem(fields: Record<string, unknown>, text: string): string {
  const body = escapeMarkers(text);
  return `${renderMarker({ ...fields, sum: checksum(body) })}\n${body}\n<!-- /ams:item -->\n`;
}

/** Renders an opening marker, escaped so that no value can end the comment early. */
export function renderMarker(fields: Record<string, unknown>): string {
  const json = JSON.stringify(fields).replace(/[<>]|-(?=-)/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  return `<!-- ams:item ${json} -->`;
}

const checksum = (body: string) => fingerprint(body).slice(0, 8);

/** Whether an item's text is unchanged since `renderMarkedItem` wrote it. */
export function matchesChecksum(item: string): boolean {
  const [marker = "", ...rest] = item.trimEnd().split(/\r?\n/);
  return marker.includes(`"sum":"${checksum(rest.slice(0, -1).join("\n"))}"`);
}

export function escapeMarkers(text: string): string {
  return text.replace(/<(?=!--\s*\/?ams:item)/g, "&lt;");
}

/** Returns a section's lines with the markers blanked, so that line numbers do not shift. */
export function linesInside(lines: readonly string[], { start, end }: MarkedSection): string[] {
  return lines.slice(start, end).map((line) => (isMarker(line) ? "" : line));
}

/** Returns the id in the marker. An item without one is identified by its path and text. */
export function markedItemId(lines: readonly string[], section: MarkedSection, path: string): string {
  return (
    parseMarkerFields(section)?.get("id")?.[0] ??
    fingerprint(`${path}\n${linesInside(lines, section).join("\n")}`).slice(0, 12)
  );
}

/**
 * Finds a file's marked items. An opening marker inside a code block is only an example. A closing marker always
 * counts, so that an item with an unclosed fence cannot swallow the items after it.
 */
export function findMarkedSections(lines: readonly string[], warn: (message: string) => void): MarkedSection[] {
  const markers = lines.flatMap((line, index) => (line.includes("ams:item") && isMarker(line) ? [index] : []));
  const sections: MarkedSection[] = [];
  let proseStart = 0;
  let fenceEnd = 0;
  for (const [position, start] of markers.entries()) {
    const attributes = openingMarker.exec(lines[start] ?? "")?.[1];
    if (attributes === undefined || start < fenceEnd) continue;
    const fence = findEnclosingFence(lines, proseStart, start);
    if (fence) {
      proseStart = fenceEnd = fence.end;
      continue;
    }
    const next = markers[position + 1];
    const isClosed = next !== undefined && closingMarker.test(lines[next] ?? "");
    const end = isClosed ? next + 1 : (next ?? lines.length);
    if (!isClosed) warn(`line ${start + 1}: the item has no closing marker`);
    sections.push({ start, end, attributes });
    proseStart = end;
  }
  return sections;
}

/** Finds the code block that contains `line`, parsing from the line `from`. */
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

/** Returns undefined if the marker is not a JSON object. */
export function parseMarkerFields({ attributes }: MarkedSection): Fields | undefined {
  try {
    const data: unknown = JSON.parse(attributes.trim() || "{}");
    return isRecord(data) ? toFields(data) : undefined;
  } catch {
    return undefined;
  }
}
