import { JsonLines, type LineOptions, type LinePosition } from "./json-lines.ts";
import type { ReadRequest } from "./reader.ts";

/** Where a reading of a growing file stopped, with what its reader has to remember. */
export interface Resume<State> {
  readonly place: LinePosition;
  /** The latest time of any record before that place. */
  readonly latest: string;
  readonly state: State;
}

class NeedsWholeFile extends Error {}

/** One pass over a file: all of it, or its tail. */
export class Pass<State> {
  /** What the reader remembered, if this pass reads only a tail. */
  readonly earlier: State | undefined;
  readonly #before: string;
  #latest: string;
  #marked: Omit<Resume<State>, "place"> | undefined;

  constructor(
    readonly lines: JsonLines,
    resume?: Resume<State>,
  ) {
    this.#marked = resume;
    this.earlier = this.#marked?.state;
    this.#before = this.#latest = this.#marked?.latest ?? "";
  }

  /** For each record that could give a turn. History knows a tail's turns by their times, so all must be new. */
  note(at: string | undefined): void {
    if (!at || at <= this.#before) this.needsWholeFile();
    if (at && at > this.#latest) this.#latest = at;
  }

  /** The row in hand changes the meaning of earlier ones, as a rewind does. In a tail this ends the pass. */
  needsWholeFile(): void {
    if (this.earlier !== undefined) throw new NeedsWholeFile();
  }

  /** Makes the end of the row in hand the place to go on from. */
  mark(state: State): void {
    this.lines.mark();
    this.#marked = { latest: this.#latest, state };
  }

  get resume(): Resume<State> | undefined {
    const { place } = this.lines;
    return place && this.#marked && { ...this.#marked, place };
  }
}

/** Reads only the tail of a file where that gives what a reading of the whole would, and else the whole. */
export function readTail<State, Result>(
  path: string,
  { onSkip, onRestart }: ReadRequest,
  { resume, glance }: Pick<LineOptions, "glance"> & { resume: Resume<State> | undefined },
  read: (pass: Pass<State>) => Result,
): Result {
  if (resume) {
    try {
      return JsonLines.use(path, { onSkip, glance, from: resume.place }, (lines) => {
        if (!lines.isResumed) throw new NeedsWholeFile();
        return read(new Pass(lines, resume));
      });
    } catch (error) {
      if (!(error instanceof NeedsWholeFile)) throw error;
      onRestart?.();
    }
  }
  return JsonLines.use(path, { onSkip, glance }, (lines) => read(new Pass(lines)));
}
