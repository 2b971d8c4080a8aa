import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import type { AgentConnection, Client, ConfigFile } from "../../config/client.ts";
import { handlerGroup, jsonHookFile } from "../../config/hook-file.ts";
import { projectServerEntry, serverName, userServerEntry } from "../../config/server-entry.ts";
import { addToList, ensureRecord, recordAt, removeFromList } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { currentEnvironment, folderFromVariable } from "../../folders.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { claudeFolder, claudeHooks } from "./hooks.ts";

const wholeServerRule = `mcp__${serverName}`;
const ruleFor = (tool: string) => `${wholeServerRule}__${tool}`;
const isAmsRule = (rule: string) => rule === wholeServerRule || rule.startsWith(ruleFor(""));
const rejectedSyntax = ["a comment", "a trailing comma"] as const;

/** Other clients read this file too. Without `alwaysLoad`, Claude Code has to search for a tool before it calls it. */
export function sharedMcpConfig(connection: AgentConnection): ConfigFile {
  return {
    path: ".mcp.json",
    server: projectServerEntry("mcpServers", connection, { type: "http", alwaysLoad: true }),
    rejectedSyntax,
  };
}

const installMarkers = { program: "claude", folder: claudeFolder };

/** The file lies beside Claude Code's folder, or inside it if that folder has been moved. */
const userServersFile = () => join(folderFromVariable(currentEnvironment(), "CLAUDE_CONFIG_DIR"), ".claude.json");

/** Rules in settings.json apply only once the folder is trusted. Rules in this file apply at once. */
const localSettings = claudeHooks.files.project;

function permissionEdits({ tools: { preAllowed, approving } }: AgentConnection) {
  const coversApprovingTool = (rule: string) =>
    rule === wholeServerRule || approving.some((tool) => matchesWildcards(rule, ruleFor(tool)));
  return {
    addSettings: (data: ConfigData) => addToList(ensureRecord(data, "permissions"), "allow", preAllowed.map(ruleFor)),
    requireApproval: (data: ConfigData) =>
      removeFromList(recordAt(data, "permissions"), "allow", (rule) => isAmsRule(rule) && coversApprovingTool(rule)),
    removeSettings: (data: ConfigData) => removeFromList(recordAt(data, "permissions"), "allow", isAmsRule),
  };
}

export const claudeClient: Client = {
  name: "claude",
  title: "Claude Code",
  mcpClientPrefix: "claude-code",
  installPolicy: installMarkers,
  configFiles(connection) {
    const { addSettings, requireApproval, removeSettings } = permissionEdits(connection);
    return [
      sharedMcpConfig(connection),
      {
        path: localSettings,
        rejectedSyntax,
        addSettings(data) {
          addToList(data, "enabledMcpjsonServers", [serverName]);
          addSettings(data);
        },
        requireApproval,
        removeSettings(data) {
          removeFromList(data, "enabledMcpjsonServers", (name) => name === serverName);
          removeSettings(data);
        },
      },
      { path: ".claude/settings.json", requireApproval },
    ];
  },
  hookFile: jsonHookFile({
    dialect: claudeHooks,
    rejectedSyntax,
    buildEntry: (command) => handlerGroup({ command, timeout: hookTimeoutSeconds }),
  }),
  userLevel: {
    ...installMarkers,
    configFiles: (connection) => [
      {
        path: userServersFile(),
        server: userServerEntry("mcpServers", connection, { type: "stdio", alwaysLoad: true }),
      },
      { path: join(claudeFolder(), "settings.json"), rejectedSyntax, ...permissionEdits(connection) },
    ],
  },
  userServerLists: (folder) =>
    [["mcpServers"], ["projects", folder, "mcpServers"]].map((serversKey) => ({ path: userServersFile(), serversKey })),
  skillFolders: { user: () => join(claudeFolder(), "skills"), project: ".claude/skills" },
  instructionFiles: () => ["AGENTS.md", "CLAUDE.md"],
  trustStep: "Start `claude` here and trust the folder.",
};
