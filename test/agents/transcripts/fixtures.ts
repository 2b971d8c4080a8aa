import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { claudeRows, codexRows, jsonLines, put, timeAt } from "../../support/transcripts.ts";

// One chat in every format. Each writer passes its records through `transform`, with which a test can damage them.

export const folder = "/work/app";
export const ask = "Why does 登录 fail?";
export const command = "npm test";
export const error = "TypeError: token is undefined";
export const answer = "The token expired.";
export const steps = [
  ["ask", ask],
  ["run", command, error, 1],
  ["answer", answer],
];
export const expectedLines = [
  `prompt: ${ask}`,
  `command: ${command}`,
  `failure: ${command}\n${error}`,
  `answer: ${answer}`,
];
export const newHome = () => mkdtempSync(join(tmpdir(), "home-"));
export const claudePath = ".claude/projects/-work-app/chat.jsonl";
export const codexPath = ".codex/sessions/2026/03/10/rollout-chat.jsonl";
export const opencodePath = ".local/share/opencode/opencode.db";
export const cursorUser = `${{ darwin: "Library/Application Support", win32: "AppData/Roaming" }[process.platform] ?? ".config"}/Cursor/User`;

const hash = (algorithm) => createHash(algorithm).update(folder).digest("hex");
const text = (text) => [{ type: "text", text }];
const time = Date.parse(timeAt(0));

