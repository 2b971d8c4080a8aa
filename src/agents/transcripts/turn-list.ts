import { rejectedPrefix, type TurnKind, typedPrefix } from "../../text/chat/turn.ts";
import { isAcknowledgement, isRelayed, stripInjectedText } from "./cleaning.ts";
import type { TranscriptTurn } from "./reader.ts";
import {
  classifyToolCall,
  isCancellation,
  parseRejection,
  parseReplies,
  type QuestionReply,
  type ToolCall,
} from "./tool-calls.ts";

/** A call that awaits its result, with the turns that it has added. */
interface PendingCall extends ToolCall {
  readonly turns: readonly TranscriptTurn[];
}

/** How many records and turns came before a record. */
interface RecordPosition {
  readonly record: number;
  readonly turn: number;
}

/** A range of records that the user rewound, with the turns that were marked for it. */
interface Rewind {
  readonly from: number;
  readonly to: number;
  readonly turns: readonly TranscriptTurn[];
}

/**
 * Collects one chat's turns, so that every client's turns are cleaned and selected by the same rules. For each record
 * of a transcript, a reader calls `beginRecord` and then the `add…` methods. `at` is always the record's ISO time.
 */
export class TurnList {
  readonly turns: TranscriptTurn[] = [];
  /** For `TranscriptChat.times`. */
  readonly times = new Set<string>();
  /** Keyed by the call's id. The value is undefined for a call to AMS itself. */
  readonly #pendingCalls = new Map<unknown, PendingCall | undefined>();
  readonly #recordPositions = new Map<unknown, RecordPosition>();
  #rewinds: Rewind[] = [];

  /** Whether no later record can depend on those read so far, so that a later read could start here. */
  get isSettled(): boolean {
    return this.#pendingCalls.size === 0 && !this.#endsWithToolUse && !this.#endsWithQuestion;
  }

