import { cpSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readHome } from "./read-home.ts";

// An optional check of other client versions than those in recorded.test.ts. AMS_CLIENT_SAMPLES names a folder with a
// sub-folder for each sample, which holds the client's `home/` and an `expected.json`.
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
    const turnsOfKind = (turnKind) =>
      chat.turns.filter((turn) => turn.kind === turnKind).map(({ text, at }) => ({ text, timestamp: at ?? null }));
    expect(chat.parent).toEqual(parent && { id: parent, kind });
    expect(chat.folder).toBe(userPrompts[0].timestamp ? expected.cwd : undefined);
    expect(turnsOfKind("prompt")).toEqual(userPrompts);
    // A subagent of Gemini CLI answers with a call that holds its report.
    const reports = toolCalls
      .filter(({ name }) => name === "complete_task")
      .map(({ input }) => expect.objectContaining({ text: input.result.response }));
    expect(turnsOfKind("answer")).toEqual([...assistantTexts, ...reports]);
    const commands = toolCalls.flatMap(({ input }) => [input.command ?? input.cmd].flat().at(-1) ?? []);
    expect(turnsOfKind("command").map(({ text }) => text)).toEqual(commands);
    expect(JSON.stringify(chat)).not.toContain("MARK_");
  }
});
