import { uniq } from "es-toolkit";
import type { ChatRef } from "../chat/turn.ts";
import { type DateText, parseDate } from "../dates/calendar.ts";
import { stripBlobs } from "../markdown/blobs.ts";
import type { Fields } from "../markdown/front-matter.ts";
import { type ItemLink, resolveReference } from "../markdown/links.ts";
import { normaliseLabel, normaliseType } from "./kinds.ts";

/** What an item says of its own truth: how long it holds, and what it rests on. Named as in front matter. */
export interface ItemDetails {
  readonly expires_at?: DateText;
  readonly review_after?: DateText;
  /** When a person last said that it still holds. */
  readonly verified?: DateText;
  readonly outcome?: string;
  readonly confidence?: number;
  readonly evidence?: readonly string[];
  /** The ids of the sessions and items that it was drawn from. */
  readonly sources?: readonly string[];
  readonly entities?: readonly string[];
  /** Project files that it is about, besides those that its text names. */
  readonly files?: readonly string[];
  /** `path@hash` for each file, as it was when the item was approved or verified. */
  readonly cited?: readonly string[];
}

/** Their values are no words to search for. */
export const unsearchedDetails = ["expires_at", "expires", "review_after", "verified", "confidence", "cited"];

const maxEntries = 50;

export function readDetails(fields: Fields, warn: (message: string) => void): ItemDetails {
  const list = (...keys: string[]) => {
    const values = keys.flatMap((key) => fields.get(key) ?? []).slice(0, maxEntries);
    return values.length > 0 ? values : undefined;
  };
  const commaList = (key: string, most = maxEntries) =>
    list(key) &&
    (fields.get(key) ?? [])
      .flatMap((value) => value.split(/[,，、]/).flatMap((entry) => entry.trim() || []))
      .slice(0, most);
  const date = (...keys: string[]) => {
    const written = list(...keys)?.[0];
    // `verified: true` is common, and says nothing of when.
    if (written === undefined || /^(true|false|yes|no|never)$/i.test(written)) return undefined;
    const parsed = parseDate(written);
    if (!parsed) warn(`${keys[0]}: "${written.slice(0, 60)}" is unreadable or ambiguous; write it as YYYY-MM-DD`);
    return parsed;
  };
  const details: ItemDetails = {
    expires_at: date("expires_at", "expires"),
    review_after: date("review_after"),
    verified: date("verified"),
    outcome: list("outcome")?.[0]?.slice(0, 100).toWellFormed(),
    confidence: toShare(list("confidence")?.[0]),
    evidence: list("evidence"),
    sources: list("source", "sources"),
    entities: commaList("entities"),
    files: commaList("files", Number.POSITIVE_INFINITY),
    cited: list("cited"),
  };
  return Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined));
}

/** `0.8` or `80%`. */
function toShare(written = ""): number | undefined {
  const [, digits, percent] = /^(\d+|\d*\.\d+)\s*(%?)$/.exec(written) ?? [];
  const share = Number(digits) / (percent ? 100 : 1);
  return share <= 1 ? share : undefined;
}

/** What front matter, or an item's marker, says. */
export interface Metadata {
  readonly id: string | undefined;
  readonly title: string | undefined;
  readonly description: string | undefined;
  readonly type: string | undefined;
  readonly status: "superseded" | "deprecated" | undefined;
  readonly date: DateText | undefined;
  readonly project: string | undefined;
  /** Undefined if it does not say. */
  readonly pinned: boolean | undefined;
  readonly details: ItemDetails;
  readonly tags: string[];
  readonly aliases: string[];
  readonly links: ItemLink[];
  /** The values of every other field, so that they can be searched. */
  readonly properties: string[];
  /** The conversation that it is, or sums up. */
  readonly source?: ChatRef;
}

