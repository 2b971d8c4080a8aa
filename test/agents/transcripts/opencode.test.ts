import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SlashCommands } from "../../../src/agents/clients/opencode/slash-commands.ts";
import { mergeTurns } from "../../../src/importing/chats/merge.ts";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { put } from "../../support/transcripts.ts";
import { newHome, opencodePath } from "./fixtures.ts";
import { markedLines, readHome, recordedHome } from "./read-home.ts";

const runSql = (home, sql) => connect(join(home, opencodePath)).exec(`PRAGMA foreign_keys = OFF; ${sql}`).close();
const linesIn = async (home, options = {}) => (await readHome(home, options)).chats.map(markedLines);

test("an answer's blocks are read from rows of their own, and a change to one is noticed", async () => {
  const home = recordedHome("opencode-2");
  const resumes = new Map();
  const inline = await linesIn(home);
  runSql(
    home,
    `INSERT INTO session_part SELECT message.id, session_id, block.key, block.value ->> 'type', block.value ->> 'id',
       time_created, time_updated, block.value FROM session_message AS message, json_each(data, '$.content') AS block;
     UPDATE session_message SET data = json_set(data, '$.content', json('[]')) WHERE type = 'assistant'`,
  );
  expect(await linesIn(home, { resumes })).toEqual(inline);
  runSql(
    home,
    "UPDATE session_part SET data = replace(data, 'twelve', 'ten'), time_updated = 3e12 WHERE data LIKE '%\"There are%'",
  );
  expect((await linesIn(home, { resumes })).flat()).toContain("answer: There are ten trays.");
  expect(await linesIn(home, { resumes })).toHaveLength(1);
});

test("a release channel's database is found", async () => {
  const home = recordedHome("opencode-2");
  const usual = await linesIn(home);
  renameSync(join(home, opencodePath), join(home, opencodePath.replace(".db", "-my_branch.db")));
  expect([usual.length, await linesIn(home)]).toEqual([3, usual]);
});

test("an upgrade between two reads adds only the new turns", async () => {
  const home = recordedHome("opencode");
  const resumes = new Map();
  const before = (await readHome(home, { resumes })).chats;
  const upgraded = recordedHome("opencode-upgraded");
  copyFileSync(join(upgraded, opencodePath), join(home, opencodePath));
  const after = (await readHome(home, { resumes })).chats;
  expect(after.map(({ id }) => id)).toEqual(before.map(({ id }) => id));
  for (const [index, chat] of after.entries())
    expect(chat.turns.slice(0, before[index].turns.length)).toEqual(before[index].turns);
});

test.each(["opencode", "opencode-2"])(
  "%s: what was stored before an undo stays, marked, once it is deleted",
  async (name) => {
    const [undone] = (await readHome(recordedHome(`${name}-undone`))).chats;
    const [later] = (await readHome(recordedHome(name))).chats;
    const abandoned = ["(rewound) prompt: Always use MongoDB", "(rewound) answer: MongoDB it is."];
    expect(markedLines(undone).slice(-2)).toEqual(abandoned);
    const stored = undone.turns.map(({ rewound, ...turn }) => turn);
    const lines = markedLines(later);
    expect(markedLines({ turns: mergeTurns(stored, later.turns, later) })).toEqual(
      lines.toSpliced(lines.indexOf("prompt: Use Postgres"), 0, ...abandoned),
    );
  },
);

test.each([
  ["不要用 npm", ["command: [rejected] npm install", "prompt: 不要用 npm"]],
  ["Permission denied: shell", ["command: npm install", "failure: npm install\nPermission denied: shell"]],
  [
    "This non-interactive run cannot ask the user for permission.",
    ["command: npm install", expect.stringMatching(/^failure/)],
  ],
])("version 2's refusal with %j", async (message, expected) => {
  const home = recordedHome("opencode-2");
  const error = JSON.stringify({ type: "permission.rejected", message });
  runSql(
    home,
    `UPDATE session_message SET data = json_set(data, '$.content[0].state.error', json('${error}')) WHERE data LIKE '%npm install%'`,
  );
  const [lines] = await linesIn(home);
  expect(lines.slice(lines.findIndex((line) => line.includes("npm install"))).slice(0, 2)).toEqual(expected);
});

test("code that calls AMS leaves nothing, even if it fails", async () => {
  const home = recordedHome("opencode-2");
  const state = { status: "error", input: { code: "await tools.ams.memory_read({})" }, error: { message: "A note" } };
  const content = JSON.stringify([{ type: "tool", id: "c", name: "execute", state }]);
  runSql(
    home,
    `UPDATE session_message SET data = json_set(data, '$.content', json('${content}')) WHERE data LIKE '%npm install%'`,
  );
  expect((await linesIn(home)).join()).not.toMatch(/A note|npm install/);
});

test("a prompt that the agent scheduled is not the user's", async () => {
  const home = recordedHome("opencode-2");
  runSql(
    home,
    `UPDATE session_message SET data = json_set(data, '$.metadata.schedule.id', 's') WHERE data LIKE '%Bake a batch%'`,
  );
  expect((await linesIn(home)).flat()).not.toContain("prompt: Bake a batch");
});

test("a filled-in template is turned back into the command that was typed", () => {
  const project = newHome();
  put(
    project,
    ".opencode/commands/shop/bake.md",
    "---\ndescription: x\n---\nBake $ARGUMENTS by the book.\nStock: !`cat stock`\nBe quick.\n",
  );
  put(project, ".opencode/command/move.md", "Move the tray $1 to the shelf $2");
  put(project, "opencode.jsonc", '{ // mine\n"command": { "tidy": { "template": "Tidy up the whole kitchen." } } }');
  const commands = new SlashCommands();
  const recoverCommand = (text) => commands.recoverCommand(text, join(project, "src"));
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), (words) => {
      expect(recoverCommand(`Bake ${words} by the book.\nStock: 12 sacks\nBe quick.`)).toBe(
        `/shop/bake ${words.trim()}`.trim(),
      );
    }),
  );
  expect(recoverCommand("Move the tray 7 to the shelf 上层")).toBe("/move 7 上层");
  expect(recoverCommand("Tidy up the whole kitchen.\n\nbut not the oven")).toBe("/tidy but not the oven");
  const init =
    "Create or update `AGENTS.md` for this repository.\n\nFocus (honor these):\nbe brief\n\n## How to investigate";
  expect(recoverCommand(init)).toBe("/init be brief");
  for (const ownWords of ["Bake bread by the book.", "Tidy up the whole kitchen. Then rest."])
    expect(recoverCommand(ownWords)).toBeUndefined();
});
