import { LiveChat } from "../support/transcripts.ts";
import { subjects } from "./journal.ts";

// What an actor can do. A call has `args` for the command line, and a `name` and an `input` for the daemon.

export const actions = {
  async write({ compose, send, random }) {
    const note = compose("note", random.pick([12, 12, 60, 400]));
    const path = `notes/${random.pick(subjects)}/${note.mark}.md`;
    note.isAcknowledged = await send(writeCall(path, note.text));
  },

  /** Each actor has one note that it replaces again and again. */
  async rewrite({ compose, send, name }) {
    const version = Object.assign(compose("version", 40), { path: `diaries/${name}.md` });
    version.isAcknowledged = await send(writeCall(version.path, version.text));
  },

  async session({ compose, send, machine }) {
    const session = compose("session");
    const { clockMoves } = machine;
    const input = { task: `Task ${session.mark}`, summary: session.text };
    const call = { name: "add_session", input, args: ["session", "add"], stdin: JSON.stringify(input) };
    let attempts = 0;
    session.isAcknowledged = await send(call, () => attempts++);
    // If the clock moved between attempts, a retry may fall on another day and count as a new session.
    if (machine.clockMoves > clockMoves) session.copiesAllowed = attempts;
  },

  /** Both machines append to the same few notes, so that syncs must merge them. */
  async approve({ compose, send, random }) {
    const fact = compose("fact");
    const target_path = `facts-${random.below(3)}.md`;
    const proposed = await send({
      name: "remember",
      input: { text: fact.text, target_path },
      args: ["remember", fact.text, "--path", target_path],
    });
    if (!proposed) return;
    const { id } = proposed;
    fact.candidate = id;
    const call = { name: "confirm_candidate", input: { id, decision: "approve" }, args: ["approve", id] };
    fact.isAcknowledged = await send(call);
  },

  /** Appends to a transcript without calling AMS. The daemon notices the change by itself. */
  chat({ compose, random, machine, chats }) {
    if (chats.length === 0 || random.below(2)) chats.push(new LiveChat(machine, machine.checkout));
    const turns = [compose("turn"), compose("turn", 40)];
    random.pick(chats).ask(turns[0].text).answer(turns[1].text);
    return turns;
  },

  async import(actor) {
    const turns = actions.chat(actor);
    const answer = await actor.send({ name: "history_import", args: ["history", "import"] });
    for (const turn of turns) turn.isAcknowledged = answer?.skipped.length === 0;
  },

  sync: ({ send }) => send({ name: "sync", input: {}, args: ["sync"] }),

  index: ({ send, random }) => send({ name: "index", args: ["index", ...(random.below(4) ? [] : ["--rebuild"])] }),

  search({ send, random }) {
    const query = `${random.pick(subjects)} ${random.pick(subjects)}`;
    return send({ name: "search", input: { query }, args: ["search", query] });
  },

  begin({ send, random }) {
    const task = `Fix the ${random.pick(subjects)}`;
    return send({ name: "begin_task", input: { task }, args: ["begin", task] });
  },
};

const writeCall = (path, body) => ({ name: "write", input: { path, body }, args: ["write", path, "--body", body] });
