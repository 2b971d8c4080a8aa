import { join } from "node:path";
import { type Client, httpServer } from "../client.ts";
import { applicationFolder } from "../folders.ts";

/** It remembers allowed tools itself, in no file of the project's. */
export const vscode: Client = {
  name: "vscode",
  title: "VS Code Copilot",
  chosen: "on request",
  configs: (connection) => [{ path: ".vscode/mcp.json", server: httpServer("servers", connection, { type: "http" }) }],
  userServers: () => [{ path: join(applicationFolder("Code"), "User", "mcp.json"), servers: ["servers"] }],
  instructionFiles: () => ["AGENTS.md"],
  trustStep: 'Run "MCP: List Servers", start ams and trust it.',
};
