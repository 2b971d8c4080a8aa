import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import type { AgentConnection, Client, ConfigFile } from "../../config/client.ts";
import { jsonHookFile } from "../../config/hook-file.ts";
import { projectServerEntry, serverName, userServerEntry } from "../../config/server-entry.ts";
import { addToList, ensureRecord, recordAt, removeFromList } from "../../editing/config-data.ts";
import { currentEnvironment, folderFromVariable, xdgConfigHome } from "../../folders.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { cursorFolder, cursorHooks } from "./hooks.ts";

const ruleFor = (tool: string) => `Mcp(${serverName}:${tool})`;
const isAmsRule = (rule: string) => matchesWildcards(ruleFor("*"), rule);

const userServersFile = () => join(cursorFolder(), "mcp.json");

/** Where Cursor's CLI keeps cli-config.json. These variables are documented for that file alone. */
function cliFolder(): string {
  const { CURSOR_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  if (CURSOR_CONFIG_DIR) return folderFromVariable({ ...currentEnvironment(), CURSOR_CONFIG_DIR }, "CURSOR_CONFIG_DIR");
  const followsXdg = XDG_CONFIG_HOME && process.platform !== "darwin" && process.platform !== "win32";
  return followsXdg ? join(xdgConfigHome(), "cursor") : cursorFolder();
}

/** Only Cursor's CLI gets permissions. A file for the editor would replace the user's own allow-list. */
function cliPermissionsFile(path: string, connection: AgentConnection): ConfigFile {
  return {
    path,
    requiredLists: ["allow", "deny"],
    addSettings(data) {
      addToList(ensureRecord(data, "permissions"), "allow", connection.tools.preAllowed.map(ruleFor));
      addToList(ensureRecord(data, "permissions"), "deny", []);
    },
    requireApproval(data) {
      const coversApprovingTool = (rule: string) =>
        connection.tools.approving.some((tool) => matchesWildcards(rule, ruleFor(tool)));
      removeFromList(recordAt(data, "permissions"), "allow", (rule) => isAmsRule(rule) && coversApprovingTool(rule));
    },
    removeSettings: (data) => removeFromList(recordAt(data, "permissions"), "allow", isAmsRule),
  };
}

export const cursorClient: Client = {
  name: "cursor",
  title: "Cursor",
  mcpClientPrefix: "cursor",
  installPolicy: "always",
  configFiles: (connection) => [
    { path: ".cursor/mcp.json", server: projectServerEntry("mcpServers", connection) },
    cliPermissionsFile(".cursor/cli.json", connection),
  ],
  hookFile: jsonHookFile({
    dialect: cursorHooks,
    boilerplate: { version: 1 },
    buildEntry: (command) => ({ command, timeout: hookTimeoutSeconds }),
  }),
  userLevel: {
    program: "cursor-agent",
    folder: cursorFolder,
    configFiles: (connection) => [
      { path: userServersFile(), server: userServerEntry("mcpServers", connection) },
      { ...cliPermissionsFile(join(cliFolder(), "cli-config.json"), connection), boilerplate: { version: 1 } },
    ],
    trustStep: "See that ams is on in Cursor's MCP settings.",
  },
  userServerLists: () => [{ path: userServersFile(), serversKey: ["mcpServers"] }],
  skillFolders: { user: () => join(cursorFolder(), "skills"), project: ".cursor/skills" },
  // Cursor loads only .mdc rules by itself. It reads AGENTS.md too, so an .mdc file would cost the same tokens twice.
  instructionFiles: () => ["AGENTS.md", ".cursor/rules/ams.md"],
  trustStep: "Turn on ams in Cursor's MCP settings, or run `agent mcp enable ams`.",
};
