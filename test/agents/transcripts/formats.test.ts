import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { claudeRows, codexRows, jsonLines, put, timeAt } from "../../support/transcripts.ts";
import {
  answer,
  ask,
  claudePath,
  codexPath,
  dshRows,
  expectedLines,
  folder,
  formatWriters,
  homeWith,
  newHome,
  steps,
} from "./fixtures.ts";
import { linesOf, readHome } from "./read-home.ts";

const knownFolders = ["/elsewhere", folder];

describe.each(Object.keys(formatWriters))("%s", (format) => {
  test("gives the same turns as every other format, and only if they are wanted", async () => {
    const home = homeWith(format);
    const { chats, skipped, unknown, thrown } = await readHome(home, { knownFolders });
    expect([...skipped, ...unknown, ...thrown]).toEqual([]);
    expect(chats).toMatchObject([{ id: "chat", folder }]);
    expect(linesOf(chats[0])).toEqual(expectedLines);
    expect((await readHome(home, { knownFolders, wants: () => false })).chats).toEqual([]);
  });

  test("survives any value in any field", async () => {
    const home = newHome();
    const junk = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant({ toString: 0, valueOf: 0 }));
    const property = fc.asyncProperty(fc.integer({ min: 2, max: 9 }), fc.nat(8), junk, async (every, first, value) => {
      let count = first;
      const corrupt = (row) =>
        JSON.parse(JSON.stringify(row), (key, original) => (key && count++ % every === 0 ? value : original));
      const { chats, thrown } = await readHome(homeWith(format, corrupt, home), { knownFolders });
      expect(thrown).toEqual([]);
      for (const { text } of chats.flatMap(({ turns }) => turns)) expect(text).toMatch(/^\S(.*\S)?$/s);
    });
    await fc.assert(property, { numRuns: 60 });
  });
});

test.each([
  ["claude", ".claude", "CLAUDE_CONFIG_DIR"],
  ["codex 3", ".codex", "CODEX_HOME"],
  ["opencode database", ".local/share", "XDG_DATA_HOME"],
  ["opencode database", ".local/share/opencode/opencode.db", "OPENCODE_DB"],
  ["gemini lines", ".", "GEMINI_CLI_HOME"],
  ["kimi", ".kimi-code", "KIMI_CODE_HOME"],
  ["kimi in Python", ".kimi", "KIMI_SHARE_DIR"],
  ["dsh", ".dsh", "DSH_HOME"],
])("%s: %s is found where %s says", async (format, name, variable) => {
  const env = { [variable]: join(homeWith(format), name) };
  expect((await readHome(newHome(), { env })).chats).toHaveLength(1);
});

test("Cursor's agent transcripts find a subfolder by its slug, and no folder where two fit", async () => {
  const [home, project] = [newHome(), newHome()];
  mkdirSync(join(project, "web.ui"));
  const chats = `.cursor/projects/${join(project, "web.ui")
    .replace(/[^a-z\d]/gi, "-")
    .slice(1)}/agent-transcripts`;
  const query = `<timestamp>Tuesday, Mar 10, 2026, 8:00 PM (UTC+8)</timestamp>\n<user_query>${ask}</user_query>`;
  const edit = { type: "tool_use", name: "StrReplace", input: { path: "a.ts" } };
  const rows = [
    { role: "user", message: { content: [{ type: "text", text: query }] } },
    { role: "assistant", message: { content: [edit] } },
  ];
  put(home, `${chats}/a/subagents/b.jsonl`, jsonLines([...rows, { type: "turn_ended" }]));
  put(
    home,
    `${chats}/c.txt`,
    `user:\n<user_query>${ask}</user_query>\n\nassistant:\n[Thinking] hm\n[Tool call] Read\n  path: a\n${answer}`,
  );
  expect((await readHome(home, { knownFolders: [project] })).chats).toMatchObject([
    {
      id: "b",
      parent: { id: "a" },
      folder: join(project, "web.ui"),
      turns: [
        { text: ask, at: timeAt(0) },
        { kind: "edit", text: "a.ts" },
      ],
    },
    { id: "c", turns: [{ text: ask }, { text: answer }] },
  ]);
  mkdirSync(join(project, "web-ui"));
  expect((await readHome(home, { knownFolders: [project] })).chats[0].folder).toBeUndefined();
});

