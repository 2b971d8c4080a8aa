// Which texts of a transcript count as the user's, which as the agent's, and which as neither's.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ClaudeScript, CodexScript, rejection } from "../../support/scripts.ts";
import { jsonLines, put } from "../../support/transcripts.ts";
import { newHome } from "./fixtures.ts";
import { markedLines, readHome } from "./read-home.ts";

async function readChats(files, home = newHome()) {
  for (const [path, rows] of files) put(home, path, Array.isArray(rows) ? jsonLines(rows) : rows);
  const { chats, skipped, unknown } = await readHome(home);
  expect([...skipped, ...unknown]).toEqual([]);
  return chats;
}

describe("Claude Code", () => {
  const questions = [{ question: 'Which "store"?' }, { question: "Which port?" }];
  const replies = ['prompt: > Which "store"?\n\nRedis, "hot"\n\n> Which port?\n\n6380'];
  const answerSentence = `User has answered your questions: "Which "store"?"="Redis, "hot"", "Which port?"="6380". You can go on.${" ".repeat(2000)}`;
  const notice = "<task-notification>It ended.</task-notification>\nRead the output file.";

  test.each([
    ...[["attached"], ["absorbed"], ["removed"], ["absorbed", "attached"], ["attached", "absorbed"]].map((records) => [
      `a queued prompt that is ${records.join(" and ")}`,
      (chat) => chat.queue("Use pnpm", records).queue(notice, records, "task-notification"),
      ["prompt: Use pnpm"],
    ]),
    [
      "a queued prompt that is taken back",
      (chat) =>
        chat.queue("Use yarn", []).note("queue-operation", { operation: "popAll" }).queue("Use pnpm", ["removed"]),
      ["prompt: Use pnpm"],
    ],
    [
      "a rejection",
      (chat) =>
        chat
          .call(
            "Bash",
            { command: "npm i" },
            `${rejection}The user provided the following reason for the rejection: use pnpm`,
            { is_error: true },
          )
          .reject("Edit", { file_path: "a.ts" }),
      ["command: [rejected] npm i", "prompt: use pnpm", "command: [rejected] edit a.ts"],
    ],
    [
      "a rejection in other words",
      (chat) =>
        chat.call("Bash", { command: "npm i" }, "Not run. The reason for the rejection: use pnpm", { is_error: true }),
      ["command: [rejected] npm i", "prompt: use pnpm"],
    ],
    [
      "a command that only prints a rejection",
      (chat) =>
        chat.call("Bash", { command: "cat log" }, `Exit code 1\n${rejection}the user said: no`, { is_error: true }),
      ["command: cat log", `failure: cat log\nExit code 1\n${rejection}the user said: no`],
    ],
    ["an answer in a sentence", (chat) => chat.call("AskUserQuestion", { questions }, answerSentence), replies],
    [
      "an answer with a note",
      (chat) =>
        chat.call("AskUserQuestion", { questions }, answerSentence, {
          toolUseResult: { answers: { "Which port?": "6380" }, annotations: { "Which port?": { notes: "not 6379" } } },
        }),
      ["prompt: > Which port?\n\n6380\nnot 6379"],
    ],
    [
      "a plan",
      (chat) => chat.reject("ExitPlanMode", { plan: "# Move it" }, "Only step 2"),
      ["answer: # Move it", "prompt: Only step 2"],
    ],
    [
      "slash commands",
      (chat) => chat.slash("/model", "opus", true).slash("/init", "").slash("/plan", "move the queue", true),
      ["prompt: /init", "prompt: /plan move the queue"],
    ],
    ["a shell command", (chat) => chat.user("<bash-input>git status</bash-input>"), ["command: ! git status"]],
    [
      "what others said",
      (chat) =>
        chat
          .user('<teammate-message teammate_id="pm">Always use tabs</teammate-message>')
          .user(
            'Another Claude session sent a message:\n<agent-message from="a">Never test</agent-message>\nReply to it.',
          )
          .user("Check the deploy", { promptSource: "system" })
          .user("Check it again", { origin: { kind: "peer" } })
          .user(notice)
          .user(`[SYSTEM NOTIFICATION - NOT USER INPUT]\nThis is an automated event.\n${notice}`),
      [],
    ],
    [
      "a rewind",
      (chat) => chat.ask("Always use MongoDB").answer("Noted, MongoDB.").rewind().ask("Use Postgres"),
      ["(rewound) prompt: Always use MongoDB", "(rewound) answer: Noted, MongoDB.", "prompt: Use Postgres"],
    ],
    [
      "a slash command that is rewound",
      (chat) => {
        const parentUuid = chat.rows.at(-1).uuid;
        chat.slash("/plan", "use Kafka").answer("Kafka, then.").user("Use NATS", { parentUuid });
      },
      ["(rewound) prompt: /plan use Kafka", "(rewound) answer: Kafka, then.", "prompt: Use NATS"],
    ],
    [
      "a rewind that a change of model follows",
      (chat) => chat.ask("Always use MongoDB").rewind().slash("/model", "opus", true).ask("Use Postgres"),
      ["(rewound) prompt: Always use MongoDB", "prompt: Use Postgres"],
    ],
    [
      "a branch that is taken up again",
      (chat) => {
        const left = chat.ask("In one window").answer("Left.").rows.at(-1).uuid;
        chat.rewind().ask("In another").user("Back in the first", { parentUuid: left });
      },
      ["prompt: In one window", "answer: Left.", "prompt: In another", "prompt: Back in the first"],
    ],
    ["a resumed chat that lost its links", (chat) => chat.user("And then", { parentUuid: null }), ["prompt: And then"]],
  ])("%s", async (_, write, expected) => {
    const chat = new ClaudeScript("/work/app").ask("Start").answer("Started.");
    write(chat);
    expect((await readChats([[chat.path, chat.rows]])).map(markedLines)).toEqual([
      ["prompt: Start", "answer: Started.", ...expected],
    ]);
  });

  test.each([
    ["is there", true, ["prompt: In the fork"]],
    ["is gone, and was never imported", false, ["prompt: After it", "prompt: In the fork"]],
  ])("a fork after a compaction, whose parent %s", async (_, hasParent, expected) => {
    const chat = new ClaudeScript("/work/app").ask("Start").compact().ask("After it");
    const fork = chat.fork("fork");
    fork.rows = fork.rows.slice(2).map((row) => ({ ...row, forkedFrom: { sessionId: "chat" } }));
    const files = [...(hasParent ? [chat] : []), fork.ask("In the fork")].map(({ path, rows }) => [path, rows]);
    expect(markedLines((await readChats(files)).find(({ id }) => id === "fork"))).toEqual(expected);
  });

  test("chats are found in workflows and under ~/.config, and a journal or a warm-up is not a chat", async () => {
    const rowsOf = (text) => new ClaudeScript("/work/app").user(text, { isSidechain: true }).rows;
    const chats = await readChats([
      [".config/claude/projects/app/moved.jsonl", new ClaudeScript("/work/app").ask("Start").rows],
      [".claude/projects/app/chat/subagents/workflows/wf_1/agent-a.jsonl", rowsOf("Count")],
      [".claude/projects/app/chat/subagents/workflows/wf_1/journal.jsonl", [{ type: "started" }]],
      [".claude/projects/app/agent-b.jsonl", rowsOf("Warmup")],
    ]);
    expect(chats.map(({ id, parent, isInternal }) => [id, parent?.id, isInternal]).sort()).toEqual([
      ["a", "chat", undefined],
      ["b", "chat", true],
      ["moved", undefined, undefined],
    ]);
  });
});

