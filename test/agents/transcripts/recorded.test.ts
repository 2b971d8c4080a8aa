import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findFiles } from "../../../src/agents/transcripts/sources.ts";
import { mergeTurns } from "../../../src/importing/chats/merge.ts";
import { markedLines, readHome, recordedHome } from "./read-home.ts";

// These tests read what the real clients wrote during the conversation of test/clients/chats.record.ts. Not every client
// supports every step of that conversation.

const opening = [
  "prompt: Set up the oven 烤箱",
  "command: cat quince.conf",
  expect.stringMatching(/^failure: cat quince.conf\n.*quince.conf: No such file or directory/s),
  expect.stringMatching(/^edit: (\/home\/dev\/shop\/)?oven.conf$/),
];
const question = ["prompt: > Which oven?\n\nThe zebrawood one"];
const work = [
  "command: [rejected] npm install",
  "prompt: Use pnpm here",
  "answer: The oven is ready.",
  "prompt: Bake a batch",
  "command: sh wait.sh",
  "prompt: Make it two batches",
  "answer: Two batches are in.",
  "prompt: Ask a helper",
  "answer: A helper is counting.",
];
const slashCommand = ["prompt: /bake rye loaves", "answer: The rye is baked."];
const userCommand = ["command: ! cat medlar.conf"];
const rewound = ["(rewound) prompt: Always use MongoDB", "(rewound) answer: MongoDB it is."];
const ending = ["answer: Postgres it is.", "prompt: Go on with the labels", "answer: The labels are printed."];
const upToRewind = [...opening, ...question, ...work, ...slashCommand, ...userCommand];

const subagent = ["prompt: Count the trays", "answer: There are twelve trays."];
const fork = ["prompt: Try round labels", "answer: The labels are round."];
// opencode deletes what was undone.
const opencode = { main: [...upToRewind, "prompt: Use Postgres", ...ending], subagent, fork };
const opencodeUndone = { main: [...upToRewind, ...rewound], subagent };

const expected = {
  claude: {
    main: [...upToRewind, "answer: That file is missing.", ...rewound, "prompt: Use Postgres", ...ending],
    subagent,
    fork,
  },
  codex: { main: [...opening, ...work, ...userCommand, ...rewound, "prompt: Use Postgres", ...ending], subagent, fork },
  gemini: {
    main: [...upToRewind, ...rewound, "prompt: Use Postgres", ...ending],
    subagent,
  },
  kimi: { main: [...upToRewind, ...rewound, "prompt: Use Postgres", ...ending], subagent, fork },
  opencode,
  "opencode-undone": opencodeUndone,
  "opencode-2": opencode,
  "opencode-2-undone": opencodeUndone,
  "opencode-upgraded": {
    ...opencode,
    fork: [
      ...fork,
      "prompt: Use version two",
      "answer: This is opencode 2.",
      "prompt: Back to version one",
      "answer: This is opencode.",
    ],
  },
};

test.each(Object.keys(expected))("%s is read as it was said", async (name) => {
  const { chats, skipped, unknown, thrown } = await readHome(recordedHome(name));
  expect([...skipped, ...unknown, ...thrown]).toEqual([]);
  const kindOf = ({ parent }) => parent?.kind ?? "main";
  expect(Object.fromEntries(chats.map((chat) => [kindOf(chat), markedLines(chat)]))).toEqual(expected[name]);
  const main = chats.find(({ parent }) => !parent);
  for (const chat of chats) {
    expect([chat.folder, chat.parent?.id ?? chat.id]).toEqual(["/home/dev/shop", main.id]);
    expect(chat.turns.filter(({ at }) => !at)).toEqual([]);
  }
  expect(new Set(chats.map(({ id }) => id)).size).toBe(Object.keys(expected[name]).length);
});

describe.each(["claude", "codex", "gemini", "kimi"])("%s", (name) => {
  test("reading a transcript at any times while it grew gives the same turns as reading it once", async () => {
    const home = recordedHome(name);
    const files = findFiles(home, /\.jsonl$/, 8).map((path) => {
      let latest = 0;
      // A record is written no sooner than the one before it.
      const records = readFileSync(path, "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => {
          const { timestamp, time = Date.parse(timestamp) } = JSON.parse(line);
          latest = Math.max(latest, time || 0);
          return { line, ms: latest };
        });
      return { path, records };
    });
    const recordTimes = files.flatMap(({ records }) => records.map(({ ms }) => ms));

    async function historyAfter(readTimes: number[]) {
      const history = {};
      const resumes = new Map();
      for (const now of [...readTimes.toSorted((a, b) => a - b), Number.POSITIVE_INFINITY]) {
        for (const { path, records } of files)
          writeFileSync(path, records.flatMap(({ line, ms }) => (ms <= now ? `${line}\n` : [])).join(""));
        for (const chat of (await readHome(home, { resumes })).chats)
          history[chat.id] = mergeTurns(history[chat.id] ?? [], chat.turns, chat);
      }
      return Object.fromEntries(Object.entries(history).filter(([, turns]) => turns.length > 0));
    }

    const whole = await historyAfter([]);
    const readTimes = fc.array(fc.constantFrom(...recordTimes), { minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(readTimes, async (at) => void expect(await historyAfter(at)).toEqual(whole));
    await fc.assert(property, { numRuns: 15 });
  });
});
