import { diffIndices } from "node-diff3";
import type { TranscriptChat } from "../../agents/transcripts/reader.ts";
import { compareText } from "../../platform/collections.ts";
import type { Turn } from "../../text/chat/turn.ts";

interface MergeOptions extends Pick<TranscriptChat, "times" | "isTail" | "deletesRewound"> {
  /** Set if a person has edited the stored turns. None of their edits may be undone. */
  readonly isEdited?: boolean;
  /** The time of the last turn that an import has stored. A person may have deleted that turn since. */
  readonly ended?: string;
}

/** Decides the turns for a gap between two places where the stored turns and the incoming turns agree. */
type GapFiller = (stored: readonly Turn[], incoming: readonly Turn[], isLastGap: boolean) => readonly Turn[];

/**
 * Merges the turns just read from a transcript into the stored turns. The transcript wins for every record that was
 * read, so History does not depend on the steps in which it was imported. Every other stored turn keeps its place, so
 * nothing is lost when a client drops or rewrites its own copy.
 */
export function mergeTurns(
  stored: readonly Turn[],
  incoming: readonly Turn[],
  options: MergeOptions = {},
): readonly Turn[] {
  if (stored.length === 0) return incoming;
  if (options.isEdited) return appendToEdited(stored, incoming, options);
  const readTimes = options.times ?? new Set(incoming.map(({ at }) => at));
  const wasReread = ({ at }: Turn) => at !== undefined && readTimes.has(at);
  if (stored.every(wasReread)) return incoming;
  if (options.isTail) return [...stored.filter((turn) => !wasReread(turn)), ...incoming];

  const lastTime = incoming.at(-1)?.at ?? "";
  const wasRewound = ({ at }: Turn) => options.deletesRewound && at !== undefined && at < lastTime;
  const merged = align(stored, incoming, exactKey, (onlyStored, onlyIncoming, isLastGap) => {
    const survivors = onlyStored
      .filter((turn) => !wasReread(turn))
      .map((turn) => (wasRewound(turn) ? markRewound(turn) : turn));
    if (options.deletesRewound || !hasUnreliableTimes(survivors, onlyIncoming))
      return interleave(survivors, onlyIncoming, isLastGap);
    return align(survivors, onlyIncoming, textKey, (storedGap, incomingGap, isLastInnerGap) =>
      interleave(storedGap, incomingGap, isLastGap && isLastInnerGap),
    );
  });
  // If the stored turns go on for longer, the transcript is an older copy, which does not know of later rewinds.
  const isOlderCopy = stored.includes(merged.at(-1) as Turn);
  return isOlderCopy ? copyRewoundMarks(stored, merged) : merged;
}

const exactKey = ({ kind, at, text }: Turn) => `${kind} ${at} ${text}`;
const textKey = ({ kind, text }: Turn) => `${kind} ${text}`;
const hasTime = ({ at }: Turn) => at !== undefined;
const markRewound = (turn: Turn): Turn => ({ ...turn, rewound: true });

/**
 * Diffs the two lists by key. It keeps the incoming turns that match a stored one, and lets `fillGap` decide each gap.
 */
function align(
  stored: readonly Turn[],
  incoming: readonly Turn[],
  keyOf: (turn: Turn) => string,
  fillGap: GapFiller,
): Turn[] {
  const storedKeys = stored.map(keyOf);
  const incomingKeys = incoming.map(keyOf);
  // Most imports only add turns, and skipping the common prefix is far cheaper than a diff.
  let prefixLength = 0;
  while (prefixLength < storedKeys.length && storedKeys[prefixLength] === incomingKeys[prefixLength]) prefixLength++;

  const gaps = diffIndices(storedKeys.slice(prefixLength), incomingKeys.slice(prefixLength));
  const runs: (readonly Turn[])[] = [];
  let position = 0;
  for (const {
    buffer1: [storedOffset, storedLength],
    buffer2: [incomingOffset, incomingLength],
  } of gaps) {
    const storedStart = prefixLength + storedOffset;
    const storedEnd = storedStart + storedLength;
    const incomingStart = prefixLength + incomingOffset;
    const incomingEnd = incomingStart + incomingLength;
    runs.push(
      incoming.slice(position, incomingStart),
      fillGap(
        stored.slice(storedStart, storedEnd),
        incoming.slice(incomingStart, incomingEnd),
        storedEnd === stored.length,
      ),
    );
    position = incomingEnd;
  }
  return [...runs, incoming.slice(position)].flat();
}

