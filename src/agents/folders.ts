import { join, resolve } from "node:path";
import { readAgentVariables } from "../config/environment.ts";
import type { Environment } from "./transcripts/reader.ts";

// Where clients keep their files, for wiring, launching and importing alike. A hook loads this.

/** The default wherever a client's folder is asked for. An import passes that of its settings. */
export const ownEnvironment = (): Environment => readAgentVariables(process.env);

export const inHome = (env: Environment, ...segments: string[]) => join(env.HOME ?? "", ...segments);

/** Where a variable says, else under the home folder. */
export function folderOf(env: Environment, variable: string, ...underHome: string[]): string {
  const named = env[variable]?.replace(/^~(?=$|[/\\])/, () => env.HOME ?? "~");
  return named ? resolve(named) : inHome(env, ...underHome);
}

export const xdgConfigHome = (env = ownEnvironment()) => folderOf(env, "XDG_CONFIG_HOME", ".config");

/** Where a desktop application keeps its settings. */
export function applicationFolder(name: string, env = ownEnvironment()): string {
  if (process.platform === "darwin") return inHome(env, "Library", "Application Support", name);
  return join(process.platform === "win32" ? folderOf(env, "APPDATA", "AppData", "Roaming") : xdgConfigHome(env), name);
}
