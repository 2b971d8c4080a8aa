// Reads only the new lines of a growing transcript, and falls back to the whole file when they change earlier turns.
import { JsonLines, type LineOptions, type LinePosition } from "./json-lines.ts";
import type { ReadRequest } from "./reader.ts";

/** Where a read stopped, with the state that the reader needs in order to continue. It is stored in import cursors. */
export interface ResumePoint<State> {
  readonly place: LinePosition;
  /** The latest time of any record before `place`. */
  readonly latest: string;
  readonly state: State;
}

class NeedsWholeFile extends Error {}

/** Calls `read` on the file's tail if that gives the same turns as the whole file would. Otherwise reads the whole file. */
export function readTailOrWhole<State, Result>(
  path: string,
  request: ReadRequest,
  skim: LineOptions["skim"],
  read: (pass: FilePass<State>) => Result,
): Result {
  const { onSkip, onRestart } = request;
  const resume = request.resume as ResumePoint<State> | undefined;
  if (resume) {
    try {
      return JsonLines.open(path, { onSkip, skim, from: resume.place }, (lines) => {
        if (!lines.isResumed) throw new NeedsWholeFile();
        return read(new FilePass(lines, resume));
      });
    } catch (error) {
      if (!(error instanceof NeedsWholeFile)) throw error;
      onRestart?.();
    }
  }
  return JsonLines.open(path, { onSkip, skim }, (lines) => read(new FilePass(lines)));
}

/** One pass over the whole of a file, or over its tail. */
export class FilePass<State> {
  /** The reader's state at the last checkpoint. It is defined only if this pass reads a tail. */
  readonly savedState: State | undefined;
  readonly #latestTimeBeforeTail: string;
  #latestTime: string;
  #checkpoint: Omit<ResumePoint<State>, "place"> | undefined;

  constructor(
    readonly lines: JsonLines,
    resume?: ResumePoint<State>,
  ) {
    this.savedState = resume?.state;
    this.#latestTimeBeforeTail = resume?.latest ?? "";
    this.#latestTime = this.#latestTimeBeforeTail;
    this.#checkpoint = resume;
  }

  /** Call this for each record that could give a turn. A tail's turns are merged by their times, so all must be new. */
  trackTime(at: string | undefined): void {
    if (!at || at <= this.#latestTimeBeforeTail) this.requireWholeFile();
    if (at && at > this.#latestTime) this.#latestTime = at;
  }

  /** Call this when a row changes the meaning of earlier rows, as a rewind does. In a tail, it aborts the pass. */
  requireWholeFile(): void {
    if (this.savedState !== undefined) throw new NeedsWholeFile();
  }

  /** Makes the end of the current row the position that a later read continues from. */
  setCheckpoint(state: State): void {
    this.lines.setCheckpoint();
    this.#checkpoint = { latest: this.#latestTime, state };
  }

  get resumePoint(): ResumePoint<State> | undefined {
    const place = this.lines.checkpoint;
    return place && this.#checkpoint && { ...this.#checkpoint, place };
  }
}
