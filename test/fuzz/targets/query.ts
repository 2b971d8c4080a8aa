import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { loadSettings } from "../../../src/config/settings.ts";
import { createContext } from "../../../src/operations/context.ts";
import { perform } from "../../../src/operations/perform.ts";
import { operations } from "../../../src/registry/operations.ts";
import { parseBound, parseDeadline } from "../../../src/text/dates/calendar.ts";
import { parsePeriod } from "../../../src/text/dates/period.ts";
import { put } from "../../support/transcripts.ts";
import { assertClearError, unlessRefused } from "../assertions.ts";

const now = Date.UTC(2026, 2, 10, 12);
const queries = [
  ...[
    "why does getUserById fail in multi-agent v2.1.0?",
    "鉴权 API 三天前",
    "what did we do between March and 7 May 2023",
  ],
  ...["the week before 2026-02-28", "3 days ago", "去年三月到五月", "last 2 weeks", "2026-03-10T12:00:00+08:00", "30d"],
];
const grammar = {
  words: [
    ...[" AND ", " OR ", "NOT ", "NEAR(", "*", "^", "title:", "%", "_", "w%d ", "aB", "C++", "'s", "login "],
    ...["since ", " ago", "last ", " years", "Feb 30", "99999999999", "0000", "十", "个月前", "上", "周", "年", "以来"],
  ],
  pairs: ['" "', "( )", "[ ]", "{ }", "` `"].map((pair) => pair.split(" ")),
  maxLength: 7800,
};

/** The cases share one small memory, so that each query meets SQLite too. */
function createSharedMemory(folder) {
  const home = join(dirname(folder), "memory");
  const env = { HOME: home, AMS_HOME: home, AMS_USER: "dev", AMS_MODEL: "off" };
  const note = `# Login 鉴权\n\ngetUserById fails in multi-agent v2.1.0.\n\n${"a ".repeat(500)}`;
  put(home, "repositories/default/users/dev/memory/auth.md", note);
  return () => createContext(() => loadSettings(env, home), { channel: "cli" });
}
let newContext: ReturnType<typeof createSharedMemory> | undefined;

export const query = {
  make: (mutator) => mutator.text(mutator.pick(queries), grammar),
  async check(query, folder) {
    for (const { from, to } of parsePeriod(query, now)?.ranges ?? [])
      assert.ok(from < to && from <= now && new Date(to).toISOString(), "a period is a range that has begun");
    for (const read of [() => parseBound(query, "end", now), () => parseDeadline(query, now)]) {
      const date = unlessRefused(read);
      assert.ok(!date || !Number.isNaN(Date.parse(date)), `${date} is a date`);
    }
    newContext ??= createSharedMemory(folder);
    const answer = await perform(operations.search, { query }, newContext()).catch(assertClearError);
    if (answer) operations.search.output.parse(answer);
  },
};
