import { sum } from "es-toolkit";
import { newestItems } from "../browse/recent.ts";
import { shorten } from "../importing/chats/excerpts.ts";
import { selectColumn, selectValue } from "../platform/sqlite/connection.ts";
import { notRatedWrong } from "../search/feedback.ts";
import { buildFilters } from "../search/filters.ts";
import { readItemRecord } from "../search/reader/items.ts";
import { retiredItems } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { annotate, evidenceNotice, summarizeWarnings, type Warnings } from "../search/results/annotate.ts";
import { type HandoffList, handoffHeadings, handoffLists } from "../store/records/handoff-lists.ts";
import type { Handoff } from "../store/records/handoffs.ts";
import { loadTokenCounter, type TokenEncoding } from "../text/analysis/token-counter.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { formatAge } from "./schemas.ts";

/** What an agent is told as it starts. */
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
const [maxPinned, pinnedChars, minGoalChars] = [6, 300, 80];

export function readPinnedItems(readContext: ReadContext): PinnedItem[] {
  const { db, scope } = readContext;
  // Most memories have none, and a first snapshot of a large one takes long.
  if (!selectValue(db, "SELECT 1 FROM items WHERE pinned")) return [];
  return withScopedSnapshot(readContext, (snapshot) => {
    // To pin a procedure is to ask for it.
    const seen = buildFilters({ include_procedure: true }, scope);
    const conditions = [
      { sql: "pinned AND tier = 'knowledge'", parameters: [] },
      ...seen,
      ...notRatedWrong(readContext),
    ];
    const items = newestItems(snapshot, conditions, 2 * maxPinned)
      .filter((item) => !snapshot.cachedPerProject(retiredItems).has(item))
      .slice(0, maxPinned)
      .map((item) => ({ record: readItemRecord(db, item) }));
    return annotate(readContext, items, gitTimeoutMs).map(({ record: { row, id, path, title }, ...doubts }) => {
      const texts = selectColumn<string>(db, "SELECT text FROM chunks WHERE item = ? ORDER BY id LIMIT 3", row);
      return {
        id,
        path,
        title: shorten(title, 80),
        text: shorten(texts.join(" "), pinnedChars) + formatWarnings(doubts),
      };
    });
  });
}

/** Takes from the longest part until it fits, so that each keeps its newest. Undefined if not even a goal does. */
export function fitBrief(brief: Brief, fits: (brief: Brief) => boolean): Brief | undefined {
  let current: Brief | undefined = brief;
  while (current && !fits(current)) current = shorter(current);
  return current;
}

function shorter({ handoff, pinned }: Brief): Brief | undefined {
  const lengthOf = (list: HandoffList) => sum((handoff?.[list] ?? []).map(({ length }) => length + 1));
  const longest = handoffLists.reduce((best, list) => (lengthOf(list) > lengthOf(best) ? list : best));
  const pinnedLength = sum(pinned.map(({ title, text }) => title.length + text.length + 1));
  if (pinnedLength > lengthOf(longest)) return { handoff, pinned: pinned.slice(0, -1) };
  if (!handoff) return undefined;
  if (handoff.goal.length > Math.max(minGoalChars, lengthOf(longest)))
    return { pinned, handoff: { ...handoff, goal: shorten(handoff.goal, Math.floor(0.7 * handoff.goal.length)) } };
  return lengthOf(longest) > 0 ? { pinned, handoff: { ...handoff, [longest]: handoff[longest].slice(1) } } : undefined;
}

/** `isOwnWithdrawal` is for a chat that gets its own back, after a compaction. */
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
  const about = [agent && `from ${agent}`, formatAge(date), branch && `on branch ${branch}`].filter(Boolean).join(", ");
  if (isOwn) return `## Where this chat stood before it was compacted (${id})`;
  return `## Hand-off ${id}: ${about}\nThis is where work here left off. Carry on from it unless the user asks for something else.`;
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

/** A hook has time to look for only one missing file. */
export const gitTimeoutMs = 0;

export function formatWarnings(doubts: Warnings): string {
  const words = summarizeWarnings(doubts);
  return words && ` [check it: ${words}]`;
}

export interface WrappedText {
  readonly text: string;
  /** Of the whole text, its own report included. */
  readonly tokens: number;
}

/** Wraps what a hook injects, so that a model knows whose it is and an import leaves it out. */
export function wrapInjection(body: string, tokenizer: TokenEncoding): WrappedText {
  // No stored text may close the wrapper, or a client's own around it.
  const safe = body.replace(/<(?=\/?(ams-context|system-reminder|hook_context))/gi, "&lt;");
  const reporting = (tokens: number) =>
    `<ams-context>\n${evidenceNotice}\n\n${safe}\n\nmem:${tokens} tkns\n</ams-context>`;
  // A larger number never takes fewer tokens, so counting again ends within a few rounds.
  for (let tokens = 0; ; ) {
    const counted = loadTokenCounter(tokenizer)(reporting(tokens));
    if (counted === tokens) return { text: reporting(tokens), tokens };
    tokens = counted;
  }
}
