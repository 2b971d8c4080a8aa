import { existsSync } from "node:fs";
import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import type { AgentConnection, Client, ConfigFile } from "../../config/client.ts";
import { projectServerEntry, serverName } from "../../config/server-entry.ts";
import { ensureRecord, recordAt } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { configNames, opencodeFolder } from "./hooks.ts";
import { pluginFile } from "./plugin.ts";

const projectFiles = [...configNames, ...configNames.map((name) => `.opencode/${name}`)];
const ruleFor = (tool: string) => `${serverName}_${tool}`;

/** `permission` may be a single word, which is a rule for every tool. */
const getRules = (data: ConfigData): ConfigData =>
  typeof data.permission === "string" ? { "*": data.permission } : recordAt(data, "permission");

/** The last rule that matches decides. */
function findDecidingRule(data: ConfigData, tool: string): { pattern: string; action: unknown } | undefined {
  const rules = Object.entries(getRules(data)).map(([pattern, action]) => ({ pattern, action }));
  return rules.findLast(({ pattern }) => matchesWildcards(pattern, ruleFor(tool)));
}

/** Puts the tool's rule last, so that it decides. */
function appendRule(data: ConfigData, tool: string, action: "allow" | "ask"): void {
  if (typeof data.permission === "string") data.permission = getRules(data);
  const rules = ensureRecord(data, "permission");
  delete rules[ruleFor(tool)];
  rules[ruleFor(tool)] = action;
}

function bridgeServerEntry({ command, args, env }: AgentConnection["proxy"]) {
  const entry = { type: "local", command: [command, ...args], ...(env && { environment: env }) };
  return { serversKey: ["mcp"], name: serverName, entry };
}

function configFileAt(path: string, connection: AgentConnection): ConfigFile {
  const { preAllowed, asking, approving } = connection.tools;
  return {
    path,
    server: connection.team
      ? bridgeServerEntry(connection.proxy)
      : projectServerEntry("mcp", connection, { type: "remote", oauth: false }),
    // opencode would otherwise edit the file to add this.
    boilerplate: { $schema: "https://opencode.ai/config.json" },
    addSettings(data) {
      const lacksAmsRule = (tool: string) =>
        !(ruleFor(tool) in getRules(data)) && !findDecidingRule(data, tool)?.pattern.startsWith(ruleFor(""));
      for (const tool of preAllowed.filter(lacksAmsRule)) appendRule(data, tool, "allow");
      for (const tool of asking.filter(lacksAmsRule)) appendRule(data, tool, "ask");
    },
    requireApproval(data) {
      // opencode allows a tool that no rule matches.
      for (const tool of approving)
        if ((findDecidingRule(data, tool)?.action ?? "allow") === "allow") appendRule(data, tool, "ask");
    },
    removeSettings(data) {
      for (const tool of [...preAllowed, ...asking]) delete recordAt(data, "permission")[ruleFor(tool)];
    },
  };
}

const findProjectFile = (folder: string) =>
  projectFiles.find((path) => existsSync(join(folder, path))) ?? "opencode.json";

const userFiles = () => configNames.map((name) => join(opencodeFolder(), name));

export const opencodeClient: Client = {
  name: "opencode",
  title: "opencode",
  mcpClientPrefix: "opencode",
  installPolicy: "always",
  configFiles: (connection) => [configFileAt(findProjectFile(connection.folder), connection)],
  misplacedEntries(connection) {
    const projectFile = findProjectFile(connection.folder);
    const server = projectServerEntry("mcpServers", connection);
    return [
      { path: ".opencode/mcp.json", server, warning: "is a file that opencode ignores" },
      { path: projectFile, server, warning: "has ams under mcpServers, a key that opencode ignores" },
      ...projectFiles
        .filter((path) => path !== projectFile)
        .map((path) => ({
          ...configFileAt(path, connection),
          warning: `has an entry that belongs in ${projectFile} alone`,
        })),
    ];
  },
  hookFile: pluginFile,
  userLevel: {
    program: "opencode",
    folder: opencodeFolder,
    configFiles(connection) {
      const path = userFiles().find((file) => existsSync(file)) ?? join(opencodeFolder(), "opencode.json");
      return [{ ...configFileAt(path, connection), server: bridgeServerEntry(connection.userProxy) }];
    },
  },
  userServerLists: () => userFiles().map((path) => ({ path, serversKey: ["mcp"] })),
  skillFolders: { user: () => join(opencodeFolder(), "skills"), project: ".opencode/skills" },
  instructionFiles: () => ["AGENTS.md", "OPENCODE_AMS.md"],
  trustStep: null,
};
