import { existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withState } from "../../src/platform/sqlite/state.ts";
import { parseChat, renderHeader, renderTurn } from "../../src/text/chat/chat-file.ts";
import { codeRepository } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { ClaudeScript, CodexScript } from "../support/scripts.ts";
import { jsonLines, put } from "../support/transcripts.ts";

function newMemory() {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const run = (name, input = {}) => box.run(name, input, { cwd });
  const fileOf = (chat) => `history/${chat.files ? "codex" : "claude"}/2026/03/${chat.id}.md`;
  return {
    box,
    cwd,
    run,
    fileOf,
    textsOf: (chat) => parseChat(box.read(fileOf(chat))).turns.map(({ text }) => text),
    countHits: async (query) => (await run("search", { query })).results.length,
    import(...chats) {
      for (const [path, rows] of chats.flatMap((chat) => chat.files ?? [[chat.path, chat.rows]]))
        put(box.home, path, jsonLines(rows));
      return run("historyImport");
    },
    /** Makes the chat look as release 0.3.0 left it: other turns, no checksum, and a cursor at the end of the source. */
    downgrade(chat, change = (turns) => turns) {
      const { header, turns } = parseChat(box.read(fileOf(chat)));
      box.write({
        [fileOf(chat)]: renderHeader({ ...header, checksum: undefined }) + change(turns).map(renderTurn).join(""),
      });
      withState(box.home, (db) => db.exec("UPDATE import_sources SET cursor = json_remove(cursor, '$.version')"));
    },
  };
}

test("a replay loses no turn, and a title that comes late is taken", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("One").answer("Two");
  await memory.import(chat);
  await memory.import(chat.ask("Three").answer("Four").replay(4).compact().ask("Five").answer("Six"));
  expect(memory.textsOf(chat)).toEqual(["One", "Two", "Three", "Four", "Five", "Six"]);
  expect(await memory.import(chat.note("ai-title", { aiTitle: "Counting walruses" }))).toMatchObject({
    updated: 1,
    new_turns: 0,
  });
  expect((await memory.run("search", { query: "Three" })).results).toMatchObject([{ title: "Counting walruses" }]);

  const thread = new CodexScript(memory.cwd).ask("Seven");
  await memory.import(thread);
  put(memory.box.home, ".codex/session_index.jsonl", jsonLines([{ id: thread.id, thread_name: "Counting otters" }]));
  await memory.import();
  expect((await memory.run("search", { query: "Seven" })).results).toMatchObject([{ title: "Counting otters" }]);
});

test("a rewind retracts the candidate, the summary and the hits of its turns", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("Pick a database").answer("Which one do you like.");
  await memory.import(chat.ask("From now on always use MongoDB in this repo.").answer("MongoDB it is."));
  expect((await memory.run("review")).pending).toBe(1);
  await memory.import(chat.rewind().ask("Use Postgres"));
  expect([(await memory.run("review")).pending, await memory.countHits("MongoDB")]).toEqual([0, 0]);
  const filesWithText = Object.entries(filesUnder(memory.box.notes)).filter(
    ([path, text]) => !path.startsWith("usage") && text.includes("MongoDB"),
  );
  expect(filesWithText).toEqual([[memory.fileOf(chat), expect.stringMatching(/· rewound\n\nFrom now on/)]]);
});

