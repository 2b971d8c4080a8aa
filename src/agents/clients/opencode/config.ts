import { existsSync } from "node:fs";
import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import {
  type AgentConnection,
  type Client,
  type ConfigFile,
  projectServerEntry,
  serverName,
} from "../../config/client.ts";
import { ensureRecord, recordAt } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { configNames, opencodeFolder } from "./hooks.ts";
import { pluginFile } from "./plugin.ts";

const paths = [...configNames, ...configNames.map((name) => `.opencode/${name}`)];
const ruleFor = (tool: string) => `${serverName}_${tool}`;

/** One word stands for a rule about every tool. */
const rulesIn = (data: ConfigData): ConfigData =>
  typeof data.permission === "string" ? { "*": data.permission } : recordAt(data, "permission");

/** The last rule that matches decides. */
const ruleOn = (data: ConfigData, tool: string) =>
  Object.entries(rulesIn(data)).findLast(([rule]) => matchesWildcards(rule, ruleFor(tool)));

function putLast(data: ConfigData, tool: string, action: "allow" | "ask"): void {
  if (typeof data.permission === "string") data.permission = rulesIn(data);
  const rules = ensureRecord(data, "permission");
  delete rules[ruleFor(tool)];
  rules[ruleFor(tool)] = action;
}

function bridgeServer({ command, args, env }: AgentConnection["proxy"]) {
  const entry = { type: "local", command: [command, ...args], ...(env && { environment: env }) };
  return { servers: ["mcp"], name: serverName, entry };
}

function configAt(path: string, connection: AgentConnection): ConfigFile {
  const { preAllowed, asking, approving } = connection.tools;
  return {
    path,
    server: connection.team
      ? bridgeServer(connection.proxy)
      : projectServerEntry("mcp", connection, { type: "remote", oauth: false }),
    boilerplate: { $schema: "https://opencode.ai/config.json" }, // or opencode would edit the file to add it
    allow(data) {
      const isUnruled = (tool: string) =>
        !(ruleFor(tool) in rulesIn(data)) && !ruleOn(data, tool)?.[0].startsWith(ruleFor(""));
      for (const tool of preAllowed.filter(isUnruled)) putLast(data, tool, "allow");
      for (const tool of asking.filter(isUnruled)) putLast(data, tool, "ask");
    },
    gate(data) {
      // With no rule, opencode allows.
      for (const tool of approving) if ((ruleOn(data, tool)?.[1] ?? "allow") === "allow") putLast(data, tool, "ask");
    },
    revoke(data) {
      for (const tool of [...preAllowed, ...asking]) delete recordAt(data, "permission")[ruleFor(tool)];
    },
  };
}

const pathIn = (folder: string) => paths.find((path) => existsSync(join(folder, path))) ?? "opencode.json";

const userFiles = () => configNames.map((name) => join(opencodeFolder(), name));

export const opencode: Client = {
  name: "opencode",
  title: "opencode",
  installPolicy: "always",
  configFiles: (connection) => [configAt(pathIn(connection.folder), connection)],
  misplacedEntries(connection) {
    const own = pathIn(connection.folder);
    const server = projectServerEntry("mcpServers", connection);
    return [
      { path: ".opencode/mcp.json", server, why: "is a file that opencode ignores" },
      { path: own, server, why: "has ams under mcpServers, a key that opencode ignores" },
      ...paths
        .filter((path) => path !== own)
        .map((path) => ({ ...configAt(path, connection), why: `has an entry that belongs in ${own} alone` })),
    ];
  },
  hookFile: pluginFile,
  userLevel: {
    program: "opencode",
    folder: opencodeFolder,
    configFiles(connection) {
      const path = userFiles().find((one) => existsSync(one)) ?? join(opencodeFolder(), "opencode.json");
      return [{ ...configAt(path, connection), server: bridgeServer(connection.userProxy) }];
    },
  },
  userServerLists: () => userFiles().map((path) => ({ path, servers: ["mcp"] })),
  skillFolders: { user: () => join(opencodeFolder(), "skills"), project: ".opencode/skills" },
  instructionFiles: () => ["AGENTS.md", "OPENCODE_AMS.md"],
  trustStep: null,
};
