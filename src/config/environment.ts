import { homedir } from "node:os";
import { absolutePath } from "../platform/fs/paths.ts";

// The environment variables that the hook process also needs. This file must stay light, since hooks load it.

export const resolveAmsHome = (env: NodeJS.ProcessEnv) => absolutePath(env.AMS_HOME || "~/.ams");

/** The variables that say where a coding agent keeps its chats. */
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

/** Returns the agent variables that are set. `HOME` is always included. */
export function readAgentVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const variables = Object.fromEntries(agentVariables.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  return { ...variables, HOME: (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir() };
}
