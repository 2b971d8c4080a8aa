import { join } from "node:path";
import { matchesWildcards } from "../../platform/strings.ts";
import { type Client, type ConfigFile, type Connection, httpServer, serverName, userServer } from "../client.ts";
import { addToList, dropFromList, ensureRecord, recordAt } from "../editing/data.ts";
import type { Data } from "../editing/format.ts";
import { timeoutSeconds } from "../wiring/hook-command.ts";
import { group, hookLists } from "../wiring/hook-lists.ts";
import { userFolder, userServersFile } from "./folder.ts";
import { claudeHooks } from "./hooks.ts";

const wholeServer = `mcp__${serverName}`;
const ruleFor = (tool: string) => `${wholeServer}__${tool}`;
const isAboutAms = (rule: string) => rule === wholeServer || rule.startsWith(ruleFor(""));
const refuses = ["a comment", "a trailing comma"] as const;

/** Other clients read this file too. Without `alwaysLoad`, Claude Code has to search for a tool before it calls it. */
export function sharedConfig(connection: Connection): ConfigFile {
  return {
    path: ".mcp.json",
    server: httpServer("mcpServers", connection, { type: "http", alwaysLoad: true }),
    refuses,
  };
}

const traces = { program: "claude", folder: userFolder };
/** Rules in settings.json count only once the folder is trusted; these count at once. */
const localSettings = claudeHooks.files.project;

function permissionsFor({ tools: { preAllowed, approving } }: Connection) {
  const approves = (rule: string) =>
    rule === wholeServer || approving.some((tool) => matchesWildcards(rule, ruleFor(tool)));
  return {
    allow: (data: Data) => addToList(ensureRecord(data, "permissions"), "allow", preAllowed.map(ruleFor)),
    gate: (data: Data) =>
      dropFromList(recordAt(data, "permissions"), "allow", (rule) => isAboutAms(rule) && approves(rule)),
    revoke: (data: Data) => dropFromList(recordAt(data, "permissions"), "allow", isAboutAms),
  };
}

export const claude: Client = {
  name: "claude",
  title: "Claude Code",
  chosen: traces,
  configs(connection) {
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
  hooks: hookLists({
    dialect: claudeHooks,
    refuses,
    entry: (command) => group({ command, timeout: timeoutSeconds }),
  }),
  userLevel: {
    ...traces,
    configs: (connection) => [
      { path: userServersFile(), server: userServer("mcpServers", connection, { type: "stdio", alwaysLoad: true }) },
      { path: join(userFolder(), "settings.json"), refuses, ...permissionsFor(connection) },
    ],
  },
  userServers: (folder) =>
    [["mcpServers"], ["projects", folder, "mcpServers"]].map((servers) => ({ path: userServersFile(), servers })),
  skills: { user: () => join(userFolder(), "skills"), project: ".claude/skills" },
  instructionFiles: () => ["AGENTS.md", "CLAUDE.md"],
  trustStep: "Start `claude` here and trust the folder.",
};
