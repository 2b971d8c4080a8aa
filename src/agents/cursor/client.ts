import { join } from "node:path";
import { matchesWildcards } from "../../platform/strings.ts";
import { type Client, type ConfigFile, type Connection, httpServer, serverName, userServer } from "../client.ts";
import { addToList, dropFromList, ensureRecord, recordAt } from "../editing/data.ts";
import { timeoutSeconds } from "../wiring/hook-command.ts";
import { hookLists } from "../wiring/hook-lists.ts";
import { cliFolder, userFolder } from "./folder.ts";
import { cursorHooks } from "./hooks.ts";

const ruleFor = (tool: string) => `Mcp(${serverName}:${tool})`;
const isAboutAms = (rule: string) => matchesWildcards(ruleFor("*"), rule);

const userServersFile = () => join(userFolder(), "mcp.json");

/** For Cursor's CLI. The editor's allow-list is the user's own, and a file would replace it. */
function permissionsAt(path: string, connection: Connection): ConfigFile {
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
  chosen: "always",
  configs: (connection) => [
    {
      path: ".cursor/mcp.json",
      server: httpServer("mcpServers", connection),
    },
    permissionsAt(".cursor/cli.json", connection),
  ],
  hooks: hookLists({
    dialect: cursorHooks,
    boilerplate: { version: 1 },
    entry: (command) => ({ command, timeout: timeoutSeconds }),
  }),
  userLevel: {
    program: "cursor-agent",
    folder: userFolder,
    configs: (connection) => [
      { path: userServersFile(), server: userServer("mcpServers", connection) },
      { ...permissionsAt(join(cliFolder(), "cli-config.json"), connection), boilerplate: { version: 1 } },
    ],
    trustStep: "See that ams is on in Cursor's MCP settings.",
  },
  userServers: () => [{ path: userServersFile(), servers: ["mcpServers"] }],
  // Cursor loads only .mdc rules by itself. It reads AGENTS.md, so an .mdc file would be paid for twice.
  skills: { user: () => join(userFolder(), "skills"), project: ".cursor/skills" },
  instructionFiles: () => ["AGENTS.md", ".cursor/rules/ams.md"],
  trustStep: "Turn on ams in Cursor's MCP settings, or run `agent mcp enable ams`.",
};
