import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../../../src/platform/sqlite/connection.ts";
import { claudeRows, codexRows, jsonLines, put } from "../../support/transcripts.ts";
import {
  claudePath,
  codexPath,
  cursorUser,
  expectedLines,
  folder,
  homeWith,
  newHome,
  opencodePath,
  steps,
} from "./fixtures.ts";
import { linesOf, readHome } from "./read-home.ts";

const step = fc.tuple(
  fc.constantFrom("ask", "answer", "run"),
  fc.lorem(),
  fc.constantFrom("错误", "long ".repeat(600)),
  fc.nat(1),
);
const appendOnlyFormats = [
  ["Claude Code", claudePath, claudeRows],
  ["Codex 2", codexPath, (steps) => codexRows(steps, { generation: 2 })],
  ["Codex 3", codexPath, codexRows],
];

test.each(appendOnlyFormats)(
  "%s: reading a file in any number of steps gives the same turns as reading it once",
  async (_, path, rowsOf) => {
    const home = newHome();
    const property = fc.asyncProperty(fc.array(step), fc.array(fc.nat(1000), { maxLength: 5 }), async (steps, cuts) => {
      const bytes = Buffer.from(jsonLines(rowsOf(steps)));
      const resumes = new Map();
      // A tail starts before any call that had no result yet, so it may give a turn again.
      const turns = new Set();
      for (const cut of [...cuts.sort((a, b) => a - b), 1000]) {
        put(home, path, bytes.subarray(0, (bytes.length * cut) / 1000));
        for (const chat of (await readHome(home, { resumes })).chats) {
          expect(chat).toMatchObject({ id: "chat", folder });
          if (!chat.isTail) turns.clear();
          for (const turn of chat.turns) turns.add(JSON.stringify(turn));
        }
      }
      expect([...turns].map((turn) => JSON.parse(turn))).toEqual((await readHome(home)).chats[0]?.turns ?? []);
    });
    await fc.assert(property, { numRuns: 100 });
  },
);

test.each(appendOnlyFormats)(
  "%s: a file that grew gives its tail, and one that was rewritten is read whole",
  async (_, path, rowsOf) => {
    const home = newHome();
    const resumes = new Map();
    async function writeAndRead(steps) {
      put(home, path, jsonLines(rowsOf(steps)));
      return (await readHome(home, { resumes })).chats.map((chat) => [chat.isTail, linesOf(chat)]);
    }
    await writeAndRead(steps);
    expect(await writeAndRead([...steps, ["ask", "And now?"]])).toEqual([[true, ["prompt: And now?"]]]);
    expect(await writeAndRead([...steps, ["ask", "And then what?"]])).toEqual([
      [undefined, [...expectedLines, "prompt: And then what?"]],
    ]);
  },
);

test.each([
  [
    "opencode database",
    opencodePath,
    `INSERT INTO session VALUES ('next', NULL, '/work/app', '', 2e12); INSERT INTO message VALUES ('n', 'next', 2e12, '{"role":"user"}');
     INSERT INTO part VALUES ('n', 'n', 'next', 2e12, '{"type":"text","text":"And now?"}')`,
  ],
  [
    "cursor editor",
    `${cursorUser}/globalStorage/state.vscdb`,
    `INSERT INTO cursorDiskKV VALUES ('composerData:next', '{}'), ('bubbleId:next:b', '{"type":1,"text":"And now?"}')`,
  ],
])(
  "%s: a chat that is only in the write-ahead log is noticed, and older chats are not read again",
  async (format, path, sql) => {
    const home = homeWith(format);
    const resumes = new Map();
    const db = connect(join(home, path));
    db.pragma("journal_mode = WAL");
    const before = await readHome(home, { resumes });
    db.exec(sql);
    const changed = await readHome(home, { resumes });
    const again = await readHome(home, { resumes });
    db.close();
    expect(changed.stamps).not.toEqual(before.stamps);
    expect(again.stamps).toEqual(changed.stamps);
    expect(linesOf(changed.chats.at(-1))).toEqual(["prompt: And now?"]);
    expect(again.chats.map(({ id }) => id)).not.toContain("chat");
    expect((await readHome(home)).stamps).toEqual((await readHome(home)).stamps);
  },
);
