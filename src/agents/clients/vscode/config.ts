import { join } from "node:path";
import { type Client, projectServerEntry } from "../../config/client.ts";
import { applicationFolder } from "../../folders.ts";

/** It remembers allowed tools itself, in no file of the project's. */
export const vscode: Client = {
  name: "vscode",
  title: "VS Code Copilot",
  installPolicy: "on request",
  configFiles: (connection) => [
    { path: ".vscode/mcp.json", server: projectServerEntry("servers", connection, { type: "http" }) },
  ],
  userServerLists: () => [{ path: join(applicationFolder("Code"), "User", "mcp.json"), servers: ["servers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: 'Run "MCP: List Servers", start ams and trust it.',
};
