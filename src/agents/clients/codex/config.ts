import { join } from "node:path";
import { agentVariables } from "../../../config/environment.ts";
import {
  type AgentConnection,
  type Client,
  type ConfigFile,
  projectHeaders,
  projectServerEntry,
  serverName,
} from "../../config/client.ts";
import { group, hookLists } from "../../config/hook-file.ts";
import { ensureRecord, recordAt } from "../../editing/config-data.ts";
import { currentEnvironment, homePath } from "../../folders.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { codexFolder, codexHooks } from "./hooks.ts";

const servers = ["mcp_servers"];
const userConfig = () => join(codexFolder(), "config.toml");

/** Codex merges a project's entry with the user's of the same name, and will not start with both a command and a URL. */
const userServerName = `${serverName}_user`;

/** Codex gives a server only the variables that it names. The bridge needs a team's certificate, and a daemon that it starts must find the chats. */
const passedVariables = [...agentVariables, "NODE_EXTRA_CA_CERTS"];

function approvalsOf(server: string, { tools }: AgentConnection): Pick<ConfigFile, "allow" | "gate"> {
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
  installPolicy: "always",
  configFiles: (connection) => [
    {
      path: ".codex/config.toml",
      server: {
        servers,
        name: serverName,
        entry: connection.team
          ? { ...connection.proxy, env_vars: passedVariables }
          : { url: connection.url, http_headers: projectHeaders(connection) },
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
  hookFile: hookLists({
    dialect: codexHooks,
    refuses: ["a comment", "a trailing comma", "a byte-order mark"],
    entry: (command) => group({ command, timeout: hookTimeoutSeconds }),
  }),
  hookTrustStep:
    "Approve AMS's hooks when `codex` asks, or under /hooks. Until then it skips them, silently in `exec`.",
  userLevel: {
    program: "codex",
    folder: codexFolder,
    configFiles: (connection) => [
      {
        path: userConfig(),
        server: { servers, name: userServerName, entry: { ...connection.userProxy, env_vars: passedVariables } },
        ...approvalsOf(userServerName, connection),
      },
    ],
    conflictingEntries: () => [{ path: userConfig(), server: { servers, name: serverName, entry: {} } }],
  },
  misplacedEntries: (connection) => [
    {
      path: ".codex/mcp.json",
      server: projectServerEntry("mcpServers", connection),
      why: "is a file that Codex ignores",
    },
  ],
  userServerLists: () => [{ path: userConfig(), servers }],
  skillFolders: { user: () => homePath(currentEnvironment(), ".agents", "skills"), project: ".agents/skills" },
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Start `codex` here and trust the project, or use `codex exec --trust`. Until then it ignores the entry.",
};
