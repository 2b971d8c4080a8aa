import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import {
  type AgentConnection,
  type Client,
  type ConfigFile,
  projectServerEntry,
  serverName,
  userServerEntry,
} from "../../config/client.ts";
import { readConfigFile } from "../../config/config-file.ts";
import { group, hookLists } from "../../config/hook-file.ts";
import { addToList, dropFromList, ensureRecord, listAt, recordAt } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { UserFile } from "../../editing/user-file.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { geminiFolder, geminiHooks } from "./hooks.ts";

const ruleFor = (tool: string) => `mcp_${serverName}_${tool}`;
const isAboutAms = (rule: string) => rule === ruleFor("*") || rule.startsWith(ruleFor("memory_"));
const traces = { program: "gemini", folder: geminiFolder };
const { project: projectFile, user: userFile } = geminiHooks.files;
const refuses = ["a trailing comma", "a byte-order mark"] as const;

const hasOwnRules = (settings: unknown) =>
  listAt(settings, "tools", "allowed").some((rule) => typeof rule === "string" && !isAboutAms(rule));

/** An empty list that the user wrote stays. */
function dropAllowed(settings: ConfigData): void {
  if (listAt(settings, "tools", "allowed").length > 0) delete recordAt(settings, "tools").allowed;
}

function settingsAt(path: string, server: ConfigFile["server"], connection: AgentConnection): ConfigFile {
  return {
    path,
    server,
    refuses,
    allow(data) {
      // A project's list takes the place of the user's, so one that holds only AMS's rules would cancel theirs.
      if (
        path === projectFile &&
        !hasOwnRules(data) &&
        hasOwnRules(readConfigFile(new UserFile(connection, userFile())))
      )
        dropAllowed(data);
      else addToList(ensureRecord(data, "tools"), "allowed", connection.tools.preAllowed.map(ruleFor));
    },
    gate(data) {
      const approving = connection.tools.approving.map(ruleFor);
      const approves = (rule: string) => approving.some((name) => matchesWildcards(rule, name));
      const entry = recordAt(data, "mcpServers", serverName);
      if (entry.trust) delete entry.trust;
      dropFromList(recordAt(data, "tools"), "allowed", (rule) => isAboutAms(rule) && approves(rule));
      // A server in this list has all its tools allowed, and one that is left out of it is not started.
      if (listAt(data, "mcp", "allowed").some((name) => name === serverName || name === "*"))
        addToList(ensureRecord(data, "tools"), "confirmationRequired", approving);
    },
    revoke(data) {
      for (const list of ["allowed", "confirmationRequired"]) dropFromList(recordAt(data, "tools"), list, isAboutAms);
    },
  };
}

export const gemini: Client = {
  name: "gemini",
  title: "Gemini CLI",
  installPolicy: traces,
  configFiles: (connection) => [
    settingsAt(projectFile, projectServerEntry("mcpServers", connection, { type: "http" }), connection),
  ],
  hookFile: hookLists({
    dialect: geminiHooks,
    refuses,
    entry: (command, event) =>
      group(
        { name: serverName, command, timeout: 1000 * hookTimeoutSeconds },
        event === "AfterTool" ? "run_shell_command" : undefined,
      ),
  }),
  userLevel: {
    ...traces,
    configFiles: (connection) => [settingsAt(userFile(), userServerEntry("mcpServers", connection), connection)],
    trustStep: "Trust each folder when `gemini` asks.",
  },
  userServerLists: () => [{ path: userFile(), servers: ["mcpServers"] }],
  skillFolders: { user: () => join(geminiFolder(), "skills"), project: ".gemini/skills" },
  instructionFiles: () => ["GEMINI.md"],
  trustStep: "Start `gemini` in this very folder and trust it.",
};
