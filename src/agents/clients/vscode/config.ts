import { join } from "node:path";
import type { Client } from "../../config/client.ts";
import { projectServerEntry } from "../../config/server-entry.ts";
import { applicationFolder } from "../../folders.ts";

/** VS Code remembers allowed tools outside the project's files, so no tool is pre-allowed. */
export const vscodeClient: Client = {
  name: "vscode",
  title: "VS Code Copilot",
  installPolicy: "on request",
  configFiles: (connection) => [
    { path: ".vscode/mcp.json", server: projectServerEntry("servers", connection, { type: "http" }) },
  ],
  userServerLists: () => [{ path: join(applicationFolder("Code"), "User", "mcp.json"), serversKey: ["servers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: 'Run "MCP: List Servers", start ams and trust it.',
};