/** The keys that mean each thing, in order of precedence. */
const keys = {
  id: ["id"],
  title: ["title"],
  description: ["description", "summary"],
  type: ["type", "kind"],
  date: [
    "date",
    "updated",
    "updated_at",
    "updated_date",
    "modified",
    "created",
    "created_at",
    "created_date",
    "published",
  ],
  project: ["project"],
  pinned: ["pinned"],
  tags: ["tags", "tag", "labels", "categories", "module"],
  aliases: ["aliases", "alias"],
  related: ["related", "dependencies", "see_also"],
  supersedes: ["supersedes", "replaces"],
  superseded_by: ["superseded_by", "replaced_by"],
} as const;
const knownKeys = new Set([...Object.values(keys).flat(), ...unsearchedDetails]);
const inheritedKeys = new Set<string>([
  ...[keys.title, keys.type, keys.date, keys.project, keys.pinned, keys.tags, keys.superseded_by].flat(),
  ...["status", "deprecated", "expires_at", "expires"],
]);
/** Whether a file's marked items take this key from its front matter. */
export const isInheritedKey = (key: string) => inheritedKeys.has(key);
/** As a marker's project, it undoes the file's. */
export const everyProject = "*";
const maxTitleLength = 300;
const maxDescriptionLength = 500;

export function readMetadata(fields: Fields, path: string, warn: (message: string) => void): Metadata {
  const all = (meaning: keyof typeof keys) => {
    const values: string[] = [];
    for (const key of keys[meaning]) values.push(...(fields.get(key) ?? []));
    return values;
  };
  const first = (meaning: keyof typeof keys): string | undefined => all(meaning)[0];
  const others = [...fields].flatMap(([key, values]) => (knownKeys.has(key) ? [] : values));

  const links: ItemLink[] = [
    ...(["related", "supersedes", "superseded_by"] as const).flatMap((kind) =>
      all(kind)
        .flatMap((value) => wikiLinksIn(value) ?? value.split(/,\s*/))
        .map((reference) => ({ kind, name: resolveReference(reference, path) })),
    ),
    ...[...others, ...all("tags"), ...all("type")]
      .flatMap((value) => wikiLinksIn(value) ?? [])
      .map((reference) => ({ kind: "link" as const, name: resolveReference(reference, path) })),
  ];
  const [title, description] = [first("title")?.replace(/\s+/g, " "), first("description")].map(
    (text) => text && stripBlobs(text),
  );
  const type = first("type");
  const [agent, session_id] = [fields.get("agent")?.[0], fields.get("session_id")?.[0]];
  const dates = all("date").map(parseDate);
  if (dates.length > 0 && dates[0] === undefined) {
    warn(`the date "${first("date")?.slice(0, 60)}" is unreadable or ambiguous; write it as YYYY-MM-DD`);
  }
  return {
    id: first("id"),
    title: title?.slice(0, maxTitleLength).toWellFormed(),
    description: description?.slice(0, maxDescriptionLength).toWellFormed(),
    type: type && normaliseType(type),
    status: first("superseded_by") ? "superseded" : readStatus(fields),
    date: dates.find(Boolean),
    project: first("project"),
    pinned: fields.has("pinned") ? /^(true|yes)$/i.test(first("pinned") ?? "") : undefined,
    details: readDetails(fields, warn),
    tags: uniq(all("tags").flatMap(splitTags)),
    aliases: all("aliases"),
    links,
    ...(agent && session_id && { source: { agent, session_id } }),
    properties: [
      ...all("id"),
      ...all("project"),
      title?.slice(maxTitleLength),
      description?.slice(maxDescriptionLength),
      ...all("title").slice(1),
      ...all("description").slice(1),
      ...others.map(stripBlobs),
    ].filter((value): value is string => Boolean(value)),
  };
}

function wikiLinksIn(value: string): string[] | undefined {
  return value.match(/\[\[[^[\]]+\]\]/g) ?? undefined;
}

/** `a, b` and `#a #b` are two tags each; `release notes` is one. */
function splitTags(value: string): string[] {
  return value
    .split(/[,，、;]|\s(?=#)/)
    .map(normaliseLabel)
    .filter(Boolean);
}

function readStatus(fields: Fields): Metadata["status"] {
  const status = fields.get("status")?.[0] ?? "";
  if (/^(superseded|superceded|replaced|已?被?取代|已?被?替代)/i.test(status)) return "superseded";
  const isDeprecated =
    /^(deprecated|obsolete|已?废弃|已?弃用)/i.test(status) || /^(true|yes)$/i.test(fields.get("deprecated")?.[0] ?? "");
  return isDeprecated ? "deprecated" : undefined;
}
