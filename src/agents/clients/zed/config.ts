import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Client, projectServerEntry } from "../../config/client.ts";
import { applicationFolder, xdgConfigHome } from "../../folders.ts";

/** Zed reads only the first of these that exists. */
const readBeforeAgentsFile = [
  ".rules",
  ".cursorrules",
  ".windsurfrules",
  ".clinerules",
  ".github/copilot-instructions.md",
  "AGENT.md",
];

const userFolder = () => (process.platform === "win32" ? applicationFolder("Zed") : join(xdgConfigHome(), "zed"));
const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

/** Its tool permissions are in the user's settings only, so nothing is pre-allowed. */
export const zed: Client = {
  name: "zed",
  title: "Zed",
  installPolicy: "on request",
  configFiles: (connection) => [
    { path: ".zed/settings.json", server: projectServerEntry("context_servers", connection) },
  ],
  userServerLists: () => [{ path: join(userFolder(), "settings.json"), servers: ["context_servers"] }],
  instructionFiles: (folder) => [readBeforeAgentsFile.find((path) => isFile(join(folder, path))) ?? "AGENTS.md"],
  trustStep: "Open this folder in Zed and trust it. It asks before each tool.",
};
