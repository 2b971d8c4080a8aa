// Installs AMS into the clients' files and uninstalls it: for one project, or for all of a user's projects.
import { join } from "node:path";
import type { FileChange } from "../../operations/schemas.ts";
import { groupBy } from "../../platform/collections.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { sharedMcpConfig } from "../clients/claude/config.ts";
import { clients } from "../clients/index.ts";
import {
  type AgentConnection,
  type Client,
  type ConfigFile,
  type HookFile,
  isClientInstalled,
  type UserLevelSetup,
} from "../config/client.ts";
import { installConfig, isInstallTarget, uninstallConfig } from "../config/config-file.ts";
import { UserFile } from "../editing/user-file.ts";
import {
  findDuplicateEntries,
  hasProjectEntry,
  hasServerEntry,
  hasUserEntry,
  hasUserHooks,
  isInstalledIn,
} from "./inspect.ts";
import { removeInstructions, writeInstructions } from "./instructions.ts";

type UserLevelClient = Client & { readonly userLevel: UserLevelSetup };

/** The clients that `ams setup` can connect. */
export const userLevelClients = clients.filter((client): client is UserLevelClient => client.userLevel !== undefined);

export const findInstalledClients = () => userLevelClients.filter(({ userLevel }) => isClientInstalled(userLevel));

/** With `shared`, it also writes `.mcp.json`, which clients that AMS does not know may read. */
export function installForProject(
  selected: readonly Client[],
  connection: AgentConnection,
  { shared = false, withoutHooks }: { shared?: boolean; withoutHooks: readonly string[] },
) {
  return withAgentsLock(connection, async () => {
    const agents = await mapInOrder(selected, (client) => installProjectFiles(client, connection, withoutHooks));
    const sharedConfig = sharedMcpConfig(connection);
    if (shared && !agents.some(({ files }) => files.some(({ path }) => path === sharedConfig.path))) {
      const files = [await installConfig(connection, sharedConfig)];
      agents.push({ agent: "shared", title: "Shared", files, trust_step: null });
    }
    return { agents, instructions: await writeInstructions(connection, listInstructionFiles(selected, connection)) };
  });
}

async function installProjectFiles(client: Client, connection: AgentConnection, withoutHooks: readonly string[]) {
  const configs = client.configFiles(connection);
  const misplaced = client.misplacedEntries?.(connection) ?? [];
  const targets = configs.filter(isInstallTarget);
  const approvalOnly = configs.filter((config) => !isInstallTarget(config));

  const installs = await installAll(connection, targets);
  const approvalFixes = (await installAll(connection, approvalOnly)).filter(({ action }) => action === "updated");
  const misplacedInUse = misplaced.filter((config) => hasServerEntry(connection, config));
  const removals = await uninstallAll(connection, misplacedInUse);

  const hookFile = client.hookFile?.(connection, "project");
  // No hooks are added where user-level hooks already run. Existing project hooks stay, since they may be a team's.
  const wantsHooks =
    hookFile !== undefined &&
    !withoutHooks.includes(client.name) &&
    (hasHooks(hookFile) || !hasUserHooks(client, connection));
  const hookChanges = await setHooks(hookFile, wantsHooks);

  const files = onePerFile([...installs, ...approvalFixes, ...removals, ...hookChanges]);
  return describeInstall(client, files, client.trustStep, wantsHooks);
}

export function uninstallFromProject(selected: readonly Client[], connection: AgentConnection) {
  return withAgentsLock(connection, async () => {
    const agents = await mapInOrder(selected, async (client) => {
      const targets = client.configFiles(connection).filter(isInstallTarget);
      const configs = [...targets, ...(client.misplacedEntries?.(connection) ?? [])];
      const files = await removeFromFiles(connection, configs, client.hookFile?.(connection, "project"));
      return describeChanges(client, files);
    });
    const remaining = clients.filter((client) => !selected.includes(client) && hasProjectEntry(client, connection));
    const instructions = await removeInstructions(
      connection,
      listInstructionFiles(selected, connection),
      listInstructionFiles(remaining, connection),
    );
    return { agents, instructions };
  });
}

/** Leaves each client only the project's own entry. A client that has no such entry is not touched. */
export function removeDuplicateEntries(selected: readonly Client[], connection: AgentConnection) {
  return withAgentsLock(connection, async () => {
    const connected = selected.filter((client) => hasProjectEntry(client, connection));
    const agents = await mapInOrder(connected, async (client) => {
      const duplicates = findDuplicateEntries(client, connection).map(({ path, ...server }) => ({
        path,
        server: { ...server, entry: {} },
      }));
      return describeChanges(client, await uninstallAll(connection, duplicates));
    });
    return { agents, instructions: [] };
  });
}

