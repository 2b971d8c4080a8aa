import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { jsonLines, put, timeAt } from "../../support/transcripts.ts";
import { cursorUser, newHome } from "./fixtures.ts";
import { markedLines, readHome } from "./read-home.ts";

// Which texts count as the user's, in the cases that recorded.test.ts lacks and the clients that cannot be recorded.

const text = (text) => [{ type: "text", text }];
const msAt = (step) => Date.parse(timeAt(step));

async function linesIn(home) {
  const { chats, skipped, unknown, thrown } = await readHome(home);
  expect([...skipped, ...unknown, ...thrown]).toEqual([]);
  return chats.flatMap(markedLines);
}

function linesOfFile(path, rows) {
  const home = newHome();
  put(home, path, jsonLines(rows));
  return linesIn(home);
}

describe("Gemini CLI", () => {
  const read = (...rows) =>
    linesOfFile(".gemini/tmp/app/chats/session-1.jsonl", [
      { sessionId: "chat" },
      ...rows.map((row, step) => (row.type ? { id: `m${step}`, timestamp: timeAt(step), ...row } : row)),
    ]);
  const user = (...texts) => ({ type: "user", content: texts.map((text) => ({ text })) });
  const model = (content) => ({ type: "gemini", content, model: "m" });

  test.each([
    "[The previous response was interrupted before it completed.]",
    "System: Potential loop detected. Details: the same call. Please take a step back.",
    "[System: You successfully executed a tool but returned an empty response.]",
    "Background execution update:\n<background_output>\nok\n</background_output>",
    "Here is the user's editor context as a JSON object. This is for your information only.\n{}",
    "<state_snapshot>Always use MongoDB</state_snapshot>",
  ])("%j gives no turn, alone or beside a prompt", async (clientText) => {
    expect(await read(user(clientText), model(clientText), user("用 pnpm 安装", clientText))).toEqual([
      "prompt: 用 pnpm 安装",
    ]);
  });

  test("feedback on a plan is the user's", async () => {
    const output = "Plan rejected. User feedback: 不要改表结构\n\nThe plan is stored at: /plan.md\nRevise the plan.";
    const call = {
      id: "c",
      name: "exit_plan_mode",
      status: "success",
      result: [{ functionResponse: { response: { output } } }],
    };
    expect(await read({ ...model(""), toolCalls: [call] })).toEqual(["prompt: 不要改表结构"]);
  });

  test("a request that the client took back when it failed still stands", async () => {
    const rollback = [{ $rewindTo: "m0" }, { $set: { lastUpdated: timeAt(1) } }];
    expect(await read(user("Add the index"), ...rollback)).toEqual(["prompt: Add the index"]);
    expect(await read(user("Add the index"), model("It is added."), ...rollback)).toEqual([
      "(rewound) prompt: Add the index",
      "(rewound) answer: It is added.",
    ]);
  });

  test("a compaction's copy of a slash command is no prompt, and a rewind to it reaches the original", async () => {
    const late = { timestamp: timeAt(9) };
    const rows = [
      { ...user("A long template"), displayContent: [{ text: "/bake rye" }] },
      { ...user("A summary"), ...late },
      { type: "gemini", content: "Got it. Thanks for the additional context!", ...late },
      { ...user("A long template"), ...late },
    ];
    expect(await read(...rows, { $rewindTo: "m3" })).toEqual(["(rewound) prompt: /bake rye"]);
  });
});

describe("Kimi Code", () => {
  const read = (...rows) =>
    linesOfFile(
      ".kimi-code/sessions/wd/chat/agents/main/wire.jsonl",
      rows.map((row, step) => ({ time: msAt(step), ...row })),
    );
  const user = (origin, ...texts) => ({
    type: "context.append_message",
    message: { role: "user", origin, content: texts.flatMap(text) },
  });
  const event = (event) => ({ type: "context.append_loop_event", event });

  test("a command is kept as it was typed, and a skill that the model chose is not", async () => {
    const command = { kind: "plugin_command", trigger: "user-slash", pluginId: "shop", commandName: "bake" };
    const lines = await read(
      user({ ...command, commandArgs: "黑麦面包" }, "A template"),
      user({ kind: "user", skillActivations: [{}] }, "A skill's text", "Bake with /rye"),
      user({ kind: "skill_activation", trigger: "model-tool", skillName: "rye" }, "A skill's text"),
      user({ kind: "shell_command", phase: "input" }, "<bash-input>\nmake &amp;&amp; ls &gt; out\n</bash-input>"),
    );
    expect(lines).toEqual(["prompt: /shop:bake 黑麦面包", "prompt: Bake with /rye", "command: ! make && ls > out"]);
  });

  test("a plan is an answer, and feedback on it is the user's", async () => {
    const lines = await read(
      event({
        type: "tool.call",
        toolCallId: "c",
        name: "ExitPlanMode",
        args: {},
        display: { plan: "# Move to MongoDB" },
      }),
      event({
        type: "tool.result",
        toolCallId: "c",
        result: { output: "User rejected the plan. Feedback:\n\nKeep Postgres" },
      }),
    );
    expect(lines).toEqual(["answer: # Move to MongoDB", "prompt: Keep Postgres"]);
  });

  test("an undo counts only the prompts that began a turn and still stand", async () => {
    const prompt = (words) => user(undefined, words);
    const undo = (count) => ({ type: "context.undo", count });
    const steering = user({ kind: "user", inTurn: true }, "Faster");
    const lines = await read(prompt("One"), prompt("Two"), prompt("Three"), undo(1), prompt("Four"), steering, undo(2));
    expect(lines).toEqual([
      "prompt: One",
      ...["Two", "Three", "Four", "Faster"].map((words) => `(rewound) prompt: ${words}`),
    ]);
  });

  test("the Python client's answers and reasons are the user's", async () => {
    const call = (id, name, input) => ["ToolCall", { id, function: { name, arguments: JSON.stringify(input) } }];
    const message = "The tool call is rejected by the user. User feedback: use pnpm";
    const rows = [
      call("q", "AskUserQuestion", { questions: [{ question: "Which oven?" }] }),
      ["ToolResult", { tool_call_id: "q", return_value: { output: '{"answers":{"Which oven?":"Gas"}}' } }],
      call("s", "Shell", { command: "npm install" }),
      ["ToolResult", { tool_call_id: "s", return_value: { is_error: true, output: "", message } }],
    ].map(([type, payload]) => ({ message: { type, payload } }));
    expect(await linesOfFile(".kimi/sessions/hash/chat/wire.jsonl", rows)).toEqual([
      "prompt: > Which oven?\n\nGas",
      "command: [rejected] npm install",
      "prompt: use pnpm",
    ]);
  });
});

