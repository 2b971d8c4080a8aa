import { join } from "node:path";
import type { Client } from "../../config/client.ts";
import { projectServerEntry, userServerEntry } from "../../config/server-entry.ts";
import { currentEnvironment, folderFromVariable } from "../../folders.ts";

export const kimiFolder = (env = currentEnvironment()) => folderFromVariable(env, "KIMI_CODE_HOME", ".kimi-code");

const installMarkers = { program: "kimi", folder: kimiFolder };
const userFile = () => join(kimiFolder(), "mcp.json");

/** Kimi Code keeps permission rules only in the user's configuration, so no tool is pre-allowed. */
export const kimiClient: Client = {
  name: "kimi",
  title: "Kimi Code",
  mcpClientPrefix: "kimi",
  installPolicy: installMarkers,
  configFiles: (connection) => [{ path: ".kimi-code/mcp.json", server: projectServerEntry("mcpServers", connection) }],
  userLevel: {
    ...installMarkers,
    configFiles: (connection) => [{ path: userFile(), server: userServerEntry("mcpServers", connection) }],
  },
  userServerLists: () => [{ path: userFile(), serversKey: ["mcpServers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Start `kimi` here and trust the folder. It asks before each tool.",
};
