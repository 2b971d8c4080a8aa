import { join } from "node:path";
import { type Client, httpServer, userServer } from "../client.ts";
import { userFolder } from "./folder.ts";

const traces = { program: "kimi", folder: userFolder };
const userFile = () => join(userFolder(), "mcp.json");

/** Its permission rules are in the user's configuration only, so nothing is pre-allowed. */
export const kimi: Client = {
  name: "kimi",
  title: "Kimi Code",
  chosen: traces,
  configs: (connection) => [{ path: ".kimi-code/mcp.json", server: httpServer("mcpServers", connection) }],
  userLevel: {
    ...traces,
    configs: (connection) => [{ path: userFile(), server: userServer("mcpServers", connection) }],
  },
  userServers: () => [{ path: userFile(), servers: ["mcpServers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: "Start `kimi` here and trust the folder. It asks before each tool.",
};
