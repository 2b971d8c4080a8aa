import { matchesWildcards } from "../../platform/strings.ts";
import { type Client, httpServer, serverName } from "../client.ts";
import { addToList, dropFromList, recordAt } from "../editing/data.ts";
import { inHome, ownEnvironment } from "../folders.ts";

const path = ".kiro/settings/mcp.json";

export const kiro: Client = {
  name: "kiro",
  title: "Kiro",
  chosen: "on request",
  configs: (connection) => [
    {
      path,
      server: httpServer("mcpServers", connection),
      allow: (data) => addToList(recordAt(data, "mcpServers", serverName), "autoApprove", connection.tools.preAllowed),
      gate: (data) =>
        dropFromList(recordAt(data, "mcpServers", serverName), "autoApprove", (rule) =>
          connection.tools.approving.some((tool) => matchesWildcards(rule, tool)),
        ),
    },
  ],
  userServers: () => [{ path: inHome(ownEnvironment(), path), servers: ["mcpServers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Open this folder in Kiro, trust it, and see that MCP is enabled in its settings.",
};