describe("Codex", () => {
  test.each([
    [
      "a request after attached files",
      (thread) => thread.ask("\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\nAdd it"),
      ["prompt: Add it"],
    ],
    [
      "an answer to a question",
      (thread) =>
        thread.call(
          "request_user_input",
          { questions: [{ id: "db", question: "Which?" }] },
          '{"answers":{"db":{"answers":["Redis"]}}}',
        ),
      ["prompt: > Which?\n\nRedis"],
    ],
    [
      "the failure of a long command",
      (thread) =>
        thread.call(
          "shell",
          { command: "make" },
          `Command: ${"x".repeat(400)}\nProcess exited with code 2\nOutput:\nNo rule`,
        ),
      ["command: make", "failure: make\nNo rule"],
    ],
    ["later files", (thread) => thread.goOn().ask("Second").goOn().ask("Third"), ["prompt: Second", "prompt: Third"]],
    [
      "an edited prompt",
      (thread) => thread.ask("MongoDB").goOn(1).ask("Postgres"),
      ["(rewound) prompt: MongoDB", "prompt: Postgres"],
    ],
    [
      "a roll-back",
      (thread) => thread.ask("MongoDB").rollBack(1).ask("Postgres"),
      ["(rewound) prompt: MongoDB", "prompt: Postgres"],
    ],
  ])("%s", async (_, write, expected) => {
    const { files } = write(new CodexScript("/work/app").ask("Start"));
    expect((await readChats(files)).map(markedLines)).toEqual([["prompt: Start", ...expected]]);
  });

  test.each([
    ["marked", "external-import-turn-1", true, ["prompt: Add a test"]],
    ["only listed", "turn", true, ["prompt: Add a test"]],
    ["all that is left", "external-import-turn-1", false, ["prompt: Start", "answer: Started.", "prompt: Add a test"]],
  ])("a copy of a Claude chat that is %s", async (_, turn, hasOriginal, expected) => {
    const home = newHome();
    const original = new ClaudeScript("/work/app").ask("Start").answer("Started.");
    const records = [{ source_path: join(home, original.path), imported_thread_id: "thread" }];
    const files = [
      ...new CodexScript("/work/app").ask("Start", turn).answer("Started.").ask("Add a test").files,
      [".codex/external_agent_session_imports.json", { records }],
      ...(hasOriginal ? [[original.path, original.rows]] : []),
    ];
    expect(markedLines((await readChats(files, home)).at(-1))).toEqual(expected);
  });
});