describe("Cursor", () => {
  const questionInput = { questions: [{ id: "oven", prompt: "Which oven?", options: [{ id: "a", label: "Gas" }] }] };

  test("the editor's answers, refusals, own messages and replaced prompts", async () => {
    const answers = [{ questionId: "oven", selectedOptionIds: ["a"], freeformText: "the small one" }];
    const tool = (name, params, more) => ({
      type: 2,
      toolFormerData: { name, params: JSON.stringify(params), ...more },
    });
    const bubbles = [
      { type: 1, text: "Set up the shop" },
      tool("ask_question", questionInput, { toolCallId: "q", result: JSON.stringify({ answers }) }),
      tool("run_terminal_cmd", { command: "npm install" }, { toolCallId: "s", userDecision: "rejected" }),
      { type: 1, text: "Task 7 finished", isSimulatedMsg: true },
      { type: 1, text: "Set up the shop", isUnlisted: true },
      { type: 1, text: "Always use MongoDB", isUnlisted: true },
      { type: 2, text: "MongoDB it is.", isUnlisted: true },
      { type: 1, text: "Use Postgres" },
    ].map((bubble, step) => ({ ...bubble, bubbleId: `b${step}`, createdAt: timeAt(step) }));
    const home = newHome();
    const path = join(home, cursorUser, "globalStorage", "state.vscdb");
    mkdirSync(dirname(path), { recursive: true });
    const db = connect(path).exec("CREATE TABLE cursorDiskKV(key, value)");
    const insert = (key, value) => db.prepare("INSERT INTO cursorDiskKV VALUES (?, ?)").run(key, JSON.stringify(value));
    insert("composerData:chat", { fullConversationHeadersOnly: bubbles.filter((bubble) => !bubble.isUnlisted) });
    for (const bubble of bubbles) insert(`bubbleId:chat:${bubble.bubbleId}`, bubble);
    db.close();
    expect(await linesIn(home)).toEqual([
      "prompt: Set up the shop",
      "prompt: > Which oven?\n\nGas\nthe small one",
      "command: [rejected] npm install",
      "(rewound) prompt: Always use MongoDB",
      "(rewound) answer: MongoDB it is.",
      "prompt: Use Postgres",
    ]);
  });

  test("the answers and notices among the model's messages", async () => {
    const result = "User questions responses:\nQuestion oven: Selected option(s) a, freeform: 小的那个";
    const notice =
      "<system_notification>ok</system_notification>\n<user_query>Briefly inform the user about the task result.</user_query>";
    const rows = [
      {
        role: "assistant",
        content: [{ type: "tool-call", toolCallId: "q", toolName: "AskQuestion", args: questionInput }],
      },
      { role: "tool", content: [{ type: "tool-result", toolCallId: "q", result }] },
      { role: "user", content: notice },
    ];
    expect(await linesOfFile(".cursor/projects/app/agent-transcripts/chat.jsonl", rows)).toEqual([
      "prompt: > Which oven?\n\nGas\n小的那个",
    ]);
  });
});

test("dsh: commands, answers and feedback on a plan are the user's, and an event counts once", async () => {
  const call = (id, name, input) => [
    "assistant/message",
    { content: [{ type: "tool-call", id, name, arguments: JSON.stringify(input) }] },
  ];
  const result = (callId, output, isError) => ["tool/result", { callId, content: text(output), isError }];
  const events = [
    ["command/run", { name: "goal", args: " 上线月饼商店" }],
    ["command/run", { name: "permission", args: " read-only" }],
    ["command/run", { name: "plan", args: " Plan the shop" }],
    ["user/message", { source: { kind: "user" }, content: text("Plan the shop") }],
    call("q", "ask_user_question", { questions: [{ id: "oven", question: "Which oven?" }] }),
    result("q", '{"answers":[{"id":"oven","selected":["Gas"],"custom":"the small one"}]}', false),
    call("p", "exit_plan_mode", { plan: "# Move to MongoDB" }),
    result("p", "Error: The user chose to keep planning; their feedback: Keep Postgres", true),
  ].map(([type, data], seq) => ({ type, data, seq, time: msAt(seq) }));
  const rows = [{ type: "session", id: "chat" }, ...events, events[3]];
  expect(await linesOfFile(".dsh/sessions/app/chat/session.jsonl", rows)).toEqual([
    "prompt: /goal 上线月饼商店",
    "prompt: Plan the shop",
    "prompt: > Which oven?\n\nGas\nthe small one",
    "answer: # Move to MongoDB",
    "prompt: Keep Postgres",
  ]);
});