/**
 * A client may keep no times, or rewrite a chat with new ones. A rewrite shows in that most of the stored texts come
 * again: a few repeated words are not enough.
 */
function hasUnreliableTimes(stored: readonly Turn[], incoming: readonly Turn[]): boolean {
  if (!stored.every(hasTime) || !incoming.every(hasTime)) return true;
  const incomingTexts = new Set(incoming.map(textKey));
  const repeatedTurns = stored.filter((turn) => incomingTexts.has(textKey(turn)));
  return 2 * repeatedTurns.length > stored.length;
}

function interleave(stored: readonly Turn[], incoming: readonly Turn[], isLastGap: boolean): readonly Turn[] {
  const last = stored.at(-1);
  const next = incoming[0];
  if (!last || !next) return [...stored, ...incoming];
  // The last stored turn may have been imported while it was still being written.
  const wasUnfinished = isLastGap && last.at === next.at && last.kind === next.kind && next.text.startsWith(last.text);
  const all = [...(wasUnfinished ? stored.slice(0, -1) : stored), ...incoming];
  if (all.every(hasTime)) return all.sort((a, b) => compareText(a.at ?? "", b.at ?? ""));
  // With no times to go by, two versions of the middle of a chat are most likely the same turns in other words.
  return isLastGap ? all : stored;
}

/**
 * Leaves a person's edits alone. It only appends later turns, marks rewound turns, and drops tool calls that are now
 * ignored.
 */
function appendToEdited(
  stored: readonly Turn[],
  incoming: readonly Turn[],
  { isTail, times, ended = "" }: MergeOptions,
): readonly Turn[] {
  const lastStoredTime = stored.findLast(hasTime)?.at ?? "";
  // A prompt that waited in a queue has the time at which it was typed, which may be before the last stored turn.
  const isQueuedPrompt = ({ kind, at }: Turn) =>
    isTail && kind === "prompt" && !stored.some((turn) => turn.kind === kind && turn.at === at);
  const isNew = (turn: Turn) =>
    turn.at === undefined || (turn.at > lastStoredTime && turn.at > ended) || isQueuedPrompt(turn);
  const incomingTimes = new Set(incoming.map(({ at }) => at));
  const isIgnoredCall = ({ kind, at }: Turn) =>
    kind !== "prompt" && kind !== "answer" && at !== undefined && times?.has(at) && !incomingTimes.has(at);

  const oldTurns = copyRewoundMarks(incoming, stored).filter((turn) => !isIgnoredCall(turn));
  const tail = isTail ? incoming : findUnmatchedTail(stored, incoming);
  return [...oldTurns, ...tail.filter(isNew)];
}

/** Returns the incoming turns after the last one whose text is stored. */
function findUnmatchedTail(stored: readonly Turn[], incoming: readonly Turn[]): readonly Turn[] {
  let tail: readonly Turn[] = [];
  align(stored, incoming, textKey, (_onlyStored, onlyIncoming, isLastGap) => {
    if (isLastGap) tail = onlyIncoming;
    return [];
  });
  return tail;
}

function copyRewoundMarks(from: readonly Turn[], to: readonly Turn[]): readonly Turn[] {
  const rewoundKeys = new Set(from.filter((turn) => turn.rewound && hasTime(turn)).map(exactKey));
  if (rewoundKeys.size === 0) return to;
  return to.map((turn) => (rewoundKeys.has(exactKey(turn)) ? markRewound(turn) : turn));
}
