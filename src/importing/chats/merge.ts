import { sum } from "es-toolkit";
import { diffIndices } from "node-diff3";
import type { TranscriptChat } from "../../agents/transcripts/reader.ts";
import { compareText } from "../../platform/collections.ts";
import type { Turn } from "../../text/chat/turn.ts";

export interface MergeOptions extends Pick<TranscriptChat, "times" | "isTail" | "deletesRewound"> {
  /** A person has changed the stored turns, and none of their changes may be undone. */
  readonly isEdited?: boolean;
  /** The time of the last turn that an import has stored, which a person may have deleted since. */
  readonly ended?: string;
}

/** The stored turns and the read ones between two places where both agree. */
type Gap = (stored: readonly Turn[], read: readonly Turn[], isLast: boolean) => readonly Turn[];

/**
 * A chat's turns after a reading. The reading is right about every record that it met, so History does not depend on the steps that
 * it was read in. Any other stored turn stays in its place, so nothing is lost when a client drops or rewrites its own copy.
 */
export function mergeTurns(
  stored: readonly Turn[],
  read: readonly Turn[],
  options: MergeOptions = {},
): readonly Turn[] {
  if (stored.length === 0) return read;
  if (options.isEdited) return appendTo(stored, read, options);
  const times = options.times ?? new Set(read.map(({ at }) => at));
  const wasMet = ({ at }: Turn) => at !== undefined && times.has(at);
  if (stored.every(wasMet)) return read;
  if (options.isTail) return [...stored.filter((turn) => !wasMet(turn)), ...read];

  const wasDeleted = ({ at }: Turn) => options.deletesRewound && at !== undefined && at < (read.at(-1)?.at ?? "");
  const merged = align(stored, read, exactKey, (unmatched, added, isLast) => {
    const kept = unmatched
      .filter((turn) => !wasMet(turn))
      .map((turn): Turn => (wasDeleted(turn) ? { ...turn, rewound: true } : turn));
    return !options.deletesRewound && hasOtherTimes(kept, added)
      ? align(kept, added, textKey, (one, other, isEnd) => interleave(one, other, isLast && isEnd))
      : interleave(kept, added, isLast);
  });
  // An older copy of the transcript does not know of later rewinds.
  return stored.includes(merged.at(-1) as Turn) ? withMarksOf(stored, merged) : merged;
}

const exactKey = ({ kind, at, text }: Turn) => `${kind} ${at} ${text}`;
const textKey = ({ kind, text }: Turn) => `${kind} ${text}`;
const isTimed = ({ at }: Turn) => at !== undefined;

/** The read turns that have a stored one with the same key, in order, and whatever `fill` makes of each gap between them. */
function align(stored: readonly Turn[], read: readonly Turn[], keyOf: (turn: Turn) => string, fill: Gap): Turn[] {
  const [storedKeys, readKeys] = [stored.map(keyOf), read.map(keyOf)];
  // Most readings only add turns, and finding that out is far cheaper than a diff.
  let same = 0;
  while (same < storedKeys.length && storedKeys[same] === readKeys[same]) same++;
  const pieces: (readonly Turn[])[] = [];
  let done = 0;
  for (const { buffer1, buffer2 } of diffIndices(storedKeys.slice(same), readKeys.slice(same))) {
    const [from, start] = [same + buffer1[0], same + buffer2[0]];
    const [to, end] = [from + buffer1[1], start + buffer2[1]];
    pieces.push(read.slice(done, start), fill(stored.slice(from, to), read.slice(start, end), to === stored.length));
    done = end;
  }
  return [...pieces, read.slice(done)].flat();
}

/** A client may rewrite a chat with new times, or keep none. A few words that are merely said again do not show that. */
function hasOtherTimes(stored: readonly Turn[], read: readonly Turn[]): boolean {
  const texts = new Set(read.map(textKey));
  return (
    !stored.every(isTimed) ||
    !read.every(isTimed) ||
    2 * sum(stored.map((turn) => Number(texts.has(textKey(turn))))) > stored.length
  );
}

function interleave(stored: readonly Turn[], read: readonly Turn[], isLast: boolean): readonly Turn[] {
  const [last, [next]] = [stored.at(-1), read];
  if (!last || !next) return [...stored, ...read];
  const wasUnfinished = isLast && last.at === next.at && last.kind === next.kind && next.text.startsWith(last.text);
  const all = [...stored.slice(0, wasUnfinished ? -1 : undefined), ...read];
  if (all.every(isTimed)) return all.sort((a, b) => compareText(a.at ?? "", b.at ?? ""));
  // With no times to go by, two versions of the middle of a chat are most likely the same turns in other words.
  return isLast ? all : stored;
}

/** Adds only what comes after the stored turns, marks those that were rewound, and drops the calls that are now ignored. */
function appendTo(
  stored: readonly Turn[],
  read: readonly Turn[],
  { isTail, times, ended = "" }: MergeOptions,
): readonly Turn[] {
  const latest = stored.findLast(isTimed)?.at ?? "";
  let added = isTail ? read : [];
  if (!isTail) {
    align(stored, read, textKey, (_unmatched, rest, isLast) => {
      if (isLast) added = rest;
      return [];
    });
  }
  // A prompt that waited in a queue has the time at which it was typed.
  const isLatePrompt = ({ kind, at }: Turn) =>
    isTail && kind === "prompt" && !stored.some((turn) => turn.kind === kind && turn.at === at);
  const isNew = (turn: Turn) => turn.at === undefined || (turn.at > latest && turn.at > ended) || isLatePrompt(turn);
  const readTimes = new Set(read.map(({ at }) => at));
  const isIgnored = ({ kind, at }: Turn) =>
    kind !== "prompt" && kind !== "answer" && at !== undefined && times?.has(at) && !readTimes.has(at);
  return [...withMarksOf(read, stored).filter((turn) => !isIgnored(turn)), ...added.filter(isNew)];
}

function withMarksOf(marked: readonly Turn[], turns: readonly Turn[]): readonly Turn[] {
  const rewound = new Set(marked.filter((turn) => turn.rewound && isTimed(turn)).map(exactKey));
  return rewound.size === 0
    ? turns
    : turns.map((turn) => (rewound.has(exactKey(turn)) ? { ...turn, rewound: true } : turn));
}
