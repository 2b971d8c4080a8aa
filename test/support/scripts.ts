import { timeAt } from "./transcripts.ts";

// Transcripts with the links, queues and bookkeeping that the real clients write. Each method adds the rows of one event.

export const rejection =
  "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the new_string was NOT written to the file). ";

export class ClaudeScript {
  rows = [];
  /** The prompts that can be rewound to. */
  prompts = [];
  #leaf = null;
  #second = 0;

  constructor(cwd, id = "chat") {
    Object.assign(this, { cwd, id });
  }

  get path() {
    return `.claude/projects/app/${this.id}.jsonl`;
  }

  /** A row of the tree. */
  add(type, fields) {
    const row = {
      parentUuid: this.#leaf,
      type,
      ...fields,
      uuid: `${this.id}-${this.rows.length}`,
      timestamp: timeAt(++this.#second),
    };
    this.rows.push({ ...row, cwd: this.cwd, sessionId: this.id });
    this.#leaf = row.uuid;
    return this;
  }

  /** A row beside the tree. */
  note(type, fields) {
    this.rows.push({ type, ...fields, timestamp: timeAt(++this.#second) });
    return this;
  }

  user(content, fields) {
    return this.add("user", { message: { role: "user", content }, ...fields });
  }

  ask(text) {
    this.note("queue-operation", { operation: "enqueue", content: text }).note("queue-operation", {
      operation: "dequeue",
    });
    this.prompts.push(this.user(text).rows.at(-1));
    return this;
  }

  answer(text) {
    this.add("assistant", { message: { role: "assistant", content: [{ type: "text", text }] } });
    return this.add("system", { subtype: "turn_duration" });
  }

  /** `during` writes whatever comes between the call and its result. */
  call(name, input, content = "", { is_error, during, ...fields } = {}) {
    const id = `call-${this.rows.length}`;
    this.add("assistant", { message: { role: "assistant", content: [{ type: "tool_use", id, name, input }] } });
    during?.();
    return this.user([{ tool_use_id: id, type: "tool_result", content, is_error }], fields);
  }

  reject(name, input, reason) {
    const rest = reason ? `To tell you how to proceed, the user said:\n${reason}` : "STOP what you are doing.";
    return this.call(name, input, rejection + rest, { is_error: true });
  }

  /** `records` are those of `removed`, `absorbed` and `attached` that this version of the client writes, in order. */
  queue(text, records, commandMode = "prompt") {
    this.note("queue-operation", { operation: "enqueue", content: text });
    for (const record of records) {
      if (record === "attached")
        this.add("attachment", { attachment: { type: "queued_command", prompt: text, commandMode } });
      else
        this.note("queue-operation", {
          operation: "remove",
          ...(record === "absorbed" && { content: text, reason: "absorbed_mid_turn" }),
        });
    }
    return this;
  }

  slash(name, words, isLocal) {
    this.user(`<command-name>${name}</command-name>\n<command-args>${words}</command-args>`);
    return isLocal
      ? this.user("<local-command-stdout>Set.</local-command-stdout>")
      : this.user("The template.", { isMeta: true });
  }

  rewind(count = 1) {
    const [first] = this.prompts.splice(-count);
    if (first) this.#leaf = first.parentUuid;
    return this;
  }

  replay(count = this.rows.length) {
    this.rows.push(...this.rows.slice(0, count).filter(({ uuid }) => uuid));
    return this;
  }

  compact() {
    [this.#leaf, this.prompts] = [null, []];
    return this.add("system", { subtype: "compact_boundary" }).user("A summary.", { isCompactSummary: true });
  }

  fork(id) {
    const fork = new ClaudeScript(this.cwd, id);
    [fork.#leaf, fork.#second, fork.prompts] = [this.#leaf, this.#second + 1000, [...this.prompts]];
    fork.note("mode", {}).rows.push(...this.rows.filter(({ uuid }) => uuid).map((row) => ({ ...row, sessionId: id })));
    return fork;
  }
}

export class CodexScript {
  /** Each is a path and its rows. */
  files = [];
  #prompts = [];
  #ordinal = 0;
  #second = 0;

  constructor(cwd, id = "thread", header = {}) {
    Object.assign(this, { cwd, id });
    this.#open("", header);
  }

  #open(suffix, header) {
    // The time in a name is local, so it may go backwards.
    const name = `rollout-2026-03-10T12-00-${59 - this.files.length}-${this.id}${suffix}.jsonl`;
    this.files.push([`.codex/sessions/2026/03/10/${name}`, []]);
    return this.add("session_meta", { id: this.id, cwd: this.cwd, timestamp: timeAt(this.#second), ...header });
  }

  add(type, payload) {
    this.files.at(-1)[1].push({ timestamp: timeAt(++this.#second), ordinal: this.#ordinal++, type, payload });
    return this;
  }

  ask(text, turn_id = "turn") {
    this.#prompts.push(this.#ordinal);
    this.add("event_msg", { type: "task_started", turn_id });
    this.add("response_item", { type: "message", role: "user", content: [{ text }] });
    return this.add("event_msg", { type: "item_completed", item: { type: "UserMessage", content: [{ text }] } });
  }

  answer(text) {
    return this.add("response_item", { type: "message", role: "assistant", content: [{ text }] });
  }

  call(name, input, output, event) {
    const call_id = `call-${this.#second}`;
    this.add("response_item", { type: "function_call", name, arguments: JSON.stringify(input), call_id });
    this.add("response_item", { type: "function_call_output", call_id, output });
    return event
      ? this.add("event_msg", { type: "item_completed", item: { type: "CommandExecution", id: call_id, ...event } })
      : this;
  }

  /** In a new file, without the last `rewound` prompts. */
  goOn(rewound = 0) {
    this.#ordinal = (rewound > 0 ? this.#prompts.splice(-rewound)[0] : undefined) ?? this.#ordinal;
    return this.#open(`_${this.files.length}`, {
      history_base: { thread_id: this.id, end_ordinal_exclusive: this.#ordinal },
    });
  }

  rollBack(num_turns) {
    this.#prompts.splice(-num_turns);
    return this.add("event_msg", { type: "thread_rolled_back", num_turns });
  }

  replay(count) {
    const [, rows] = this.files.at(-1);
    rows.push(...rows.slice(1, count + 1).filter(({ payload }) => payload.type !== "task_started"));
    return this;
  }

  compact(summary) {
    return this.answer(summary).add("compacted", { message: `Here is a summary:\n${summary}` });
  }
}