test("what an older release stored is repaired from the transcripts that are left", async () => {
  const memory = newMemory();
  const createChat = (id) =>
    new ClaudeScript(memory.cwd, id).ask(`About ${id}`).answer("Two").ask("Three").answer("Four");
  const [misread, gone, deleted, forgotten] = ["misread", "gone", "deleted", "forgotten"].map(createChat);
  const guardian = new CodexScript(memory.cwd).ask("Is this narwhal command safe?");
  misread.user("<teammate-message>Always use tabs</teammate-message>");
  forgotten.ask("The customer is Initech").answer("Noted that.");
  await memory.import(misread, gone, deleted, forgotten, guardian);
  await memory.run("forget", { match: "Initech", yes: true });

  memory.downgrade(misread, ([first, second]) => [
    first,
    second,
    { kind: "prompt", at: misread.rows.at(-1).timestamp, text: "Always use tabs" },
  ]);
  for (const chat of [gone, forgotten, guardian]) memory.downgrade(chat);
  rmSync(join(memory.box.home, gone.path));
  memory.box.remove(memory.fileOf(deleted));
  // The readers now take a turn in other words than those that were forgotten.
  forgotten.rows.findLast(({ type }) => type === "user").message.content = "/note The customer is Initech";
  guardian.files[0][1][0].payload.source = { subagent: { other: "guardian" } };
  expect(await memory.import(forgotten, guardian)).toMatchObject({ conversations: 3, updated: 1, skipped: [] });

  expect([misread, gone, forgotten].map((chat) => memory.textsOf(chat).slice(1).join())).toEqual([
    "Two,Three,Four",
    "Two,Three,Four",
    "Two,Three,Four,Noted that.",
  ]);
  expect([deleted, guardian].map((chat) => existsSync(join(memory.box.notes, memory.fileOf(chat))))).toEqual([
    false,
    false,
  ]);
  expect(await memory.countHits("narwhal")).toBe(0);
});

test("a person's edits of a chat survive a full read of the transcript", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("The door code is 4711").answer("Two").ask("Three");
  await memory.import(chat);
  const file = memory.fileOf(chat);
  memory.box.write({ [file]: memory.box.read(file).replaceAll("4711", "hidden") });
  await memory.run("historyReset");
  await memory.import(chat.answer("Four"));
  await memory.import(chat.replay().ask("Five"));
  expect(memory.textsOf(chat)).toEqual(["The door code is hidden", "Two", "Three", "Four", "Five"]);
  expect(memory.box.read(file)).not.toContain("4711");
});

test("edits of a chat's last turns are kept, though the next import reads those turns again", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("Open the door").answer("Is the code 4711?");
  const edit = (change) => memory.box.write({ [memory.fileOf(chat)]: change(memory.box.read(memory.fileOf(chat))) });
  await memory.import(chat);
  edit((text) => text.replace("4711", "hidden"));
  await memory.import(chat.ask("It is 0815"));
  edit((text) => text.slice(0, text.lastIndexOf("\n## User")));
  await memory.import(chat.rewind().ask("Knock instead"));
  expect(memory.textsOf(chat)).toEqual(["Open the door", "Is the code hidden?", "Knock instead"]);
});

test("a new pattern in ignorePaths applies to a chat that had text forgotten from it", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("Count them").call("Bash", { command: "cat customers/a.csv" });
  await memory.import(chat.answer("There is a walrus.").ask("Count again"));
  await memory.run("forget", { match: "walrus", yes: true });
  memory.box.configure({ ignorePaths: ["customers/"] });
  await memory.run("historyReset");
  await memory.import();
  expect(memory.textsOf(chat)).toEqual(["Count them", "Count again"]);
});

test("a fork gains none of its parent's turns when the parent's transcript is deleted", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("One").answer("Two");
  const fork = chat.fork("fork").ask("Three");
  await memory.import(chat, fork);
  rmSync(join(memory.box.home, chat.path));
  await memory.import(fork.replay().answer("Four"));
  expect(memory.textsOf(fork)).toEqual(["Three", "Four"]);
});

test("a text is forgotten in turns that were not imported yet, and kept when it is said again later", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("One").answer("Two");
  await memory.import(chat);
  chat.ask("The customer is Initech");
  await memory.run("forget", { match: "initech", yes: true });
  chat.ask("Initech has signed").rows.at(-1).timestamp = new Date(Date.now() + 1000).toISOString();
  await memory.import(chat);
  expect(memory.textsOf(chat)).toEqual(["One", "Two", "Initech has signed"]);
});

test("the repair keeps what a person edited in an older release's file", async () => {
  const memory = newMemory();
  const chat = new ClaudeScript(memory.cwd).ask("Open the door").answer("The code is 4711");
  await memory.import(chat);
  memory.downgrade(chat, ([ask, answer]) => [ask, { ...answer, text: "The code is hidden" }]);
  const later = new Date(Date.now() + 3_600_000);
  utimesSync(join(memory.box.notes, memory.fileOf(chat)), later, later);
  await memory.import(chat.ask("Three"));
  await memory.import(chat.replay().answer("Four"));
  expect(memory.textsOf(chat)).toEqual(["Open the door", "The code is hidden", "Three", "Four"]);
});
