import { type DateText, parseDate } from "./dates.ts";
import type { Fields } from "./front-matter.ts";

/** What an item says of its own truth: how long it holds, and what it rests on. Named as in front matter. */
export interface Details {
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

export function readDetails(fields: Fields, warn: (message: string) => void): Details {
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
  const details: Details = {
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
