import { cpSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readHome } from "./read-home.ts";

// Files that real clients wrote: a folder for each, with `home/` and `expected.json`.
const samples = process.env.AMS_CLIENT_SAMPLES;

test.skipIf(!samples).each(samples ? readdirSync(samples) : ["no samples"])("%s is read as expected", async (name) => {
  const expected = JSON.parse(readFileSync(join(samples, name, "expected.json"), "utf8"));
  const home = mkdtempSync(join(tmpdir(), "sample-"));
  cpSync(join(samples, name, "home"), home, { recursive: true });
  const { chats, skipped, unknown, thrown } = await readHome(home);
  expect([...skipped, ...unknown, ...thrown]).toEqual([]);
  expect(chats.map(({ id }) => id).sort()).toEqual(expected.sessions.map(({ sessionId }) => sessionId).sort());
  for (const { sessionId, kind, parent, userPrompts, assistantTexts, toolCalls } of expected.sessions) {
    const chat = chats.find(({ id }) => id === sessionId);
    const said = (wanted) =>
      chat.turns.filter((turn) => turn.kind === wanted).map(({ text, at }) => ({ text, timestamp: at ?? null }));
    expect(chat.parent).toEqual(parent && { id: parent, kind });
    expect(chat.folder).toBe(userPrompts[0].timestamp ? expected.cwd : undefined);
    expect(said("prompt")).toEqual(userPrompts);
    expect(said("answer")).toEqual(assistantTexts);
    const commands = toolCalls.flatMap(({ input }) => [input.command ?? input.cmd].flat().at(-1) ?? []);
    expect(said("command").map(({ text }) => text)).toEqual(commands);
    expect(JSON.stringify(chat)).not.toContain("MARK_");
  }
});
