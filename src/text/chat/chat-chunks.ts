import { type Chunk, chunkMarkdown, maxChunkBytes } from "../chunks.ts";
import { type DateText, parseDate } from "../dates/calendar.ts";
import { type StoredTurn, type TurnMark, turnKinds, withoutRewound } from "./turn.ts";

export type DatedTurn = Required<Omit<StoredTurn, "rewound">>;

/** A prompt starts a new chunk once the one in hand has this many bytes. */
const minBytes = 200;
/** No chunk lasts longer, so that one time is true of all of it. */
export const maxChunkDurationMs = 3_600_000;
const separator = "\n\n";

/**
 * Groups turns into exchanges: a prompt with what was done and said about it. Each cut depends only on
 * the turns before it, so a chat that grows keeps all its chunks but the last.
 */
export function chunkChat(turns: readonly StoredTurn[], began: DateText): Chunk[] {
  const groups: DatedTurn[][] = [];
  let [at, openedAt, bytes] = [began, Number.NaN, 0];
  for (const turn of withoutRewound(turns)) {
    at = instantOf(turn.at) ?? at;
    const time = Date.parse(at);
    for (const { text, lines } of splitLongTurn(turn)) {
      const size = Buffer.byteLength(text) + separator.length;
      const isFull = bytes + size > maxChunkBytes || (turn.kind === "prompt" && bytes >= minBytes);
      if (groups.length === 0 || isFull || Math.abs(time - openedAt) > maxChunkDurationMs) {
        groups.push([]);
        [openedAt, bytes] = [time, 0];
      }
      groups.at(-1)?.push({ kind: turn.kind, at, text, lines });
      bytes += size;
    }
  }
  return groups.map((group) => ({
    headingPath: [],
    text: group.map(({ text }) => text).join(separator),
    lines: [group[0]?.lines[0] ?? 1, group.at(-1)?.lines[1] ?? 1],
    turns: group.map(({ kind, at, lines, text }): TurnMark => [kind, at, ...lines, text.length]),
  }));
}

/** For the index, where they would otherwise be a seventh of a chat's text. An instant after the first is an offset from it. */
export function packTurnMarks(marks: readonly TurnMark[]): string {
  const opened = marks[0]?.[1] ?? "";
  const timeOf = (at: DateText, position: number) =>
    position > 0 && isInstant(opened) && isInstant(at) ? Date.parse(at) - Date.parse(opened) : at;
  return JSON.stringify(
    marks.map(([kind, at, ...place], position) => [turnKinds.indexOf(kind), timeOf(at, position), ...place]),
  );
}

/** The turns that a chunk was made of. */
export function unpackTurns(text: string, packed: string): DatedTurn[] {
  const marks: [kind: number, at: DateText | number, first: number, last: number, length: number][] =
    JSON.parse(packed);
  let start = 0;
  return marks.map(([kind, time, firstLine, lastLine, length]) => {
    const at = typeof time === "string" ? time : new Date(Date.parse(`${marks[0]?.[1]}`) + time).toISOString();
    const said = text.slice(start, start + length);
    start += length + separator.length;
    return { kind: turnKinds[kind] ?? "answer", at, lines: [firstLine, lastLine] as const, text: said };
  });
}

const isInstant = (at: string) => at.length === 24 && !Number.isNaN(Date.parse(at));

/** Nearly every time is already as `parseDate` would write it. */
function instantOf(at: string | undefined): DateText | undefined {
  return at === undefined || isInstant(at) ? at : parseDate(at);
}

function splitLongTurn(turn: StoredTurn): readonly Pick<StoredTurn, "text" | "lines">[] {
  const { text, lines } = turn;
  if (Buffer.byteLength(text) <= maxChunkBytes) return [turn];
  // The text ends on the turn's last line, whether or not a blank line follows the heading.
  const pieces = chunkMarkdown(text, [], lines[1] - text.split("\n").length + 1);
  return pieces.map((piece, index) => (index === 0 ? { ...piece, lines: [lines[0], piece.lines[1]] } : piece));
}
