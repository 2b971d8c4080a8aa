import { join } from "node:path";
import { agentVariables } from "../../../config/environment.ts";
import type { AgentConnection, Client, ConfigFile } from "../../config/client.ts";
import { handlerGroup, jsonHookFile } from "../../config/hook-file.ts";
import { projectHeaders, projectServerEntry, serverName } from "../../config/server-entry.ts";
import { ensureRecord, recordAt } from "../../editing/config-data.ts";
import { currentEnvironment, homePath } from "../../folders.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { codexFolder, codexHooks } from "./hooks.ts";

const serversKey = ["mcp_servers"];
const userConfigFile = () => join(codexFolder(), "config.toml");

/** Codex merges a project's entry with a user-level entry of the same name, and will not start with both a command and a URL. */
const userServerName = `${serverName}_user`;

/**
 * Codex gives a server only the variables that its entry names. The bridge needs a team server's certificate, and a
 * daemon that the bridge starts must find the chats.
 */
const passedVariables = [...agentVariables, "NODE_EXTRA_CA_CERTS"];

function approvalEdits(
  server: string,
  { tools }: AgentConnection,
): Pick<ConfigFile, "addSettings" | "requireApproval"> {
  return {
    addSettings(data) {
      const toolSettings = (name: string) => ensureRecord(data, ...serversKey, server, "tools", name);
      for (const name of tools.preAllowed) toolSettings(name).approval_mode ??= "approve";
      // Without a setting, Codex would decide by a tool's annotations.
      for (const name of tools.asking) toolSettings(name).approval_mode ??= "prompt";
    },
    requireApproval(data) {
      const entry = recordAt(data, ...serversKey, server);
      if (entry.default_tools_approval_mode === "approve") delete entry.default_tools_approval_mode;
      for (const tool of tools.approving.map((name) => recordAt(entry, "tools", name)))
        if (tool.approval_mode === "approve") tool.approval_mode = "prompt";
    },
  };
}

export const codexClient: Client = {
  name: "codex",
  title: "Codex",
  mcpClientPrefix: "codex",
  installPolicy: "always",
  configFiles: (connection) => [
    {
      path: ".codex/config.toml",
      server: {
        serversKey,
        name: serverName,
        entry: connection.team
          ? { ...connection.proxy, env_vars: passedVariables }
          : { url: connection.url, http_headers: projectHeaders(connection) },
      },
      ...approvalEdits(serverName, connection),
      disableUserServer(data) {
        // The command is never run. It keeps the table valid for a teammate who has no such server.
        if (connection.userAgents.includes("codex"))
          Object.assign(ensureRecord(data, ...serversKey, userServerName), { command: "ams", enabled: false });
      },
      removeSettings: (data) => void delete recordAt(data, ...serversKey)[userServerName],
    },
  ],
  hookFile: jsonHookFile({
    dialect: codexHooks,
    rejectedSyntax: ["a comment", "a trailing comma", "a byte-order mark"],
    buildEntry: (command) => handlerGroup({ command, timeout: hookTimeoutSeconds }),
  }),
  hookTrustStep:
    "Approve AMS's hooks when `codex` asks, or under /hooks. Until then it skips them, silently in `exec`.",
  userLevel: {
    program: "codex",
    folder: codexFolder,
    configFiles: (connection) => [
      {
        path: userConfigFile(),
        server: { serversKey, name: userServerName, entry: { ...connection.userProxy, env_vars: passedVariables } },
        ...approvalEdits(userServerName, connection),
      },
    ],
    conflictingEntries: () => [{ path: userConfigFile(), server: { serversKey, name: serverName, entry: {} } }],
  },
  misplacedEntries: (connection) => [
    {
      path: ".codex/mcp.json",
      server: projectServerEntry("mcpServers", connection),
      warning: "is a file that Codex ignores",
    },
  ],
  userServerLists: () => [{ path: userConfigFile(), serversKey }],
  skillFolders: { user: () => homePath(currentEnvironment(), ".agents", "skills"), project: ".agents/skills" },
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Start `codex` here and trust the project, or use `codex exec --trust`. Until then it ignores the entry.",
};
