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
import { hookLists } from "../../config/hook-file.ts";
import { addToList, dropFromList, ensureRecord, recordAt } from "../../editing/config-data.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { cliFolder, cursorFolder, cursorHooks } from "./hooks.ts";

const ruleFor = (tool: string) => `Mcp(${serverName}:${tool})`;
const isAboutAms = (rule: string) => matchesWildcards(ruleFor("*"), rule);

const userServersFile = () => join(cursorFolder(), "mcp.json");

/** For Cursor's CLI. The editor's allow-list is the user's own, and a file would replace it. */
function permissionsAt(path: string, connection: AgentConnection): ConfigFile {
  return {
    path,
    required: ["allow", "deny"],
    allow(data) {
      addToList(ensureRecord(data, "permissions"), "allow", connection.tools.preAllowed.map(ruleFor));
      addToList(ensureRecord(data, "permissions"), "deny", []);
    },
    gate(data) {
      const approves = (rule: string) =>
        connection.tools.approving.some((tool) => matchesWildcards(rule, ruleFor(tool)));
      dropFromList(recordAt(data, "permissions"), "allow", (rule) => isAboutAms(rule) && approves(rule));
    },
    revoke: (data) => dropFromList(recordAt(data, "permissions"), "allow", isAboutAms),
  };
}

export const cursor: Client = {
  name: "cursor",
  title: "Cursor",
  installPolicy: "always",
  configFiles: (connection) => [
    {
      path: ".cursor/mcp.json",
      server: projectServerEntry("mcpServers", connection),
    },
    permissionsAt(".cursor/cli.json", connection),
  ],
  hookFile: hookLists({
    dialect: cursorHooks,
    boilerplate: { version: 1 },
    entry: (command) => ({ command, timeout: hookTimeoutSeconds }),
  }),
  userLevel: {
    program: "cursor-agent",
    folder: cursorFolder,
    configFiles: (connection) => [
      { path: userServersFile(), server: userServerEntry("mcpServers", connection) },
      { ...permissionsAt(join(cliFolder(), "cli-config.json"), connection), boilerplate: { version: 1 } },
    ],
    trustStep: "See that ams is on in Cursor's MCP settings.",
  },
  userServerLists: () => [{ path: userServersFile(), servers: ["mcpServers"] }],
  // Cursor loads only .mdc rules by itself. It reads AGENTS.md, so an .mdc file would be paid for twice.
  skillFolders: { user: () => join(cursorFolder(), "skills"), project: ".cursor/skills" },
  instructionFiles: () => ["AGENTS.md", ".cursor/rules/ams.md"],
  trustStep: "Turn on ams in Cursor's MCP settings, or run `agent mcp enable ams`.",
};
