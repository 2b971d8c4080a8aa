import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { hookDialects } from "../../../src/agents/clients/hook-dialects.ts";
import { clients } from "../../../src/agents/clients/index.ts";
import { launchers } from "../../../src/agents/clients/launchers.ts";
import { importableClientNames, launchableClientNames } from "../../../src/agents/clients/names.ts";
import { transcriptReaders } from "../../../src/agents/clients/transcript-readers.ts";
import { readAgentVariables } from "../../../src/config/environment.ts";
import { packagePath } from "../../../src/platform/fs/paths.ts";

afterEach(() => vi.unstubAllEnvs());

const agentNames = (list) => list.map(({ agent }) => agent);

test.each([
  ["config.ts", clients.map(({ name }) => name)],
  ["hooks.ts", agentNames(hookDialects)],
  ["transcripts.ts", agentNames(transcriptReaders)],
  ["launch.ts", agentNames(launchers)],
])("every client that has a %s is in the list for that file, under the name of its folder", (file, listedNames) => {
  const root = packagePath("src", "agents", "clients");
  const folders = readdirSync(root).filter((name) => existsSync(join(root, name, file)));
  expect(listedNames.toSorted()).toEqual(folders.toSorted());
});

test("names.ts agrees with the lists of transcript readers and launchers", () => {
  expect(importableClientNames).toEqual(agentNames(transcriptReaders));
  expect(launchableClientNames).toEqual(agentNames(launchers));
});

test.each([
  ["claude", "CLAUDE_CONFIG_DIR", "", "projects"],
  ["codex", "CODEX_HOME", "", "sessions"],
  ["gemini", "GEMINI_CLI_HOME", ".gemini", "tmp"],
  ["kimi", "KIMI_CODE_HOME", "", "sessions"],
])(
  "%s is set up in the folder that its chats are read from, however %s is written",
  (agent, variable, clientFolder, chats) => {
    const { userLevel } = clients.find(({ name }) => name === agent);
    const reader = transcriptReaders.find((candidate) => candidate.agent === agent);
    const foldersByValue = { "~/moved": join(process.env.HOME, "moved"), moved: join(process.cwd(), "moved") };
    for (const [value, folder] of Object.entries(foldersByValue)) {
      vi.stubEnv(variable, value);
      expect(userLevel.folder()).toBe(join(folder, clientFolder));
      expect(reader.watchFolders(readAgentVariables(process.env))).toContain(join(folder, clientFolder, chats));
    }
  },
);
