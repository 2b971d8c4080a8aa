import { findItem } from "../../browse/find-item.ts";
import { type ItemLocation, locationOf } from "../../knowledge/active-items.ts";
import { readItemBody, readItemChunks } from "../../knowledge/item-text.ts";
import { AmsError } from "../../platform/errors.ts";
import { selectValue } from "../../platform/sqlite/connection.ts";
import { loadRatings, summarizeFeedback } from "../../search/feedback.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { annotate, summarizeWarnings } from "../../search/results/annotate.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import { localDay } from "../../text/dates/calendar.ts";
import type { Kind } from "../../text/notes/kinds.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { findDue } from "../review-dates/due.ts";
import type { LintCheck, LintProblem } from "../schemas.ts";
import type { ConflictKind } from "../similarity/claims.ts";
import { findContradictions, type ItemClaim } from "../similarity/contradictions.ts";
import { findNearDuplicates } from "../similarity/near-duplicates.ts";

// This file has every lint check except the one for broken links.

/** A group of duplicates or contradictions is one issue, which lists at most this many of its other items. */
const maxOthers = 20;

const quote = (text: string) => `"${makeSnippet(text.slice(0, 1000), new Map(), 120)}"`;
const formatLocation = ({ path, line }: ItemLocation) => (line > 1 ? `${path}:${line}` : path);
const andMore = (count: number) => (count > 0 ? ` and ${count} more` : "");

export const checkDuplicates: LintCheck = (items, readContext) =>
  findNearDuplicates(readContext, items).map((group) => {
    const [best, copy, ...rest] = group as [ItemRecord, ItemRecord, ...ItemRecord[]];
    return {
      ...locationOf(copy),
      message: `Says much the same as ${formatLocation(best)}${andMore(rest.length)}: ${quote(readItemBody(readContext.db, copy))}`,
      others: [best, ...rest].slice(0, maxOthers).map(locationOf),
      fix: "`ams dedup` removes those that add nothing. Merge the others by hand.",
    };
  });

const conflictPhrases: Record<ConflictKind, string> = {
  negation: "is the opposite of",
  number: "has another number than",
  choice: "makes another choice than",
};

export const checkContradictions: LintCheck = (items, readContext) =>
  findContradictions(readContext.db, items).map(({ conflict, sides: [first, ...others] }) => {
    const locate = ({ item, line }: ItemClaim) => ({ ...locationOf(item), line });
    const [other] = others;
    const otherLocation = `${formatLocation(locate(other))}${andMore(others.length - 1)}`;
    return {
      ...locate(first),
      message: `${quote(first.text)} ${conflictPhrases[conflict]} ${quote(other.text)} in ${otherLocation}.`,
      others: others.slice(0, maxOthers).map(locate),
      fix: "Correct the one that is wrong, or give the other a `supersedes` that names it.",
    };
  });

export const checkOverdue: LintCheck = (items) =>
  findDue(items)
    .filter((due) => due.overdue)
    .map(({ record, review_after }) => ({
      ...locationOf(record),
      message: `It was due for review on ${review_after}.`,
      fix: `If it still holds, run \`ams verify ${record.id}\`.`,
    }));

export const checkDrift: LintCheck = (items, readContext) =>
  annotate(
    readContext,
    items.map((record) => ({ record })),
    Number.POSITIVE_INFINITY,
  )
    .filter(({ drift }) => drift)
    .map(({ record, drift_files }) => ({
      ...locationOf(record),
      message: `Of the files that it cites, ${summarizeWarnings({ drift_files })}.`,
      fix: `Correct it, or if it still holds, run \`ams verify ${record.id}\`.`,
    }));

export const checkFlags: LintCheck = (items, readContext) => {
  const ratings = loadRatings(readContext);
  return items.flatMap((record) => {
    const { complaint } = summarizeFeedback(record, ratings);
    const { id, pinned, details } = record;
    const problems: LintProblem[] = [];
    if (complaint) {
      const reporter = complaint.agent ?? complaint.by;
      const ending = complaint.reason ? `: ${complaint.reason}` : ".";
      problems.push({
        ...locationOf(record),
        message: `${reporter} reported it as ${complaint.signal} on ${localDay(complaint.at)}${ending}`,
        fix: `Correct it, or if it still holds, run \`ams verify ${id}\`.`,
      });
    }
    if (pinned && details.expires_at) {
      problems.push({
        ...locationOf(record),
        message: `It is pinned, and will be hidden after ${localDay(details.expires_at)} all the same.`,
        fix: `Take its expires_at out, or run \`ams unpin ${id}\`.`,
      });
    }
    return problems;
  });
};

/** These kinds are derived from something and need evidence. A decision or a convention needs only a person's word. */
const derivedKinds: readonly string[] = ["belief", "reflection", "entity_summary", "experience"] satisfies Kind[];

/** Matches an id or a note's path. Any other source, such as a URL or a sentence, cannot be checked and is accepted. */
const itemReference = /^(?:[\da-f]{12}(?:[\da-f]{2})?(?:-\d+)?|[\da-f]{8}(?:-[\da-f]+){4}|ses_\w+|[^\s:]+\.md)$/i;
const evidenceInText = /(?:^|\s|\*)(?:evidence|sources?)\**:|(?:证据|依据|来源)\**[:：]|https?:\/\//i;
const evidenceHeading = /^(?:evidence|sources?|references?|证据|依据|来源)$/im;

export const checkEvidence: LintCheck = (items, readContext) =>
  items.flatMap((item) => {
    if (!derivedKinds.includes(item.type)) return [];
    const { evidence = [], sources = [], files = [] } = item.details;
    const isAvailable = (source: string) => !itemReference.test(source) || isInMemory(readContext, source);
    if (evidence.length + files.length > 0 || sources.some(isAvailable) || citesInText(readContext, item)) return [];
    const kind = item.type.replace("_", " ");
    return {
      ...locationOf(item),
      message:
        sources.length > 0
          ? `Every source of this ${kind} is gone: ${sources.slice(0, 5).join(", ")}.`
          : `This ${kind} has no evidence and no source.`,
      fix: "Give it `evidence` or `sources`, or remove it.",
    };
  });

function isInMemory(readContext: ReadContext, reference: string): boolean {
  try {
    return findItem(readContext, reference) > 0;
  } catch (error) {
    if (error instanceof AmsError) return false;
    throw error;
  }
}

function citesInText({ db }: ReadContext, item: ItemRecord): boolean {
  const sql = `
    SELECT 1 FROM links JOIN names USING (name)
    WHERE links.item = ? AND names.item != links.item AND kind IN ('link', 'related')`;
  return (
    selectValue(db, sql, item.row) !== undefined ||
    readItemChunks(db, item).some(
      ({ headingPath, text }) => evidenceInText.test(text) || (text && evidenceHeading.test(headingPath)),
    )
  );
}
