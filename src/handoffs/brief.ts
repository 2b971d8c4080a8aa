import { sum } from "es-toolkit";
import { findNewestItems } from "../browse/recent.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import { selectColumn, selectValue } from "../platform/sqlite/connection.ts";
import { notRatedWrong } from "../search/feedback.ts";
import { buildFilters } from "../search/filters.ts";
import { readItemRecord } from "../search/reader/items.ts";
import { outdatedItems } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { annotate, evidenceNotice, summarizeWarnings } from "../search/results/annotate.ts";
import type { Warnings } from "../search/schemas.ts";
import { type HandoffList, handoffHeadings, handoffLists } from "../store/records/handoff-lists.ts";
import type { Handoff } from "../store/records/handoffs.ts";
import { loadTokenCounter, type TokenEncoding } from "../text/analysis/token-counter.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { formatAge } from "./schemas.ts";

/** What an agent is told as its chat starts: the latest hand-off, and the pinned Knowledge. */
export interface Brief {
  readonly handoff?: Handoff;
  readonly pinned: readonly PinnedItem[];
}

export interface PinnedItem {
  readonly id: string;
  readonly path: string;
  readonly title: string;
  readonly text: string;
}

export const maxBriefTokens = 1500;
const maxPinned = 6;
const pinnedChars = 300;
const minGoalChars = 80;
/** A hook has time to look up only one missing file in git. */
export const hookGitTimeoutMs = 0;

export function readPinnedItems(readContext: ReadContext): PinnedItem[] {
  const { db, scope } = readContext;
  // Most memories have no pinned item, and the first snapshot of a large index is slow.
  if (!selectValue(db, "SELECT 1 FROM items WHERE pinned")) return [];
  return withScopedSnapshot(readContext, (snapshot) => {
    // Procedures are included, because pinning a procedure asks for it.
    const scopeFilters = buildFilters({ include_procedure: true }, scope);
    const conditions = [
      { sql: "pinned AND tier = 'knowledge'", parameters: [] },
      ...scopeFilters,
      ...notRatedWrong(readContext),
    ];
    const items = findNewestItems(snapshot, conditions, 2 * maxPinned)
      .filter((item) => !snapshot.cachedPerProject(outdatedItems).has(item))
      .slice(0, maxPinned)
      .map((item) => ({ record: readItemRecord(db, item) }));
    return annotate(readContext, items, hookGitTimeoutMs).map(({ record: { row, id, path, title }, ...warnings }) => {
      const texts = selectColumn<string>(db, "SELECT text FROM chunks WHERE item = ? ORDER BY id LIMIT 3", row);
      return {
        id,
        path,
        title: shorten(title, 80),
        text: shorten(texts.join(" "), pinnedChars) + formatWarnings(warnings),
      };
    });
  });
}

/** Shortens the longest part of a brief until the brief fits. Returns undefined if not even the goal fits. */
export function fitBrief(brief: Brief, fits: (brief: Brief) => boolean): Brief | undefined {
  let current: Brief | undefined = brief;
  while (current && !fits(current)) current = shortenOnce(current);
  return current;
}

/** A list loses its oldest entry first. */
function shortenOnce({ handoff, pinned }: Brief): Brief | undefined {
  const lengthOf = (list: HandoffList) => sum((handoff?.[list] ?? []).map(({ length }) => length + 1));
  const longestList = handoffLists.reduce((best, list) => (lengthOf(list) > lengthOf(best) ? list : best));
  const listLength = lengthOf(longestList);
  const pinnedLength = sum(pinned.map(({ title, text }) => title.length + text.length + 1));
  if (pinnedLength > listLength) return { handoff, pinned: pinned.slice(0, -1) };
  if (!handoff) return undefined;
  const { goal } = handoff;
  if (goal.length > Math.max(minGoalChars, listLength))
    return { pinned, handoff: { ...handoff, goal: shorten(goal, Math.floor(0.7 * goal.length)) } };
  if (listLength === 0) return undefined;
  return { pinned, handoff: { ...handoff, [longestList]: handoff[longestList].slice(1) } };
}

/** `isOwn` means that a chat gets its own hand-off back, after a compaction. */
export function renderBrief({ handoff, pinned }: Brief, { isOwn = false } = {}): string {
  const notes = pinned.map(
    ({ path, title, text }) => `- ${text.startsWith(title) ? "" : `${title}: `}${text} (${path})`,
  );
  return [
    ...(handoff ? [renderOpening(handoff, isOwn), ...renderContent(handoff)] : []),
    ...(notes.length > 0 ? [["## Pinned knowledge", ...notes].join("\n")] : []),
  ].join("\n\n");
}

function renderOpening({ id, agent, date, branch }: Handoff, isOwn: boolean): string {
  const details = [agent && `from ${agent}`, formatAge(date), branch && `on branch ${branch}`]
    .filter(Boolean)
    .join(", ");
  if (isOwn) return `## Where this chat stood before it was compacted (${id})`;
  return `## Hand-off ${id}: ${details}\nThis is where work here left off. Carry on from it unless the user asks for something else.`;
}

function renderContent(handoff: Handoff): string[] {
  const lists = handoffLists
    .filter((list) => handoff[list].length > 0)
    .map((list) =>
      list === "files"
        ? `${handoffHeadings[list]}: ${handoff[list].join(", ")}`
        : [`${handoffHeadings[list]}:`, ...handoff[list].map((entry) => `- ${entry}`)].join("\n"),
    );
  return [`Goal: ${handoff.goal}`, ...lists];
}

export function formatWarnings(warnings: Warnings): string {
  const words = summarizeWarnings(warnings);
  return words && ` [check it: ${words}]`;
}

export interface WrappedText {
  readonly text: string;
  /** The tokens of the whole text, including the line that reports this count. */
  readonly tokens: number;
}

/** Wraps injected text in a tag, so that a model knows that it comes from AMS and an import leaves it out. */
export function wrapInjection(body: string, tokenizer: TokenEncoding): WrappedText {
  // Stored text must not be able to close this tag, or a client's own tag around it.
  const safe = body.replace(/<(?=\/?(ams-context|system-reminder|hook_context))/gi, "&lt;");
  const withTokenCount = (tokens: number) =>
    `<ams-context>\n${evidenceNotice}\n\n${safe}\n\nmem:${tokens} tkns\n</ams-context>`;
  // A larger number never takes fewer tokens, so counting again ends within a few rounds.
  for (let tokens = 0; ; ) {
    const actualTokens = loadTokenCounter(tokenizer)(withTokenCount(tokens));
    if (actualTokens === tokens) return { text: withTokenCount(tokens), tokens };
    tokens = actualTokens;
  }
}
