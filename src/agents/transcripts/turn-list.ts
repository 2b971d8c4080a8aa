import { rejectedPrefix, type TurnKind, typedPrefix } from "../../text/chat/turn.ts";
import { isAcknowledgement, isRelayed, stripInjectedText } from "./cleaning.ts";
import type { TranscriptTurn } from "./reader.ts";
import { describeCall, type Reply, rejectionIn, repliesIn, type ToolCall, wasCancelled } from "./tool-calls.ts";

/** A call that awaits its result, with the turns that it has added. */
interface OpenCall extends ToolCall {
  readonly turns: readonly TranscriptTurn[];
}

/** Where a record starts: how many records and turns came before it. */
interface Position {
  readonly beginRecord: number;
  readonly turn: number;
}

/** Collects one chat's turns, so that every client's are cleaned and chosen alike. */
export class TurnList {
  readonly turns: TranscriptTurn[] = [];
  /** For `Chat.times`. */
  readonly times = new Set<string>();
  /** By id. AMS's own are undefined. */
  readonly #calls = new Map<unknown, OpenCall | undefined>();
  readonly #positions = new Map<unknown, Position>();
  /** Each with the records that it spans. */
  #rewinds: { readonly from: number; readonly to: number; readonly turns: readonly TranscriptTurn[] }[] = [];

  /** Nothing that comes next depends on what has been read, so a reading could go on from here. */
  get isSettled(): boolean {
    return this.#calls.size === 0 && !this.#isWorking && !this.#isAsking;
  }

  /** Starts a record by the client's id for it, if it has one. False for a replay, which is to be passed over. */
  beginRecord(id: unknown, at?: string): boolean {
    if (at) this.times.add(at);
    if (id === undefined) return true;
    if (this.#positions.has(id)) return false;
    this.#positions.set(id, { beginRecord: this.#positions.size, turn: this.turns.length });
    return true;
  }

  /** The record in hand says that the person went back to before the record with this id. */
  rewindTo(id: unknown): void {
    const from = this.#positions.get(id);
    if (!from) return;
    const turns = this.turns.slice(from.turn).filter(({ rewound }) => !rewound);
    for (const turn of turns) Object.assign(turn, { rewound: true });
    this.#rewinds.push({ from: from.beginRecord, to: this.#positions.size - 1, turns });
  }

  /** The chat goes on from the record with this id. If that was rewound, it was not given up after all. */
  continueFrom(id: unknown): void {
    const record = this.#positions.get(id)?.beginRecord ?? -1;
    const undone = this.#rewinds.filter(({ from, to }) => from <= record && record < to);
    for (const turn of undone.flatMap(({ turns }) => turns)) Reflect.deleteProperty(turn, "rewound");
    this.#rewinds = this.#rewinds.filter((rewind) => !undone.includes(rewind));
  }

  /** It ends whatever the agent was doing. */
  addPrompt(text: string, at?: string): void {
    if (this.addInterjection(text, at)) this.#calls.clear();
  }

  /** What the person says while the agent works. Returns whether it gave a turn. */
  addInterjection(written: string, at?: string): boolean {
    const text = isRelayed(written) ? "" : stripInjectedText(written).trim();
    // "Yes" to a question is a decision.
    return (this.#isAsking || !isAcknowledgement(text)) && this.#add("prompt", text, at);
  }

  addAnswer(written: string, at?: string): void {
    const text = stripInjectedText(written).trim();
    // "Done" after some work is all that shows that the work was finished.
    if (this.#isWorking || !isAcknowledgement(text)) this.#add("answer", text, at);
  }

  /** A shell command that the person ran, as a line or as a list of words. */
  addUserCommand(command: unknown, at?: string): void {
    const line = describeCall("shell", { command })?.command;
    if (line) this.#add("command", typedPrefix + line.trim(), at);
  }

  /** A tool call by any client's names. `input` is an object, its JSON, or the text of a patch. */
  addToolCall(id: unknown, name: string, input: unknown, at?: string): void {
    const [call, start] = [describeCall(name, input), this.turns.length];
    if (call?.command) this.#add("command", call.command, at);
    else if (call?.isEdit) for (const path of call.paths) this.addEdit(path, at);
    else if (call?.plan) this.addAnswer(call.plan, at);
    this.#calls.set(id, call && { ...call, turns: this.turns.slice(start) });
  }

  /** The call with this id is a question to the person, so its output goes to `answered`. */
  isQuestion(id: unknown): boolean {
    return this.#calls.get(id)?.questions !== undefined;
  }

  /** How the call with this id ended. Only a failure's output is kept, and one that says that the person refused is no failure. */
  addToolResult(id: unknown, failure: string | undefined, at?: string): void {
    const output = stripInjectedText(failure ?? "")
      .replace(/<\/?(tool_use_error|untrusted_context)>/g, "")
      .trim();
    const reason = rejectionIn(output);
    if (reason !== undefined) return void this.addRejection(id, reason, at);
    const call = this.#close(id);
    if (!call || !output || wasCancelled(output)) return;
    const text = `${call.label.replace(/\s+/g, " ")}\n${output}`.trim();
    this.#push({ kind: "failure", text, addToolCall: call.label, paths: call.paths, ...(at && { at }) });
  }

  /** The person refused the call with this id, so it ran nothing and edited nothing. */
  addRejection(id: unknown, reason: string, at?: string): void {
    const call = this.#close(id);
    for (const turn of call?.turns ?? []) {
      if (turn.kind === "command") Object.assign(turn, { text: rejectedPrefix + turn.text });
      else if (turn.kind === "edit")
        Object.assign(turn, { kind: "command", text: `${rejectedPrefix}edit ${turn.text}`, paths: [turn.text] });
    }
    this.addInterjection(reason, at);
  }

  /** The person's replies to the call with this id, or the tool's output that holds them. Each question is quoted above its reply. */
  addReplies(id: unknown, output: string | readonly Reply[], at?: string): void {
    const questions = this.#close(id)?.questions ?? [];
    const replies = (typeof output === "string" ? repliesIn(questions, output) : output).filter(([, reply]) =>
      reply.trim(),
    );
    const texts = replies.map(([question, reply]) => `${question.replace(/^/gm, "> ")}\n\n${reply.trim()}`);
    this.#add("prompt", stripInjectedText(texts.join("\n\n")), at);
  }

  addEdit(path: string, at?: string): void {
    const last = this.turns.at(-1);
    if (last?.kind !== "edit" || last.text !== path) this.#add("edit", path, at);
  }

  get #isWorking(): boolean {
    const kind = this.turns.at(-1)?.kind;
    return kind !== undefined && kind !== "prompt" && kind !== "answer";
  }

  get #isAsking(): boolean {
    const last = this.turns.at(-1);
    return last?.kind === "answer" && /[?？]\W{0,4}$/.test(last.text.slice(-5));
  }

  #close(id: unknown): OpenCall | undefined {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return call;
  }

  #add(kind: TurnKind, written: string, at?: string): boolean {
    const text = written.trim();
    if (text) this.#push({ kind, text, ...(at && { at }) });
    return text !== "";
  }

  #push(turn: TranscriptTurn): void {
    this.turns.push(turn);
    if (turn.at) this.times.add(turn.at);
  }
}