  /** `id` is the client's id for the record, if it has one. Returns false for a replayed record, which must be skipped. */
  beginRecord(id: unknown, at?: string): boolean {
    if (at) this.times.add(at);
    if (id === undefined) return true;
    if (this.#recordPositions.has(id)) return false;
    this.#recordPositions.set(id, { record: this.#recordPositions.size, turn: this.turns.length });
    return true;
  }

  /** The user went back to before this record, so its turns and all later turns are marked as rewound. */
  rewindTo(recordId: unknown): void {
    const position = this.#recordPositions.get(recordId);
    if (!position) return;
    const turns = this.turns.slice(position.turn).filter(({ rewound }) => !rewound);
    for (const turn of turns) Object.assign(turn, { rewound: true });
    this.#rewinds.push({ from: position.record, to: this.#recordPositions.size - 1, turns });
  }

  /** The chat continues from this record. If the record had been rewound, that rewind is undone. */
  continueFrom(recordId: unknown): void {
    const record = this.#recordPositions.get(recordId)?.record ?? -1;
    const undoneRewinds = this.#rewinds.filter(({ from, to }) => from <= record && record < to);
    for (const turn of undoneRewinds.flatMap(({ turns }) => turns)) Reflect.deleteProperty(turn, "rewound");
    this.#rewinds = this.#rewinds.filter((rewind) => !undoneRewinds.includes(rewind));
  }

  /** A new prompt abandons the calls that are still pending. */
  addPrompt(text: string, at?: string): void {
    if (this.addInterjection(text, at)) this.#pendingCalls.clear();
  }

  /** Adds what the user says while the agent works. Returns whether it became a turn. */
  addInterjection(rawText: string, at?: string): boolean {
    const text = isRelayed(rawText) ? "" : stripInjectedText(rawText).trim();
    // A "yes" after a question is a decision, so it is kept.
    return (this.#endsWithQuestion || !isAcknowledgement(text)) && this.#addTurn("prompt", text, at);
  }

  addAnswer(rawText: string, at?: string): void {
    const text = stripInjectedText(rawText).trim();
    // A "done" after some work is kept, since nothing else shows that the work was finished.
    if (this.#endsWithToolUse || !isAcknowledgement(text)) this.#addTurn("answer", text, at);
  }

  /** Adds a shell command that the user ran. It may be a string or a list of words. */
  addUserCommand(command: unknown, at?: string): void {
    const line = classifyToolCall("shell", { command })?.command;
    if (line) this.#addTurn("command", typedPrefix + line.trim(), at);
  }

  /** `name` is the client's name for the tool. `input` is an object, its JSON, or the text of a patch. */
  addToolCall(callId: unknown, name: string, input: unknown, at?: string): void {
    const call = classifyToolCall(name, input);
    const firstNewTurn = this.turns.length;
    if (call?.command) this.#addTurn("command", call.command, at);
    else if (call?.isEdit) for (const path of call.paths) this.#addEdit(path, at);
    else if (call?.plan) this.addAnswer(call.plan, at);
    this.#pendingCalls.set(callId, call && { ...call, turns: this.turns.slice(firstNewTurn) });
  }

  /** Whether the call asks the user a question. Its output then belongs in `addReplies`. */
  isQuestion(callId: unknown): boolean {
    return this.#pendingCalls.get(callId)?.questions !== undefined;
  }

  /** Ends a call. `failure` is its output if it failed, since only that is kept. A rejection by the user is no failure. */
  addToolResult(callId: unknown, failure: string | undefined, at?: string): void {
    const output = stripInjectedText(failure ?? "")
      .replace(/<\/?(tool_use_error|untrusted_context)>/g, "")
      .trim();
    const rejectionReason = parseRejection(output);
    if (rejectionReason !== undefined) return void this.addRejection(callId, rejectionReason, at);
    const call = this.#takePendingCall(callId);
    if (!call || !output || isCancellation(output)) return;
    const text = `${call.label.replace(/\s+/g, " ")}\n${output}`.trim();
    this.#push({ kind: "failure", text, call: call.label, paths: call.paths, ...(at && { at }) });
  }

  /** Ends a call that the user rejected. Its turns are marked, since it ran nothing and edited nothing. */
  addRejection(callId: unknown, reason: string, at?: string): void {
    const call = this.#takePendingCall(callId);
    for (const turn of call?.turns ?? []) {
      if (turn.kind === "command") Object.assign(turn, { text: rejectedPrefix + turn.text });
      else if (turn.kind === "edit")
        Object.assign(turn, { kind: "command", text: `${rejectedPrefix}edit ${turn.text}`, paths: [turn.text] });
    }
    this.addInterjection(reason, at);
  }

  /** Ends a question with the user's replies, or the tool output that holds them. Each question is quoted above its reply. */
  addReplies(callId: unknown, output: string | readonly QuestionReply[], at?: string): void {
    const questions = this.#takePendingCall(callId)?.questions ?? [];
    const replies = typeof output === "string" ? parseReplies(questions, output) : output;
    const paragraphs = replies
      .filter(([, reply]) => reply.trim())
      .map(([question, reply]) => `${question.replace(/^/gm, "> ")}\n\n${reply.trim()}`);
    this.#addTurn("prompt", stripInjectedText(paragraphs.join("\n\n")), at);
  }

  get #endsWithToolUse(): boolean {
    const kind = this.turns.at(-1)?.kind;
    return kind !== undefined && kind !== "prompt" && kind !== "answer";
  }

  get #endsWithQuestion(): boolean {
    const last = this.turns.at(-1);
    return last?.kind === "answer" && /[?？]\W{0,4}$/.test(last.text.slice(-5));
  }

  #takePendingCall(callId: unknown): PendingCall | undefined {
    const call = this.#pendingCalls.get(callId);
    this.#pendingCalls.delete(callId);
    return call;
  }

  /** Consecutive edits of one file make one turn. */
  #addEdit(path: string, at?: string): void {
    const last = this.turns.at(-1);
    if (last?.kind !== "edit" || last.text !== path) this.#addTurn("edit", path, at);
  }

  /** Returns false, and adds nothing, if the text is blank. */
  #addTurn(kind: TurnKind, rawText: string, at?: string): boolean {
    const text = rawText.trim();
    if (text) this.#push({ kind, text, ...(at && { at }) });
    return text !== "";
  }

  #push(turn: TranscriptTurn): void {
    this.turns.push(turn);
    if (turn.at) this.times.add(turn.at);
  }
}
