import { matchesWildcards } from "../../../platform/strings.ts";
import type { Client } from "../../config/client.ts";
import { projectServerEntry, serverName } from "../../config/server-entry.ts";
import { addToList, recordAt, removeFromList } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { currentEnvironment, homePath } from "../../folders.ts";

/** The same path holds a project's servers and, under the home folder, the user's. */
const path = ".kiro/settings/mcp.json";
const amsEntry = (data: ConfigData) => recordAt(data, "mcpServers", serverName);

export const kiroClient: Client = {
  name: "kiro",
  title: "Kiro",
  installPolicy: "on request",
  configFiles: (connection) => [
    {
      path,
      server: projectServerEntry("mcpServers", connection),
      addSettings: (data) => addToList(amsEntry(data), "autoApprove", connection.tools.preAllowed),
      requireApproval(data) {
        const coversApprovingTool = (rule: string) =>
          connection.tools.approving.some((tool) => matchesWildcards(rule, tool));
        removeFromList(amsEntry(data), "autoApprove", coversApprovingTool);
      },
    },
  ],
  userServerLists: () => [{ path: homePath(currentEnvironment(), path), serversKey: ["mcpServers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Open this folder in Kiro, trust it, and see that MCP is enabled in its settings.",
};
