import { asString, type JsonObject } from "../../json-values.ts";
import type { TurnList } from "../../transcripts/turn-list.ts";
import { isMessage, isPrompt } from "./rows.ts";

/**
 * Rows form a tree, and a rewind is a second prompt after the same message. Nothing weaker counts: parallel calls branch too,
 * and a resumed chat sometimes goes on from an older row, or from none.
 */
export class Rewinds {
  /** For each row that is no message, the message that it follows. */
  readonly #messageBefore = new Map<string, string>();
  /** The prompt that follows each message. */
  readonly #promptAfter = new Map<string | null, unknown>();
  #isAnswered = false;
  #lastReplayed: unknown;
  #end: readonly string[];

  /** `end` is from an earlier reading. */
  constructor(
    private readonly list: TurnList,
    end: readonly string[] = [],
  ) {
    this.#end = end;
  }

  /** The last message, and the last few rows that follow it. A prompt after one of these rewinds nothing. */
  get end(): readonly string[] {
    return this.#end;
  }

  /** The client wrote this row again, so going on from it is not the person's choice. */
  replayed({ uuid }: JsonObject): void {
    this.#lastReplayed = uuid ?? this.#lastReplayed;
  }

  /** For every other row, after `list.record`. Returns false for a prompt that does not go on from the end. */
  read(row: JsonObject): boolean {
    const [id, parent] = [asString(row.uuid), asString(row.parentUuid)];
    const before = parent === undefined ? null : (this.#messageBefore.get(parent) ?? parent);
    const isAtEnd = parent !== undefined && this.#end.includes(parent);
    if (row.subtype === "compact_boundary") this.#promptAfter.clear();
    if (!isMessage(row) || row.isMeta) {
      if (id && before) this.#messageBefore.set(id, before);
      if (id && isAtEnd) this.#end = [...this.#end.slice(0, 1), ...this.#end.slice(1).slice(-3), id];
      return true;
    }
    const followsReplay = parent !== undefined && parent === this.#lastReplayed;
    [this.#end, this.#lastReplayed] = [id ? [id] : [], undefined];
    this.#isAnswered ||= row.type === "assistant";
    if (row.parentUuid === undefined || !isPrompt(row)) return true;
    this.list.continueFrom(before);
    if (!followsReplay && (before !== null || !this.#isAnswered)) this.list.rewindTo(this.#promptAfter.get(before));
    this.#promptAfter.set(before, id);
    return isAtEnd;
  }
}
