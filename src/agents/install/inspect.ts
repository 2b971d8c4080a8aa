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

// What a client's files say now. Nothing here writes.

export interface ConfigProblem {
  readonly kind: "invalid" | "unreadable" | "outdated" | "duplicate";
  readonly path: string;
  /** Follows the file's name. */
  readonly message: string;
}

const approvesUnasked = "lets an agent approve a memory without asking";

function dataIn(connection: AgentConnection, path: string): ConfigData {
  const data = readConfigFile(new UserFile(connection, path));
  return data instanceof Error ? {} : data;
}

export const isInstalledIn = (connection: AgentConnection, config: ConfigFile) =>
  containsAms(config, dataIn(connection, config.path));

export function hasServerEntry(connection: AgentConnection, { path, server }: ConfigFile): boolean {
  return server !== undefined && server.name in recordAt(dataIn(connection, path), ...server.servers);
}

/** In all of its files: `.mcp.json` alone may be there for some other client. */
export function isSetUp(client: Client, connection: AgentConnection): boolean {
  return client
    .configFiles(connection)
    .filter(isInstallTarget)
    .every((config) => isInstalledIn(connection, config));
}

/** Whether the file's entry is the one that `ams setup` writes for this home. */
export function hasUserEntry(connection: AgentConnection, { path, server }: ConfigFile): boolean {
  if (!server) return false;
  const { command, args } = recordAt(dataIn(connection, path), ...server.servers, server.name);
  return isDeepStrictEqual([command, args], [server.entry.command, server.entry.args]);
}

export const hasUserHooks = (client: Client, connection: AgentConnection) =>
  client.hookFile?.(connection, "user").state() === "ok";

/** Further entries for AMS that the client would load beside the project's own. */
export function findDuplicateEntries(client: Client, connection: AgentConnection): (ServerList & { name: string })[] {
  const [{ path, server }] = client.configFiles(connection);
  // In a per-user file, the other entries are other projects'.
  const own = server && !isAbsolute(path) ? [{ path, servers: server.servers }] : [];
  // The project's entry takes the place of this one.
  const intended = client.userLevel?.configFiles(connection).find((config) => hasUserEntry(connection, config));
  const isIntended = (list: ServerList, name: string) =>
    list === own[0]
      ? name === server?.name
      : name === intended?.server?.name &&
        isDeepStrictEqual(list, { path: intended.path, servers: intended.server.servers });
  return [...own, ...(client.userServerLists?.(connection.folder) ?? [])].flatMap((list) =>
    Object.entries(recordAt(dataIn(connection, list.path), ...list.servers))
      .filter(([name, entry]) => !isIntended(list, name) && pointsToAms(name, entry, connection.url))
      .map(([name]) => ({ ...list, name })),
  );
}

/** `folders` are the names that the project may go by in a header. */
export function findProjectProblems(
  client: Client,
  connection: AgentConnection,
  folders: readonly string[],
): ConfigProblem[] {
  const configs = client.configFiles(connection);
  const isConnected = hasServerEntry(connection, configs[0]);
  const problemsIn = (config: ConfigFile): ConfigProblem[] => {
    const { path, server, gate, shadow } = config;
    const file = new UserFile(connection, path);
    const data = readConfigFile(file);
    // A broken file that AMS never wrote to is none of its business.
    if (data instanceof SyntaxError && isInstallTarget(config) && (isConnected || file.receipt))
      return [{ kind: "invalid", path, message: `is ${data.message}` }];
    if (data instanceof Error || !isConnected) return [];
    const refusal = findRejectedSyntax(file, config);
    if (refusal) return [{ kind: "unreadable", path, message: refusal }];
    const faults = server
      ? findEntryProblems(recordAt(data, ...server.servers, server.name), server.entry, folders)
      : [];
    if (wouldChange(data, gate)) faults.push(approvesUnasked);
    if (wouldChange(data, shadow)) faults.push("lets the server of `ams setup` load beside this project's");
    return faults.map((message) => ({ kind: "outdated", path, message }));
  };
  const strays = (client.misplacedEntries?.(connection) ?? []).filter((stray) => hasServerEntry(connection, stray));
  return [
    ...configs.flatMap(problemsIn),
    ...strays.map(({ path, why }): ConfigProblem => ({ kind: "outdated", path, message: why })),
    ...(isConnected ? findDuplicateEntries(client, connection) : []).map(
      ({ path, name }): ConfigProblem => ({
        kind: "duplicate",
        path,
        message: `has a duplicate entry for AMS, named ${name}`,
      }),
    ),
  ];
}

const hookFaults = {
  missing: "has no hooks for AMS, so no hand-off or recall reaches its chats",
  outdated: "has hooks for AMS that are out of date",
  doubled: "runs a hook of AMS twice",
};

export function findHookProblems(hooks: HookFile, areWanted: boolean): ConfigProblem[] {
  const [{ path }, state] = [hooks, hooks.state()];
  if (state === "invalid")
    return areWanted ? [{ kind: "unreadable", path, message: "is not valid, so AMS cannot keep its hooks there" }] : [];
  if (state === "ok" || (state === "missing" && !areWanted)) return [];
  return [{ kind: "outdated", path, message: hookFaults[state] }];
}

/** Of a client that `ams setup` has wired. */
export function findUserProblems(client: Client, connection: AgentConnection, wantsHooks: boolean): ConfigProblem[] {
  const inConfigs = (client.userLevel?.configFiles(connection) ?? []).flatMap((config): ConfigProblem[] => {
    const { path, server, gate } = config;
    const file = new UserFile(connection, path);
    const data = readConfigFile(file);
    if (data instanceof Error) return [{ kind: "unreadable", path, message: `is ${data.message}` }];
    const refusal = findRejectedSyntax(file, config);
    if (refusal) return [{ kind: "unreadable", path, message: refusal }];
    if (server && !hasUserEntry(connection, config))
      return [{ kind: "outdated", path, message: "no longer has the entry that `ams setup` wrote" }];
    return wouldChange(data, gate) ? [{ kind: "outdated", path, message: approvesUnasked }] : [];
  });
  const hooks = client.hookFile?.(connection, "user");
  return inConfigs.length > 0 || !hooks ? inConfigs : findHookProblems(hooks, wantsHooks);
}