test.each(["sessions/2026/03/10", "archived_sessions"])(
  "a Codex chat in %s has the last title it was given",
  async (sessionsFolder) => {
    const home = newHome();
    put(home, `moved/${sessionsFolder}/rollout-chat.jsonl`, jsonLines(codexRows(steps)));
    const names = [
      { id: "chat", thread_name: "A first name" },
      { id: "chat", thread_name: "Walrus export" },
      { id: "other", thread_name: "Another chat" },
    ];
    put(home, "moved/session_index.jsonl", jsonLines(names));
    const { chats } = await readHome(home, { env: { CODEX_HOME: join(home, "moved") } });
    expect(chats).toMatchObject([{ id: "chat", folder, title: "Walrus export" }]);
    expect(linesOf(chats[0])).toEqual(expectedLines);
  },
);

describe("a fork names its parent, and has only its own turns", () => {
  async function expectFork(home, parent, lines) {
    const fork = (await readHome(home)).chats.find((chat) => chat.parent);
    expect([fork.parent, linesOf(fork)]).toEqual([{ id: parent, kind: "fork" }, lines]);
  }

  test("in Claude Code", async () => {
    const home = homeWith("claude");
    const rows = [
      { type: "queue-operation", timestamp: timeAt(30) },
      ...claudeRows(steps),
      ...claudeRows([["ask", "Try another way"]], { id: "a" }),
    ];
    put(home, claudePath.replace("chat.", "a."), jsonLines(rows));
    await expectFork(home, "chat", ["prompt: Try another way"]);
  });

  test("in an older Codex", async () => {
    const idAt = (ms) => `01a2aba0-${ms}-7000-8000-000000000000`;
    const turn = (ms) => ({ type: "event_msg", payload: { type: "task_started", turn_id: idAt(ms) } });
    const [header, ...forkRows] = codexRows([["ask", "Try another way"]], {
      generation: 2,
      id: idAt(2000),
      forked_from_id: "chat",
    });
    const home = newHome();
    put(
      home,
      codexPath,
      jsonLines([header, turn(1000), ...codexRows(steps, { generation: 2 }), turn(3000), ...forkRows]),
    );
    await expectFork(home, "chat", ["prompt: Try another way"]);
  });

  test.each([
    [{ seedLength: 5 }, []],
    [{}, [{ type: "session/end-seed", data: { inherited: true } }]],
  ])("in DeepSeek Harness, with %j", async (seed, marker) => {
    const home = newHome();
    const header = { ...dshRows[0], parentSession: "original", ...seed };
    put(
      home,
      ".dsh/sessions/a/b/session.jsonl",
      jsonLines([header, ...dshRows.slice(1, -1), ...marker, dshRows.at(-1)]),
    );
    await expectFork(home, "original", [`answer: ${answer}`]);
  });

  test("in Kimi Code, whose subagents are linked too", async () => {
    const home = homeWith("kimi");
    const session = join(home, ".kimi-code/sessions/wd_app_1/chat");
    renameSync(join(session, "agents/main"), join(session, "agents/agent-1"));
    expect((await readHome(home)).chats).toMatchObject([
      { id: "chat-agent-1", parent: { id: "chat", kind: "subagent" } },
    ]);
    put(session, "state.json", { forkedFrom: "original", createdAt: timeAt(5) });
    const promptRow = (second, content) => ({
      type: "context.append_message",
      time: Date.parse(timeAt(second)),
      message: { role: "user", content },
    });
    put(session, "agents/main/wire.jsonl", jsonLines([promptRow(0, ask), promptRow(6, "Try another way")]));
    await expectFork(home, "original", ["prompt: Try another way"]);
  });
});
