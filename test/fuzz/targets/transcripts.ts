import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { screenTurns } from "../../../src/importing/chats/screen-turns.ts";
import { turnKinds } from "../../../src/text/chat/turn.ts";
import { answer, ask, command, error, folder, formatWriters } from "../../agents/transcripts/fixtures.ts";
import { readHome } from "../../agents/transcripts/read-home.ts";
import { assertClearError, assertNoCrashMessages } from "../assertions.ts";
import { expandDeepNesting } from "../mutator.ts";

const grammar = {
  words: [
    ...["A=b ", "; ", "(", "ams ", "ams", "_", "a/", "*** Begin Patch\n", "*** Add File: f%d\n", "Exit code: ", "ok"],
    ...["Output:\n", "file://", "%", "<", "<!-- ams:instructions:start -->"],
  ],
  pairs: [
    ...["system-reminder", "user_query", "private", "command-args", "cwd", "bash-input", "timestamp", "system"].map(
      (tag) => [`<${tag}>`, `</${tag}>`],
    ),
    ...["[ ]", '{"a": }'].map((pair) => pair.split(" ")),
  ],
};
const maxTurnBytes = 150_100;

const filesIn = (home) =>
  readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();

function createRowMutator(mutator) {
  if (!mutator.grows) {
    return (row) => {
      const mutated = mutator.below(3) ? row : mutator.data(row, grammar);
      // A fixture that writes to a database serialises only objects, so any other value is serialised here.
      return mutated?.constructor === Object ? mutated : expandDeepNesting(JSON.stringify(mutated));
    };
  }
  const text = mutator.choose([ask, command, error, answer]);
  const grown = mutator.text(text, grammar);
  return (row) => JSON.parse(JSON.stringify(row), (_, value) => value?.replace?.(text, () => grown) ?? value);
}

export const transcripts = {
  /** Writes one chat in one client's format, with a few records mutated, and sometimes a file's bytes as well. */
  make(mutator, home) {
    formatWriters[mutator.choose(Object.keys(formatWriters))](home, createRowMutator(mutator));
    const files = filesIn(home);
    for (const path of files.filter((path) => /\.jsonl?$/.test(path)))
      writeFileSync(path, expandDeepNesting(readFileSync(path, "utf8")));
    const damaged = mutator.below(5) === 0 && mutator.pick(files);
    if (damaged) writeFileSync(damaged, mutator.bytes(readFileSync(damaged)));
  },
  async check(_, home) {
    const options = { knownFolders: [folder], resumes: new Map() };
    // The second read resumes where the first one stopped.
    for (const { chats, skipped, thrown } of [await readHome(home, options), await readHome(home, options)]) {
      for (const error of thrown) assertClearError(error, ["Error", "SyntaxError"]);
      assertNoCrashMessages(skipped);
      chats.forEach(assertValid);
    }
  },
};

function assertValid({ id, folder = "", branch = "", title = "", turns }) {
  assert.ok(id && [id, folder, branch, title].every((field) => typeof field === "string"), "a chat's fields are text");
  for (const { kind, text, at } of screenTurns(turns, { ignorePaths: [], allowedSecrets: [], folder })) {
    assert.ok(turnKinds.includes(kind) && text && text === text.trim(), "a turn has a kind and trimmed text");
    assert.ok(Buffer.byteLength(text) <= maxTurnBytes, "a long turn is cut");
    assert.ok(at === undefined || new Date(at).toISOString() === at, "a turn's time is an instant");
  }
}
