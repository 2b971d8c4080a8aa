// Helpers for finding a client's folders. The hook process loads this file, so it must stay light.
import { join, resolve } from "node:path";
import { readAgentVariables } from "../config/environment.ts";

/** `HOME`, and the variables by which clients move their folders. */
export type AgentEnvironment = Readonly<Partial<Record<string, string>>>;

/** The default wherever a client's folder is needed. An import passes the environment of its settings instead. */
export const currentEnvironment = (): AgentEnvironment => readAgentVariables(process.env);

export const homePath = (env: AgentEnvironment, ...segments: string[]) => join(env.HOME ?? "", ...segments);

/** The folder that `variable` names. If it is not set, `fallback` under the user's home folder. */
export function folderFromVariable(env: AgentEnvironment, variable: string, ...fallback: string[]): string {
  const folder = env[variable]?.replace(/^~(?=$|[/\\])/, () => env.HOME ?? "~");
  return folder ? resolve(folder) : homePath(env, ...fallback);
}

export const xdgConfigHome = (env = currentEnvironment()) => folderFromVariable(env, "XDG_CONFIG_HOME", ".config");

/** Where a desktop application keeps its settings. */
export function applicationFolder(name: string, env = currentEnvironment()): string {
  if (process.platform === "darwin") return homePath(env, "Library", "Application Support", name);
  if (process.platform === "win32") return join(folderFromVariable(env, "APPDATA", "AppData", "Roaming"), name);
  return join(xdgConfigHome(env), name);
}
