import { join, resolve } from "node:path";
import { readAgentVariables } from "../config/environment.ts";

// Where clients keep their files, for wiring, launching and importing alike. A hook loads this.

/** The default wherever a client's folder is asked for. An import passes that of its settings. */
export const currentEnvironment = (): AgentEnvironment => readAgentVariables(process.env);

export const homePath = (env: AgentEnvironment, ...segments: string[]) => join(env.HOME ?? "", ...segments);

/** Where a variable says, else under the home folder. */
export function folderFromVariable(env: AgentEnvironment, variable: string, ...underHome: string[]): string {
  const named = env[variable]?.replace(/^~(?=$|[/\\])/, () => env.HOME ?? "~");
  return named ? resolve(named) : homePath(env, ...underHome);
}

export const xdgConfigHome = (env = currentEnvironment()) => folderFromVariable(env, "XDG_CONFIG_HOME", ".config");

/** Where a desktop application keeps its settings. */
export function applicationFolder(name: string, env = currentEnvironment()): string {
  if (process.platform === "darwin") return homePath(env, "Library", "Application Support", name);
  return join(
    process.platform === "win32" ? folderFromVariable(env, "APPDATA", "AppData", "Roaming") : xdgConfigHome(env),
    name,
  );
}

/** `HOME`, and the variables by which clients move their folders. */
export type AgentEnvironment = Readonly<Partial<Record<string, string>>>;
