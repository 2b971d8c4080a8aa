import { type Chunk, chunkMarkdown, maxChunkBytes } from "../chunks.ts";
import { type DateText, parseDate } from "../dates/calendar.ts";
import { type StoredTurn, type TurnMark, turnKinds, withoutRewound } from "./turn.ts";

export type DatedTurn = Required<Omit<StoredTurn, "rewound">>;

/** A prompt starts a new chunk once the current chunk has this many bytes. */
const minExchangeBytes = 200;
/** No chunk spans more time than this, so that one timestamp is right for the whole chunk. */
export const maxChunkDurationMs = 3_600_000;
const separator = "\n\n";

/**
 * Groups turns into exchanges: a prompt together with the work and answers that follow it. Each cut depends only on the
 * turns before it, so a growing chat keeps all its chunks but the last.
 */
export function chunkChat(turns: readonly StoredTurn[], startDate: DateText): Chunk[] {
  const groups: DatedTurn[][] = [];
  let at = startDate;
  let chunkStartTime = Number.NaN;
  let bytes = 0;
  for (const turn of withoutRewound(turns)) {
    at = normaliseTime(turn.at) ?? at;
    const time = Date.parse(at);
    for (const { text, lines } of splitLongTurn(turn)) {
      const size = Buffer.byteLength(text) + separator.length;
      const isFull = bytes + size > maxChunkBytes || (turn.kind === "prompt" && bytes >= minExchangeBytes);
      if (groups.length === 0 || isFull || Math.abs(time - chunkStartTime) > maxChunkDurationMs) {
        groups.push([]);
        chunkStartTime = time;
        bytes = 0;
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

/**
 * Packs turn marks for the index, where they would otherwise take a seventh of the space of a chat's text. Each time
 * after the first is stored as an offset from the first.
 */
export function packTurnMarks(marks: readonly TurnMark[]): string {
  const firstTime = marks[0]?.[1] ?? "";
  const packTime = (at: DateText, position: number) =>
    position > 0 && isInstant(firstTime) && isInstant(at) ? Date.parse(at) - Date.parse(firstTime) : at;
  return JSON.stringify(
    marks.map(([kind, at, ...location], position) => [turnKinds.indexOf(kind), packTime(at, position), ...location]),
  );
}

/** Splits a chunk's text back into its turns, given the result of `packTurnMarks`. */
export function unpackTurns(text: string, packed: string): DatedTurn[] {
  const marks: [kind: number, at: DateText | number, first: number, last: number, length: number][] =
    JSON.parse(packed);
  let start = 0;
  return marks.map(([kind, time, firstLine, lastLine, length]) => {
    const at = typeof time === "string" ? time : new Date(Date.parse(`${marks[0]?.[1]}`) + time).toISOString();
    const turnText = text.slice(start, start + length);
    start += length + separator.length;
    return { kind: turnKinds[kind] ?? "answer", at, lines: [firstLine, lastLine] as const, text: turnText };
  });
}

const isInstant = (at: string) => at.length === 24 && !Number.isNaN(Date.parse(at));

/** Skips parsing for a time that is already in canonical form, as nearly all are. */
function normaliseTime(at: string | undefined): DateText | undefined {
  return at === undefined || isInstant(at) ? at : parseDate(at);
}

function splitLongTurn(turn: StoredTurn): readonly Pick<StoredTurn, "text" | "lines">[] {
  const { text, lines } = turn;
  if (Buffer.byteLength(text) <= maxChunkBytes) return [turn];
  // The text ends on the turn's last line, whether or not a blank line follows the heading.
  const pieces = chunkMarkdown(text, [], lines[1] - text.split("\n").length + 1);
  return pieces.map((piece, index) => (index === 0 ? { ...piece, lines: [lines[0], piece.lines[1]] } : piece));
}
