import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import {
  type AgentConnection,
  type Client,
  type ConfigFile,
  projectServerEntry,
  serverName,
  userServerEntry,
} from "../../config/client.ts";
import { group, hookLists } from "../../config/hook-file.ts";
import { addToList, dropFromList, ensureRecord, recordAt } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { claudeFolder, claudeHooks, userServersFile } from "./hooks.ts";

const wholeServer = `mcp__${serverName}`;
const ruleFor = (tool: string) => `${wholeServer}__${tool}`;
const isAboutAms = (rule: string) => rule === wholeServer || rule.startsWith(ruleFor(""));
const refuses = ["a comment", "a trailing comma"] as const;

/** Other clients read this file too. Without `alwaysLoad`, Claude Code has to search for a tool before it calls it. */
export function sharedConfig(connection: AgentConnection): ConfigFile {
  return {
    path: ".mcp.json",
    server: projectServerEntry("mcpServers", connection, { type: "http", alwaysLoad: true }),
    refuses,
  };
}

const traces = { program: "claude", folder: claudeFolder };
/** Rules in settings.json count only once the folder is trusted; these count at once. */
const localSettings = claudeHooks.files.project;

function permissionsFor({ tools: { preAllowed, approving } }: AgentConnection) {
  const approves = (rule: string) =>
    rule === wholeServer || approving.some((tool) => matchesWildcards(rule, ruleFor(tool)));
  return {
    allow: (data: ConfigData) => addToList(ensureRecord(data, "permissions"), "allow", preAllowed.map(ruleFor)),
    gate: (data: ConfigData) =>
      dropFromList(recordAt(data, "permissions"), "allow", (rule) => isAboutAms(rule) && approves(rule)),
    revoke: (data: ConfigData) => dropFromList(recordAt(data, "permissions"), "allow", isAboutAms),
  };
}

export const claude: Client = {
  name: "claude",
  title: "Claude Code",
  installPolicy: traces,
  configFiles(connection) {
    const { allow, gate, revoke } = permissionsFor(connection);
    return [
      sharedConfig(connection),
      {
        path: localSettings,
        refuses,
        allow(data) {
          addToList(data, "enabledMcpjsonServers", [serverName]);
          allow(data);
        },
        gate,
        revoke(data) {
          dropFromList(data, "enabledMcpjsonServers", (name) => name === serverName);
          revoke(data);
        },
      },
      { path: ".claude/settings.json", gate },
    ];
  },
  hookFile: hookLists({
    dialect: claudeHooks,
    refuses,
    entry: (command) => group({ command, timeout: hookTimeoutSeconds }),
  }),
  userLevel: {
    ...traces,
    configFiles: (connection) => [
      {
        path: userServersFile(),
        server: userServerEntry("mcpServers", connection, { type: "stdio", alwaysLoad: true }),
      },
      { path: join(claudeFolder(), "settings.json"), refuses, ...permissionsFor(connection) },
    ],
  },
  userServerLists: (folder) =>
    [["mcpServers"], ["projects", folder, "mcpServers"]].map((servers) => ({ path: userServersFile(), servers })),
  skillFolders: { user: () => join(claudeFolder(), "skills"), project: ".claude/skills" },
  instructionFiles: () => ["AGENTS.md", "CLAUDE.md"],
  trustStep: "Start `claude` here and trust the folder.",
};
