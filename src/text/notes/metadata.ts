import { uniq } from "es-toolkit";
import type { ChatRef } from "../chat/turn.ts";
import { type DateText, parseDate } from "../dates/calendar.ts";
import { stripBlobs } from "../markdown/blobs.ts";
import type { Fields } from "../markdown/front-matter.ts";
import { type ItemLink, resolveReference } from "../markdown/links.ts";
import { normaliseLabel, normaliseType } from "./kinds.ts";

// Interprets the fields of a note's front matter, or of an item's marker.

/** How long an item stays valid, and what evidence it rests on. The keys are those of the front matter. */
export interface ItemDetails {
  readonly expires_at?: DateText;
  readonly review_after?: DateText;
  /** When a person last confirmed the item. */
  readonly verified?: DateText;
  /** When a person withdrew the item. A retired item is given to nobody. */
  readonly retired_at?: DateText;
  readonly retired_reason?: string;
  readonly outcome?: string;
  readonly confidence?: number;
  readonly evidence?: readonly string[];
  /** The ids of the sessions and items that the item was derived from. */
  readonly sources?: readonly string[];
  readonly entities?: readonly string[];
  /** Project files that the item is about, besides those that its text cites. */
  readonly files?: readonly string[];
  /** `path@hash` for each file, as it was when the item was approved or verified. */
  readonly cited?: readonly string[];
}

/** The values of these fields are not indexed as text. */
const unsearchedDetails = ["expires_at", "expires", "review_after", "verified", "retired_at", "confidence", "cited"];

const maxEntries = 50;

export function readDetails(fields: Fields, warn: (message: string) => void): ItemDetails {
  const list = (...keys: string[]) => {
    const values = keys.flatMap((key) => fields.get(key) ?? []).slice(0, maxEntries);
    return values.length > 0 ? values : undefined;
  };
  const commaList = (key: string, limit = maxEntries) =>
    list(key) &&
    (fields.get(key) ?? [])
      .flatMap((value) => value.split(/[,，、]/).flatMap((entry) => entry.trim() || []))
      .slice(0, limit);
  const date = (...keys: string[]) => {
    const text = list(...keys)?.[0];
    // `verified: true` is common, but gives no date.
    if (text === undefined || /^(true|false|yes|no|never)$/i.test(text)) return undefined;
    const parsed = parseDate(text);
    if (!parsed) warn(`${keys[0]}: "${text.slice(0, 60)}" is unreadable or ambiguous; write it as YYYY-MM-DD`);
    return parsed;
  };
  const details: ItemDetails = {
    expires_at: date("expires_at", "expires"),
    review_after: date("review_after"),
    verified: date("verified"),
    retired_at: date("retired_at"),
    retired_reason: list("retired_reason")?.[0],
    outcome: list("outcome")?.[0]?.slice(0, 100).toWellFormed(),
    confidence: parseFraction(list("confidence")?.[0]),
    evidence: list("evidence"),
    sources: list("source", "sources"),
    entities: commaList("entities"),
    files: commaList("files", Number.POSITIVE_INFINITY),
    cited: list("cited"),
  };
  return Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined));
}

/** Parses `0.8` or `80%`. */
function parseFraction(text = ""): number | undefined {
  const [, digits, percent] = /^(\d+|\d*\.\d+)\s*(%?)$/.exec(text) ?? [];
  const fraction = Number(digits) / (percent ? 100 : 1);
  return fraction <= 1 ? fraction : undefined;
}

/** The meaning of an item's fields. */
export interface Metadata {
  readonly id: string | undefined;
  readonly title: string | undefined;
  readonly description: string | undefined;
  readonly type: string | undefined;
  readonly status: "superseded" | "deprecated" | undefined;
  readonly date: DateText | undefined;
  readonly project: string | undefined;
  /** Undefined if the field is absent, so that a marked item can inherit it. */
  readonly pinned: boolean | undefined;
  readonly details: ItemDetails;
  readonly tags: string[];
  readonly aliases: string[];
  readonly links: ItemLink[];
  /** The values of every other field, so that they can be searched. */
  readonly properties: string[];
  /** The chat that the item records or summarises. */
  readonly source?: ChatRef;
}

