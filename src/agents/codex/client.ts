import { join } from "node:path";
import { agentVariables } from "../../config/environment.ts";
import { type Client, type ConfigFile, type Connection, headersFor, httpServer, serverName } from "../client.ts";
import { ensureRecord, recordAt } from "../editing/data.ts";
import { inHome, ownEnvironment } from "../folders.ts";
import { timeoutSeconds } from "../wiring/hook-command.ts";
import { group, hookLists } from "../wiring/hook-lists.ts";
import { userFolder } from "./folder.ts";
import { codexHooks } from "./hooks.ts";

const servers = ["mcp_servers"];
const userConfig = () => join(userFolder(), "config.toml");

/** Codex merges a project's entry with the user's of the same name, and will not start with both a command and a URL. */
const userServerName = `${serverName}_user`;

/** Codex gives a server only the variables that it names. The bridge needs a team's certificate, and a daemon that it starts must find the chats. */
const passedVariables = [...agentVariables, "NODE_EXTRA_CA_CERTS"];

function approvalsOf(server: string, { tools }: Connection): Pick<ConfigFile, "allow" | "gate"> {
  return {
    allow(data) {
      const toolOf = (name: string) => ensureRecord(data, ...servers, server, "tools", name);
      for (const name of tools.preAllowed) toolOf(name).approval_mode ??= "approve";
      // Left to itself, Codex goes by a tool's annotations.
      for (const name of tools.asking) toolOf(name).approval_mode ??= "prompt";
    },
    gate(data) {
      const entry = recordAt(data, ...servers, server);
      if (entry.default_tools_approval_mode === "approve") delete entry.default_tools_approval_mode;
      for (const tool of tools.approving.map((name) => recordAt(entry, "tools", name)))
        if (tool.approval_mode === "approve") tool.approval_mode = "prompt";
    },
  };
}

export const codex: Client = {
  name: "codex",
  title: "Codex",
  chosen: "always",
  configs: (connection) => [
    {
      path: ".codex/config.toml",
      server: {
        servers,
        name: serverName,
        entry: connection.team
          ? { ...connection.proxy, env_vars: passedVariables }
          : { url: connection.url, http_headers: headersFor(connection) },
      },
      ...approvalsOf(serverName, connection),
      shadow(data) {
        // The command is never run. It keeps the table valid for someone who has no such server.
        if (connection.userAgents.includes("codex"))
          Object.assign(ensureRecord(data, ...servers, userServerName), { command: "ams", enabled: false });
      },
      revoke: (data) => void delete recordAt(data, ...servers)[userServerName],
    },
  ],
  hooks: hookLists({
    dialect: codexHooks,
    refuses: ["a comment", "a trailing comma", "a byte-order mark"],
    entry: (command) => group({ command, timeout: timeoutSeconds }),
  }),
  hookStep: "Approve AMS's hooks when `codex` asks, or under /hooks. Until then it skips them, silently in `exec`.",
  userLevel: {
    program: "codex",
    folder: userFolder,
    configs: (connection) => [
      {
        path: userConfig(),
        server: { servers, name: userServerName, entry: { ...connection.userProxy, env_vars: passedVariables } },
        ...approvalsOf(userServerName, connection),
      },
    ],
    strays: () => [{ path: userConfig(), server: { servers, name: serverName, entry: {} } }],
  },
  strays: (connection) => [
    { path: ".codex/mcp.json", server: httpServer("mcpServers", connection), why: "is a file that Codex ignores" },
  ],
  userServers: () => [{ path: userConfig(), servers }],
  skills: { user: () => inHome(ownEnvironment(), ".agents", "skills"), project: ".agents/skills" },
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Start `codex` here and trust the project, or use `codex exec --trust`. Until then it ignores the entry.",
};
