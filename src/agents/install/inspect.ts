// Reports what the clients' files hold now, and what is wrong with them. Nothing here writes.
import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentConnection, Client, ConfigFile, HookFile, ServerList } from "../config/client.ts";
import {
  containsAms,
  findRejectedSyntax,
  isInstallTarget,
  readConfigFile,
  wouldChange,
} from "../config/config-file.ts";
import { findEntryProblems, pointsToAms } from "../config/server-entry.ts";
import { recordAt } from "../editing/config-data.ts";
import type { ConfigData } from "../editing/format.ts";
import { UserFile } from "../editing/user-file.ts";

export interface ConfigProblem {
  readonly kind: "invalid" | "unreadable" | "outdated" | "duplicate";
  readonly path: string;
  /** Completes a warning that starts with the file's name. */
  readonly message: string;
}

type DuplicateEntry = ServerList & { readonly name: string };

const approvesUnasked = "lets an agent approve a memory without asking";

function readOrEmpty(connection: AgentConnection, path: string): ConfigData {
  const data = readConfigFile(new UserFile(connection, path));
  return data instanceof Error ? {} : data;
}

export const isInstalledIn = (connection: AgentConnection, config: ConfigFile) =>
  containsAms(config, readOrEmpty(connection, config.path));

export function hasServerEntry(connection: AgentConnection, { path, server }: ConfigFile): boolean {
  return server !== undefined && server.name in recordAt(readOrEmpty(connection, path), ...server.serversKey);
}

export const hasProjectEntry = (client: Client, connection: AgentConnection) =>
  hasServerEntry(connection, client.configFiles(connection)[0]);

/** Requires AMS in all of the client's files, since `.mcp.json` alone may be there for another client. */
export function isSetUp(client: Client, connection: AgentConnection): boolean {
  const targets = client.configFiles(connection).filter(isInstallTarget);
  return targets.every((config) => isInstalledIn(connection, config));
}

/** Whether the file has the very entry that `ams setup` writes for this home. */
export function hasUserEntry(connection: AgentConnection, { path, server }: ConfigFile): boolean {
  if (!server) return false;
  const { command, args } = recordAt(readOrEmpty(connection, path), ...server.serversKey, server.name);
  return isDeepStrictEqual([command, args], [server.entry.command, server.entry.args]);
}

export const hasUserHooks = (client: Client, connection: AgentConnection) =>
  client.hookFile?.(connection, "user").state() === "ok";

/** Finds further entries for AMS that the client would load beside the project's own. */
export function findDuplicateEntries(client: Client, connection: AgentConnection): DuplicateEntry[] {
  const findAmsEntries = (list: ServerList, except: string | undefined): DuplicateEntry[] =>
    Object.entries(recordAt(readOrEmpty(connection, list.path), ...list.serversKey))
      .filter(([name, entry]) => name !== except && pointsToAms(name, entry, connection.url))
      .map(([name]) => ({ ...list, name }));

  const [{ path, server }] = client.configFiles(connection);
  // If the project's entry is in a user-level file, the other entries there belong to other projects.
  const inProject =
    server && !isAbsolute(path) ? findAmsEntries({ path, serversKey: server.serversKey }, server.name) : [];

  // The entry of `ams setup` is no duplicate, since the project's entry takes its place.
  const setup = client.userLevel?.configFiles(connection).find((config) => hasUserEntry(connection, config));
  const inUserFiles = (client.userServerLists?.(connection.folder) ?? []).flatMap((list) => {
    const isSetupList = list.path === setup?.path && isDeepStrictEqual(list.serversKey, setup.server?.serversKey);
    return findAmsEntries(list, isSetupList ? setup.server?.name : undefined);
  });
  return [...inProject, ...inUserFiles];
}

/** `folders` are the paths by which an entry may name the project. */
export function findProjectProblems(
  client: Client,
  connection: AgentConnection,
  folders: readonly string[],
): ConfigProblem[] {
  const isConnected = hasProjectEntry(client, connection);
  const problems = client
    .configFiles(connection)
    .flatMap((config) => findProjectFileProblems(config, connection, folders, isConnected));
  for (const config of client.misplacedEntries?.(connection) ?? [])
    if (hasServerEntry(connection, config))
      problems.push({ kind: "outdated", path: config.path, message: config.warning });
  for (const { path, name } of isConnected ? findDuplicateEntries(client, connection) : [])
    problems.push({ kind: "duplicate", path, message: `has a duplicate entry for AMS, named ${name}` });
  return problems;
}

function findProjectFileProblems(
  config: ConfigFile,
  connection: AgentConnection,
  folders: readonly string[],
  isConnected: boolean,
): ConfigProblem[] {
  const { path, server, requireApproval, disableUserServer } = config;
  const file = new UserFile(connection, path);
  const data = readConfigFile(file);
  // A broken file is reported only if the client is connected, or AMS once wrote to that file.
  if (data instanceof SyntaxError && isInstallTarget(config) && (isConnected || file.receipt))
    return [{ kind: "invalid", path, message: `is ${data.message}` }];
  if (data instanceof Error || !isConnected) return [];
  const syntaxProblem = findRejectedSyntax(file, config);
  if (syntaxProblem) return [{ kind: "unreadable", path, message: syntaxProblem }];

  const messages = server
    ? findEntryProblems(recordAt(data, ...server.serversKey, server.name), server.entry, folders)
    : [];
  if (wouldChange(data, requireApproval)) messages.push(approvesUnasked);
  if (wouldChange(data, disableUserServer)) messages.push("lets the server of `ams setup` load beside this project's");
  return messages.map((message) => ({ kind: "outdated", path, message }));
}

const messagesByHookState = {
  missing: "has no hooks for AMS, so no hand-off or recall reaches its chats",
  outdated: "has hooks for AMS that are out of date",
  doubled: "runs a hook of AMS twice",
};

export function findHookProblems(hookFile: HookFile, wantsHooks: boolean): ConfigProblem[] {
  const { path } = hookFile;
  const state = hookFile.state();
  if (state === "invalid")
    return wantsHooks
      ? [{ kind: "unreadable", path, message: "is not valid, so AMS cannot keep its hooks there" }]
      : [];
  if (state === "ok" || (state === "missing" && !wantsHooks)) return [];
  return [{ kind: "outdated", path, message: messagesByHookState[state] }];
}

/** Checks the user-level files of a client that `ams setup` has connected. */
export function findUserProblems(client: Client, connection: AgentConnection, wantsHooks: boolean): ConfigProblem[] {
  const configs = client.userLevel?.configFiles(connection) ?? [];
  const problems = configs.flatMap((config) => findUserFileProblem(config, connection) ?? []);
  const hookFile = client.hookFile?.(connection, "user");
  return problems.length > 0 || !hookFile ? problems : findHookProblems(hookFile, wantsHooks);
}

function findUserFileProblem(config: ConfigFile, connection: AgentConnection): ConfigProblem | undefined {
  const { path, server, requireApproval } = config;
  const file = new UserFile(connection, path);
  const data = readConfigFile(file);
  if (data instanceof Error) return { kind: "unreadable", path, message: `is ${data.message}` };
  const syntaxProblem = findRejectedSyntax(file, config);
  if (syntaxProblem) return { kind: "unreadable", path, message: syntaxProblem };
  if (server && !hasUserEntry(connection, config))
    return { kind: "outdated", path, message: "no longer has the entry that `ams setup` wrote" };
  return wouldChange(data, requireApproval) ? { kind: "outdated", path, message: approvesUnasked } : undefined;
}
