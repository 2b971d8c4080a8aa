import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { transcriptReaders } from "../../src/agents/clients/transcript-readers.ts";
import { SourceImporter } from "../../src/importing/chats/source-importer.ts";
import { openStore } from "../../src/transactions/write-context.ts";
import { codeRepository } from "../support/git.ts";
import { filesUnder, Sandbox } from "../support/sandbox.ts";
import { ClaudeScript, CodexScript } from "../support/scripts.ts";
import { jsonLines, put } from "../support/transcripts.ts";

const words = fc.constantFrom("Run the tests", "改用 Postgres", "ok", "Done.", "Shall I go on?", "long ".repeat(600));
const count = fc.integer({ min: 1, max: 3 });
const event = (name, ...values) => fc.tuple(fc.constant(name), ...values);
const failed = fc.boolean();

const claudeEvents = {
  ask: (chat, text) => chat.ask(text),
  answer: (chat, text) => chat.answer(text),
  run: (chat, text, is_error) => chat.call("Bash", { command: "make" }, text, { is_error }),
  edit: (chat) => chat.call("Edit", { file_path: "a.ts" }),
  reject: (chat, text) => chat.reject("Edit", { file_path: "a.ts" }, text),
  queue: (chat, text, records) =>
    chat.call("Bash", { command: "sleep" }, "Late.", { is_error: true, during: () => chat.queue(text, records) }),
  slash: (chat, isLocal) => chat.slash("/model", "opus", isLocal),
  title: (chat, text, isCustom) =>
    chat.note(isCustom ? "custom-title" : "ai-title", { [isCustom ? "customTitle" : "aiTitle"]: text }),
  rewind: (chat, prompts, text) => chat.rewind(prompts).ask(text),
  replay: (chat, rows) => chat.replay(rows),
  compact: (chat) => chat.compact(),
};
const claudeSteps = fc.array(
  fc.oneof(
    { weight: 3, arbitrary: event("ask", words) },
    { weight: 3, arbitrary: event("answer", words) },
    event("run", words, failed),
    event("edit"),
    event("reject", words),
    event(
      "queue",
      words,
      fc.constantFrom(["removed"], ["absorbed"], ["attached", "absorbed"], ["removed", "attached"]),
    ),
    event("slash", fc.boolean()),
    event("title", words, fc.boolean()),
    event("rewind", count, words),
    event("replay", fc.nat(30)),
    event("compact"),
  ),
  { maxLength: 14, size: "max" },
);

function claudeFiles(cwd, [steps, forkSteps]) {
  const play = (start, events) =>
    events.reduce((chat, [name, ...values]) => claudeEvents[name](chat, ...values), start);
  const chat = play(new ClaudeScript(cwd).ask("Start here"), steps);
  return [chat, play(chat.fork("fork"), forkSteps)].map(({ path, rows }) => [path, rows]);
}

const codexSteps = fc.array(
  fc.oneof(
    { weight: 3, arbitrary: event("ask", words) },
    { weight: 3, arbitrary: event("answer", words) },
    event(
      "call",
      fc.constant("shell"),
      fc.constant({ command: "make" }),
      fc.constantFrom("Exit code: 0", "Exit code: 2\nOutput:\nNo rule", "1 s\naborted by user"),
      fc.constantFrom(undefined, { command: "make" }, { command: "make", status: "declined" }),
    ),
    event("goOn", fc.nat(2)),
    event("rollBack", count),
    event("replay", fc.nat(9)),
    event("compact", fc.constant("What happened so far.")),
  ),
  { maxLength: 16, size: "max" },
);

const codexFiles = (cwd, steps) =>
  steps.reduce((thread, [name, ...values]) => thread[name](...values), new CodexScript(cwd).ask("Start here")).files;

test.each([
  ["Claude Code", fc.tuple(claudeSteps, claudeSteps), claudeFiles],
  ["Codex", codexSteps, codexFiles],
])("%s: History is the same in any number of steps as in one", async (_, steps, filesOf) => {
  const box = new Sandbox();
  const cwd = codeRepository("shop");
  const context = box.context({ cwd });
  const { scope, home } = await openStore(context, context.scope);
  const job = { scope, home, config: {}, projects: "all", knownFolders: [], forgotten: [], isDryRun: false };

  /** Each cut is in thousandths of all the bytes. A killed import has written History, but saved no cursor. */
  async function importInSteps(files, cuts) {
    for (const folder of [".claude", ".codex"]) rmSync(join(box.home, folder), { recursive: true, force: true });
    for (const folder of ["history", "sessions"]) rmSync(join(box.notes, folder), { recursive: true, force: true });
    const cursors = new Map();
    const contents = files.map(([path, rows]) => [path, Buffer.from(jsonLines(rows))]);
    const total = contents.reduce((sum, [, bytes]) => sum + bytes.length, 0);
    for (const [cut, isKilled] of [...cuts.toSorted(([a], [b]) => a - b), [1000, false]]) {
      let remainingBytes = Math.floor((total * cut) / 1000);
      for (const [path, bytes] of contents) {
        if (remainingBytes > 0) put(box.home, path, bytes.subarray(0, remainingBytes));
        remainingBytes -= bytes.length;
      }
      const importer = new SourceImporter(job);
      for (const source of transcriptReaders.flatMap(({ listSources }) => listSources({ HOME: box.home }, () => {}))) {
        const { cursor } = await importer.importSource({ source, cursor: cursors.get(source.path) });
        expect(cursor.failure).toBeUndefined();
        if (!isKilled) cursors.set(source.path, JSON.parse(JSON.stringify(cursor)));
      }
    }
    return filesUnder(box.notes);
  }

  const cuts = fc.array(fc.tuple(fc.nat(1000), fc.constantFrom(false, false, false, true)), {
    minLength: 1,
    maxLength: 10,
  });
  const property = fc.asyncProperty(steps, cuts, async (events, cutPoints) => {
    const files = filesOf(cwd, events);
    const whole = await importInSteps(files, []);
    expect(Object.values(whole).join()).toContain("Start here");
    expect(await importInSteps(files, cutPoints)).toEqual(whole);
  });
  await fc.assert(property, { numRuns: 60 });
});
