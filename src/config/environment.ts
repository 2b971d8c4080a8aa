import { homedir } from "node:os";
import { absolutePath } from "../platform/fs/paths.ts";

export const resolveAmsHome = (env: NodeJS.ProcessEnv) => absolutePath(env.AMS_HOME || "~/.ams");

/** Those that say where a coding agent keeps its chats. */
export const agentVariables = [
  "HOME",
  "USERPROFILE",
  "APPDATA",
  "XDG_CONFIG_HOME",
  "XDG_DATA_HOME",
  "CLAUDE_CONFIG_DIR",
  "CODEX_HOME",
  "OPENCODE_DB",
  "GEMINI_CLI_HOME",
  "KIMI_CODE_HOME",
  "KIMI_SHARE_DIR",
  "DSH_HOME",
];

/** `HOME` is always among them. */
export function readAgentVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const given = Object.fromEntries(agentVariables.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  return { ...given, HOME: (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir() };
}
