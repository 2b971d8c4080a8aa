import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { screenTurns } from "../../../src/importing/chats/screen-turns.ts";
import { turnKinds } from "../../../src/text/chat/turn.ts";
import { answer, ask, command, error, folder, formatWriters } from "../../agents/transcripts/fixtures.ts";
import { readHome } from "../../agents/transcripts/read-home.ts";
import { mustNameCause, mustNameCauses } from "../assertions.ts";
import { deepened } from "../mutator.ts";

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
const longestTurnBytes = 150_100;

const filesIn = (home) =>
  readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();

function spoilerOf(mutator) {
  if (!mutator.grows) {
    return (row) => {
      const spoilt = mutator.below(3) ? row : mutator.data(row, grammar);
      // A database's writer takes only an object for JSON.
      return spoilt?.constructor === Object ? spoilt : deepened(JSON.stringify(spoilt));
    };
  }
  const text = mutator.choose([ask, command, error, answer]);
  const grown = mutator.text(text, grammar);
  return (row) => JSON.parse(JSON.stringify(row), (_, value) => value?.replace?.(text, () => grown) ?? value);
}

export const transcripts = {
  /** One chat in one client's format, with a few records changed, and at times a file's bytes as well. */
  make(mutator, home) {
    formatWriters[mutator.choose(Object.keys(formatWriters))](home, spoilerOf(mutator));
    const files = filesIn(home);
    for (const path of files.filter((path) => /\.jsonl?$/.test(path)))
      writeFileSync(path, deepened(readFileSync(path, "utf8")));
    const damaged = mutator.below(5) === 0 && mutator.pick(files);
    if (damaged) writeFileSync(damaged, mutator.bytes(readFileSync(damaged)));
  },
  async check(_, home) {
    const options = { knownFolders: [folder], resumes: new Map() };
    // The second reading goes on from where the first one stopped.
    for (const { chats, skipped, thrown } of [await readHome(home, options), await readHome(home, options)]) {
      for (const error of thrown) mustNameCause(error, ["Error", "SyntaxError"]);
      mustNameCauses(skipped);
      chats.forEach(mustBeSound);
    }
  },
};

function mustBeSound({ id, folder = "", branch = "", title = "", turns }) {
  assert.ok(id && [id, folder, branch, title].every((field) => typeof field === "string"), "a chat's fields are text");
  for (const { kind, text, at } of screenTurns(turns, { ignorePaths: [], allowedSecrets: [], folder })) {
    assert.ok(turnKinds.includes(kind) && text && text === text.trim(), "a turn has a kind and trimmed text");
    assert.ok(Buffer.byteLength(text) <= longestTurnBytes, "a long turn is cut");
    assert.ok(at === undefined || new Date(at).toISOString() === at, "a turn's time is an instant");
  }
}