/** The field names that are accepted for each property, in order of precedence. */
const fieldNames = {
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
const knownKeys = new Set([...Object.values(fieldNames).flat(), ...unsearchedDetails]);
const inheritedKeys = new Set<string>(
  [
    fieldNames.title,
    fieldNames.type,
    fieldNames.date,
    fieldNames.project,
    fieldNames.pinned,
    fieldNames.tags,
    fieldNames.superseded_by,
    ["status", "deprecated", "expires_at", "expires"],
  ].flat(),
);
/** Whether a file's marked items take this key from its front matter. */
export const isInheritedKey = (key: string) => inheritedKeys.has(key);
/** In a marker's `project` field, this value overrides the file's project and makes the item apply everywhere. */
export const everyProject = "*";
const maxTitleLength = 300;
const maxDescriptionLength = 500;

export function readMetadata(fields: Fields, path: string, warn: (message: string) => void): Metadata {
  const allValues = (property: keyof typeof fieldNames) => {
    const values: string[] = [];
    for (const key of fieldNames[property]) values.push(...(fields.get(key) ?? []));
    return values;
  };
  const firstValue = (property: keyof typeof fieldNames): string | undefined => allValues(property)[0];
  const otherValues = [...fields].flatMap(([key, values]) => (knownKeys.has(key) ? [] : values));

  const typedLinks = (["related", "supersedes", "superseded_by"] as const).flatMap((kind) =>
    allValues(kind)
      .flatMap((value) => findWikiLinks(value) ?? value.split(/,\s*/))
      .map((reference): ItemLink => ({ kind, name: resolveReference(reference, path) })),
  );
  const plainLinks = [...otherValues, ...allValues("tags"), ...allValues("type")]
    .flatMap((value) => findWikiLinks(value) ?? [])
    .map((reference): ItemLink => ({ kind: "link", name: resolveReference(reference, path) }));
  const [title, description] = [firstValue("title")?.replace(/\s+/g, " "), firstValue("description")].map(
    (text) => text && stripBlobs(text),
  );
  const type = firstValue("type");
  const agent = fields.get("agent")?.[0];
  const session_id = fields.get("session_id")?.[0];
  const dates = allValues("date").map(parseDate);
  if (dates.length > 0 && dates[0] === undefined) {
    warn(`the date "${firstValue("date")?.slice(0, 60)}" is unreadable or ambiguous; write it as YYYY-MM-DD`);
  }
  return {
    id: firstValue("id"),
    title: title?.slice(0, maxTitleLength).toWellFormed(),
    description: description?.slice(0, maxDescriptionLength).toWellFormed(),
    type: type && normaliseType(type),
    status: firstValue("superseded_by") ? "superseded" : readStatus(fields),
    date: dates.find(Boolean),
    project: firstValue("project"),
    pinned: fields.has("pinned") ? /^(true|yes)$/i.test(firstValue("pinned") ?? "") : undefined,
    details: readDetails(fields, warn),
    tags: uniq(allValues("tags").flatMap(splitTags)),
    aliases: allValues("aliases"),
    links: [...typedLinks, ...plainLinks],
    ...(agent && session_id && { source: { agent, session_id } }),
    properties: [
      ...allValues("id"),
      ...allValues("project"),
      title?.slice(maxTitleLength),
      description?.slice(maxDescriptionLength),
      ...allValues("title").slice(1),
      ...allValues("description").slice(1),
      ...otherValues.map(stripBlobs),
    ].filter((value): value is string => Boolean(value)),
  };
}

function findWikiLinks(value: string): string[] | undefined {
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