export function installForUser(
  selected: readonly UserLevelClient[],
  connection: AgentConnection,
  withoutHooks: readonly string[],
) {
  return withAgentsLock(connection, () =>
    mapInOrder(selected, async (client) => {
      const { configFiles, conflictingEntries, trustStep } = client.userLevel;
      // A user-level file holds far more than a project's does, such as a log-in.
      const configs = configFiles(connection).map((config): ConfigFile => ({ ...config, isNeverSetAside: true }));
      const wantsHooks = client.hookFile !== undefined && !withoutHooks.includes(client.name);
      const installs = await installAll(connection, configs);
      const removals = await uninstallAll(connection, conflictingEntries?.() ?? []);
      const hookChanges = await setHooks(client.hookFile?.(connection, "user"), wantsHooks);
      return describeInstall(client, onePerFile([...installs, ...removals, ...hookChanges]), trustStep, wantsHooks);
    }),
  );
}

/** Leaves whatever another AMS_HOME has installed. */
export function uninstallForUser(connection: AgentConnection) {
  return withAgentsLock(connection, async () => {
    const agents = [];
    for (const client of userLevelClients) {
      const configs = client.userLevel.configFiles(connection);
      const hookFile = client.hookFile?.(connection, "user");
      const isFromThisHome = hasServerEntry(connection, configs[0])
        ? hasUserEntry(connection, configs[0])
        : connection.userAgents.includes(client.name) || hookFile?.state() === "ok";
      if (isFromThisHome) agents.push(describeChanges(client, await removeFromFiles(connection, configs, hookFile)));
    }
    return agents;
  });
}

/** Runs after `ams setup`. It changes only what keeps a client from loading two servers in this project. */
export function disableUserServers(connection: AgentConnection) {
  const configs = clients
    .flatMap((client) => client.configFiles(connection))
    .filter((config) => config.disableUserServer && hasServerEntry(connection, config))
    .map(({ path, disableUserServer }): ConfigFile => ({ path, disableUserServer, keepsReceipt: true }));
  return withAgentsLock(connection, () => installAll(connection, configs));
}

/** Removes AMS and its receipts. The hooks go first, since they were added last and may share a file with the rest. */
export async function removeFromFiles(
  connection: AgentConnection,
  configs: readonly ConfigFile[],
  hookFile: HookFile | undefined,
): Promise<FileChange[]> {
  // A file with a receipt is tried even if it cannot be read now, so that the user hears of the problem.
  const hasReceipt = (path: string) => new UserFile(connection, path).receipt !== undefined;
  const changes = hookFile && (hasReceipt(hookFile.path) || hasHooks(hookFile)) ? [await hookFile.remove()] : [];
  for (const config of configs)
    if (hasReceipt(config.path) || isInstalledIn(connection, config))
      changes.push(await uninstallConfig(connection, config));
  const files = onePerFile(changes);
  for (const { path, action } of files) if (action !== "skipped") new UserFile(connection, path).receipt = undefined;
  return files.filter(({ action }) => action !== "unchanged");
}

/** One lock serves all of a user's projects, since they share some files. */
const withAgentsLock = <T>({ home }: AgentConnection, work: () => Promise<T>) =>
  withLock(join(home, "state", "agents.lock"), {}, work);

/** Two changes may be to the same file, so they never run at once. */
async function mapInOrder<T, Result>(values: readonly T[], change: (value: T) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const value of values) results.push(await change(value));
  return results;
}

const installAll = (connection: AgentConnection, configs: readonly ConfigFile[]) =>
  mapInOrder(configs, (config) => installConfig(connection, config));

function uninstallAll(connection: AgentConnection, configs: readonly ConfigFile[]): Promise<FileChange[]> {
  const installed = configs.filter((config) => isInstalledIn(connection, config));
  return mapInOrder(installed, (config) => uninstallConfig(connection, config));
}

const hasHooks = (hookFile: HookFile) => !["missing", "invalid"].includes(hookFile.state());

async function setHooks(hookFile: HookFile | undefined, wantsHooks: boolean): Promise<FileChange[]> {
  if (!hookFile) return [];
  if (wantsHooks) return [await hookFile.install()];
  return hasHooks(hookFile) ? [await hookFile.remove()] : [];
}

const listInstructionFiles = (selected: readonly Client[], { folder }: AgentConnection) =>
  selected.flatMap((client) => client.instructionFiles(folder));

const actionsByImportance = ["skipped", "removed", "created", "updated", "unchanged"];

/** A file that was changed twice is reported once, with the more important change. */
function onePerFile(changes: readonly FileChange[]): FileChange[] {
  const rank = ({ action }: FileChange) => actionsByImportance.indexOf(action);
  const groups = groupBy(changes, ({ path }) => path).values();
  return [...groups].flatMap((group) => group.sort((a, b) => rank(a) - rank(b)).slice(0, 1));
}

const describeChanges = ({ name, title }: Client, files: FileChange[]) => ({ agent: name, title, files });

function describeInstall(
  client: Client,
  files: FileChange[],
  trustStep: string | null | undefined,
  withHooks: boolean,
) {
  const steps = [trustStep, withHooks && client.hookTrustStep].filter(Boolean);
  return { ...describeChanges(client, files), trust_step: steps.join(" ") || null };
}
