import { join } from "node:path";
import { matchesWildcards } from "../../../platform/strings.ts";
import type { AgentConnection, Client, ConfigFile } from "../../config/client.ts";
import { readConfigFile } from "../../config/config-file.ts";
import { handlerGroup, jsonHookFile } from "../../config/hook-file.ts";
import { projectServerEntry, serverName, userServerEntry } from "../../config/server-entry.ts";
import { addToList, ensureRecord, listAt, recordAt, removeFromList } from "../../editing/config-data.ts";
import type { ConfigData } from "../../editing/format.ts";
import { UserFile } from "../../editing/user-file.ts";
import { hookTimeoutSeconds } from "../../hooks/command.ts";
import { geminiFolder, geminiHooks } from "./hooks.ts";

const ruleFor = (tool: string) => `mcp_${serverName}_${tool}`;
const isAmsRule = (rule: string) => rule === ruleFor("*") || rule.startsWith(ruleFor("memory_"));
const installMarkers = { program: "gemini", folder: geminiFolder };
const { project: projectFile, user: userFile } = geminiHooks.files;
const rejectedSyntax = ["a trailing comma", "a byte-order mark"] as const;

const hasOtherRules = (settings: unknown) =>
  listAt(settings, "tools", "allowed").some((rule) => typeof rule === "string" && !isAmsRule(rule));

/** An empty list that the user wrote stays. */
function removeAllowedList(settings: ConfigData): void {
  if (listAt(settings, "tools", "allowed").length > 0) delete recordAt(settings, "tools").allowed;
}

function settingsFile(path: string, server: ConfigFile["server"], connection: AgentConnection): ConfigFile {
  return {
    path,
    server,
    rejectedSyntax,
    addSettings(data) {
      // A project's list replaces the user's, so a list with only AMS's rules would cancel the user's rules.
      const wouldHideUserRules =
        path === projectFile &&
        !hasOtherRules(data) &&
        hasOtherRules(readConfigFile(new UserFile(connection, userFile())));
      if (wouldHideUserRules) removeAllowedList(data);
      else addToList(ensureRecord(data, "tools"), "allowed", connection.tools.preAllowed.map(ruleFor));
    },
    requireApproval(data) {
      const approving = connection.tools.approving.map(ruleFor);
      const coversApprovingTool = (rule: string) => approving.some((name) => matchesWildcards(rule, name));
      const entry = recordAt(data, "mcpServers", serverName);
      if (entry.trust) delete entry.trust;
      removeFromList(recordAt(data, "tools"), "allowed", (rule) => isAmsRule(rule) && coversApprovingTool(rule));
      // A server in this list has all its tools allowed, and a server that is left out is not started.
      if (listAt(data, "mcp", "allowed").some((name) => name === serverName || name === "*"))
        addToList(ensureRecord(data, "tools"), "confirmationRequired", approving);
    },
    removeSettings(data) {
      for (const list of ["allowed", "confirmationRequired"]) removeFromList(recordAt(data, "tools"), list, isAmsRule);
    },
  };
}

export const geminiClient: Client = {
  name: "gemini",
  title: "Gemini CLI",
  mcpClientPrefix: "gemini",
  installPolicy: installMarkers,
  configFiles: (connection) => [
    settingsFile(projectFile, projectServerEntry("mcpServers", connection, { type: "http" }), connection),
  ],
  hookFile: jsonHookFile({
    dialect: geminiHooks,
    rejectedSyntax,
    buildEntry: (command, event) =>
      handlerGroup(
        { name: serverName, command, timeout: 1000 * hookTimeoutSeconds },
        event === "AfterTool" ? "run_shell_command" : undefined,
      ),
  }),
  userLevel: {
    ...installMarkers,
    configFiles: (connection) => [settingsFile(userFile(), userServerEntry("mcpServers", connection), connection)],
    trustStep: "Trust each folder when `gemini` asks.",
  },
  userServerLists: () => [{ path: userFile(), serversKey: ["mcpServers"] }],
  skillFolders: { user: () => join(geminiFolder(), "skills"), project: ".gemini/skills" },
  instructionFiles: () => ["GEMINI.md"],
  trustStep: "Start `gemini` in this very folder and trust it.",
};
