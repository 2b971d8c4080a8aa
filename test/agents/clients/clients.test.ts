import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { clients } from "../../../src/agents/clients/index.ts";
import { transcriptReaders } from "../../../src/agents/clients/transcript-readers.ts";
import { readAgentVariables } from "../../../src/config/environment.ts";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["claude", "CLAUDE_CONFIG_DIR", "", "projects"],
  ["codex", "CODEX_HOME", "", "sessions"],
  ["gemini", "GEMINI_CLI_HOME", ".gemini", "tmp"],
  ["kimi", "KIMI_CODE_HOME", "", "sessions"],
])("%s is wired in the folder that its chats are read from, however %s is written", (agent, variable, own, chats) => {
  const { userLevel } = clients.find(({ name }) => name === agent);
  const reader = transcriptReaders.find((one) => one.agent === agent);
  const meanings = { "~/moved": join(process.env.HOME, "moved"), moved: join(process.cwd(), "moved") };
  for (const [written, folder] of Object.entries(meanings)) {
    vi.stubEnv(variable, written);
    expect(userLevel.folder()).toBe(join(folder, own));
    expect(reader.watchFolders(readAgentVariables(process.env))).toContain(join(folder, own, chats));
  }
});
