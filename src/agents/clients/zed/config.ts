import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../config/client.ts";
import { projectServerEntry } from "../../config/server-entry.ts";
import { applicationFolder, xdgConfigHome } from "../../folders.ts";

/** Zed reads only the first of these files that exists, and AGENTS.md if none does. */
const ruleFiles = [
  ".rules",
  ".cursorrules",
  ".windsurfrules",
  ".clinerules",
  ".github/copilot-instructions.md",
  "AGENT.md",
];

const zedFolder = () => (process.platform === "win32" ? applicationFolder("Zed") : join(xdgConfigHome(), "zed"));
const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

/** Zed keeps tool permissions only in the user's settings, so no tool is pre-allowed. */
export const zedClient: Client = {
  name: "zed",
  title: "Zed",
  installPolicy: "on request",
  configFiles: (connection) => [
    { path: ".zed/settings.json", server: projectServerEntry("context_servers", connection) },
  ],
  userServerLists: () => [{ path: join(zedFolder(), "settings.json"), serversKey: ["context_servers"] }],
  instructionFiles: (folder) => [ruleFiles.find((path) => isFile(join(folder, path))) ?? "AGENTS.md"],
  trustStep: "Open this folder in Zed and trust it. It asks before each tool.",
};