/** A valid zstd frame, whose blocks are not compressed. */
export function zstdFrame(content) {
  const bytes = Buffer.from(content);
  const parts = [Buffer.from("28b52ffd0050", "hex")];
  const blockBytes = 128 * 1024;
  for (let start = 0; start < bytes.length; start += blockBytes) {
    const header = Buffer.alloc(3);
    const block = bytes.subarray(start, start + blockBytes);
    header.writeUIntLE((block.length << 3) | Number(start + blockBytes >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

/** `tables` has the rows for each table's definition. */
function writeDatabase(home, name, tables) {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  const db = connect(path);
  db.pragma("synchronous = OFF");
  for (const [table, rows] of Object.entries(tables)) {
    db.exec(`CREATE TABLE ${table}`);
    for (const row of rows) {
      const cells = row.map((cell) => (cell?.constructor === Object ? JSON.stringify(cell) : cell));
      db.prepare(`INSERT INTO ${table.split("(")[0]} VALUES (${row.map(() => "?")})`).run(cells);
    }
  }
  db.close();
}

const opencodeMessages = [
  { role: "user", parts: [...text(`"${ask}"`), { type: "text", synthetic: true, text: "injected" }] },
  {
    role: "assistant",
    parts: [
      { type: "reasoning", text: "thinking" },
      {
        type: "tool",
        tool: "bash",
        callID: "1",
        state: { status: "completed", input: { command }, output: error, metadata: { exit: 1 } },
      },
      ...text(answer),
    ],
  },
  { role: "assistant", summary: true, parts: text("a summary") },
];
const geminiHeader = { sessionId: "chat", projectHash: hash("sha256"), startTime: timeAt(0) };
const geminiMessages = [
  { id: "1", type: "user", content: [{ text: `<hook_context>injected</hook_context>\n${ask}` }] },
  {
    id: "2",
    type: "gemini",
    toolCalls: [{ id: "c", name: "run_shell_command", args: { command }, status: "scheduled" }],
  },
  {
    id: "2",
    type: "gemini",
    toolCalls: [
      {
        id: "c",
        name: "run_shell_command",
        args: { command },
        status: "error",
        result: [{ functionResponse: { response: { error } } }],
      },
    ],
  },
  { id: "3", type: "gemini", content: answer, model: "m" },
  { id: "4", type: "user", content: "a summary" },
  { id: "5", type: "gemini", content: "Got it. Thanks for the additional context!" },
  { id: "6", type: "gemini", content: answer },
].map((message) => ({ ...message, timestamp: timeAt(0) }));
const bubbles = [
  { type: 1, text: ask },
  {
    type: 2,
    toolFormerData: {
      name: "run_terminal_command_v2",
      params: JSON.stringify({ command }),
      status: "error",
      result: error,
    },
  },
  { type: 2, text: answer, thinking: { text: "thinking" } },
];
const kimiLoopEvent = (event) => ({ type: "context.append_loop_event", time, event });
const pythonKimiRow = (type, payload) => ({ timestamp: time / 1000, message: { type, payload } });
export const dshRows = [
  { type: "session", id: "chat", cwd: folder, createdAt: time },
  ...[
    ["user/message", { source: { kind: "plugin" }, content: text("injected") }],
    ["user/message", { source: { kind: "user" }, content: text(ask) }],
    [
      "assistant/message",
      { message: { content: [{ type: "tool-call", id: "c", name: "bash", arguments: JSON.stringify({ command }) }] } },
    ],
    ["tool/call", { callId: "c", name: "bash" }],
    [
      "tool/result",
      { message: { content: [{ type: "tool-result", toolCallId: "c", isError: true, content: text(error) }] } },
    ],
    ["assistant/message", { message: { content: [{ type: "reasoning", text: "thinking" }, ...text(answer)] } }],
  ].map(([type, data], seq) => ({ type, seq, time, data })),
];

export const formatWriters = {
  claude: (home, transform) => put(home, claudePath, jsonLines(claudeRows(steps).map(transform))),
  ...Object.fromEntries(
    [1, 2, 3].map((generation) => [
      `codex ${generation}`,
      (home, transform) => put(home, codexPath, jsonLines(codexRows(steps, { generation }).map(transform))),
    ]),
  ),
  "codex in zstd": (home, transform) =>
    put(home, `${codexPath}.zst`, zstdFrame(jsonLines(codexRows(steps).map(transform)))),
  "opencode database": (home, transform) =>
    writeDatabase(home, opencodePath, {
      "session(id, parent_id, directory, title, time_created)": [["chat", null, folder, "Login", time]],
      "message(id, session_id, time_created, data)": opencodeMessages.map(({ parts, ...data }, m) => [
        `m${m}`,
        "chat",
        time + m,
        transform(data),
      ]),
      "part(id, message_id, session_id, time_updated, data)": opencodeMessages.flatMap(({ parts }, m) =>
        parts.map((part, p) => [`p${m}${p}`, `m${m}`, "chat", time + m, transform(part)]),
      ),
    }),
  "opencode files"(home, transform) {
    const storage = join(home, ".local/share/opencode/storage");
    put(storage, "session/project/chat.json", transform({ directory: folder, time: { created: time } }));
    for (const [m, { parts, ...data }] of opencodeMessages.entries()) {
      put(storage, `message/chat/m${m}.json`, transform({ ...data, time: { created: time + m } }));
      for (const [p, part] of parts.entries()) put(storage, `part/m${m}/p${p}.json`, transform(part));
    }
  },
  "gemini lines": (home, transform) =>
    put(
      home,
      ".gemini/tmp/app/chats/session-1.jsonl",
      jsonLines([geminiHeader, ...geminiMessages, { $patch: { removeIds: ["1"] } }].map(transform)),
    ),
  "gemini document": (home, transform) =>
    put(home, ".gemini/tmp/app/chats/session-1.json", transform({ ...geminiHeader, messages: geminiMessages })),
  "cursor editor": (home, transform) =>
    writeDatabase(home, `${cursorUser}/globalStorage/state.vscdb`, {
      "composerHeaders(composerId, workspaceId, lastUpdatedAt, value)": [
        ["chat", "w", time, transform({ workspaceIdentifier: { uri: { fsPath: folder } } })],
      ],
      "cursorDiskKV(key UNIQUE ON CONFLICT REPLACE, value)": [
        ["composerData:draft", null],
        [
          "composerData:chat",
          transform({ fullConversationHeadersOnly: bubbles.map((_, b) => ({ bubbleId: `b${b}` })) }),
        ],
        ...bubbles.map((bubble, b) => [`bubbleId:chat:b${b}`, transform(bubble)]).reverse(),
      ],
    }),
  "cursor older editor"(home, transform) {
    writeDatabase(home, `${cursorUser}/globalStorage/state.vscdb`, {
      "cursorDiskKV(key, value)": [["composerData:chat", transform({ conversation: bubbles })]],
    });
    put(home, `${cursorUser}/workspaceStorage/w/workspace.json`, { folder: `file://${folder}` });
    writeDatabase(home, `${cursorUser}/workspaceStorage/w/state.vscdb`, {
      "ItemTable(key, value)": [["composer.composerData", transform({ allComposers: [{ composerId: "chat" }] })]],
    });
  },
  "cursor cli": (home, transform) =>
    writeDatabase(home, `.cursor/chats/${hash("md5")}/chat/store.db`, {
      "meta(key, value)": [["0", Buffer.from('{"name":"Login"}').toString("hex")]],
      "blobs(data)": [
        [Buffer.from([10, 32, 255])],
        ...[
          { role: "user", content: "<user_info>Linux</user_info> rules" },
          { role: "user", content: text(`<user_query>\n${ask}\n</user_query>`) },
          {
            role: "assistant",
            content: [{ type: "tool-call", toolCallId: "c", toolName: "Shell", args: { command } }],
          },
          { role: "tool", content: [{ type: "tool-result", toolCallId: "c", result: error, isError: true }] },
          { role: "assistant", content: text(answer) },
        ].map((message) => [Buffer.from(JSON.stringify(transform(message)))]),
      ],
    }),
  kimi(home, transform) {
    put(home, ".kimi-code/session_index.jsonl", jsonLines([transform({ sessionId: "chat", workDir: folder })]));
    const rows = [
      {
        type: "context.append_message",
        time,
        message: { role: "user", origin: { kind: "injection" }, content: text("injected") },
      },
      { type: "context.append_message", time, message: { role: "user", content: text(ask) } },
      kimiLoopEvent({ type: "tool.call", toolCallId: "c", name: "Bash", args: { command } }),
      kimiLoopEvent({ type: "tool.result", toolCallId: "c", result: { isError: true, output: error } }),
      kimiLoopEvent({ type: "content.part", part: { type: "think", think: "thinking" } }),
      kimiLoopEvent({ type: "content.part", part: text(answer)[0] }),
    ];
    put(home, ".kimi-code/sessions/wd_app_1/chat/agents/main/wire.jsonl", jsonLines(rows.map(transform)));
  },
  "kimi in Python"(home, transform) {
    const rows = [
      { type: "metadata" },
      pythonKimiRow("TurnBegin", { user_input: ask }),
      pythonKimiRow("ToolCall", { id: "c", function: { name: "Shell", arguments: '{"command":' } }),
      pythonKimiRow("ToolCallPart", { arguments_part: `"${command}"}` }),
      pythonKimiRow("ToolResult", { tool_call_id: "c", return_value: { is_error: true, output: error } }),
      ...[answer.slice(0, 4), answer.slice(4)].map((piece) => pythonKimiRow("ContentPart", text(piece)[0])),
    ];
    put(home, `.kimi/sessions/${hash("md5")}/chat/wire.jsonl`, jsonLines(rows.map(transform)));
  },
  dsh(home, transform) {
    put(home, ".dsh/sessions/--work-app--/chat/session.jsonl", "an older version");
    const frames = dshRows.map((row) => zstdFrame(jsonLines([transform(row)])));
    put(home, ".dsh/sessions/--work-app--/chat/session.v3.jsonl.zstd", Buffer.concat(frames));
  },
};

export function homeWith(format, transform = (row) => row, home = newHome()) {
  formatWriters[format](home, transform);
  return home;
}
