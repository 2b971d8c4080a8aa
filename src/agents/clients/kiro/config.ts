import { matchesWildcards } from "../../../platform/strings.ts";
import { type Client, projectServerEntry, serverName } from "../../config/client.ts";
import { addToList, dropFromList, recordAt } from "../../editing/config-data.ts";
import { currentEnvironment, homePath } from "../../folders.ts";

const path = ".kiro/settings/mcp.json";

export const kiro: Client = {
  name: "kiro",
  title: "Kiro",
  installPolicy: "on request",
  configFiles: (connection) => [
    {
      path,
      server: projectServerEntry("mcpServers", connection),
      allow: (data) => addToList(recordAt(data, "mcpServers", serverName), "autoApprove", connection.tools.preAllowed),
      gate: (data) =>
        dropFromList(recordAt(data, "mcpServers", serverName), "autoApprove", (rule) =>
          connection.tools.approving.some((tool) => matchesWildcards(rule, tool)),
        ),
    },
  ],
  userServerLists: () => [{ path: homePath(currentEnvironment(), path), servers: ["mcpServers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Open this folder in Kiro, trust it, and see that MCP is enabled in its settings.",
};
