import { join } from "node:path";
import { type Client, projectServerEntry, userServerEntry } from "../../config/client.ts";
import { currentEnvironment, folderFromVariable } from "../../folders.ts";

export const kimiFolder = (env = currentEnvironment()) => folderFromVariable(env, "KIMI_CODE_HOME", ".kimi-code");

const traces = { program: "kimi", folder: kimiFolder };
const userFile = () => join(kimiFolder(), "mcp.json");

/** Its permission rules are in the user's configuration only, so nothing is pre-allowed. */
export const kimi: Client = {
  name: "kimi",
  title: "Kimi Code",
  installPolicy: traces,
  configFiles: (connection) => [{ path: ".kimi-code/mcp.json", server: projectServerEntry("mcpServers", connection) }],
  userLevel: {
    ...traces,
    configFiles: (connection) => [{ path: userFile(), server: userServerEntry("mcpServers", connection) }],
  },
  userServerLists: () => [{ path: userFile(), servers: ["mcpServers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Start `kimi` here and trust the folder. It asks before each tool.",
};
