import { join } from "node:path";
import { groupBy } from "../../platform/collections.ts";
import { withLock } from "../../platform/sqlite/lock.ts";
import { sharedConfig } from "../clients/claude/config.ts";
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
import { type FileChange, type InstallLocation, UserFile } from "../editing/user-file.ts";
import { findDuplicateEntries, hasServerEntry, hasUserEntry, hasUserHooks, isInstalledIn } from "./inspect.ts";
import { removeInstructions, writeInstructions } from "./instructions.ts";

/** Some files are shared by all of a user's projects. */
export const alone = <T>({ home }: InstallLocation, work: () => Promise<T>) =>
  withLock(join(home, "state", "agents.lock"), {}, work);

export async function inTurn(configs: readonly ConfigFile[], change: (config: ConfigFile) => Promise<FileChange>) {
  const changes: FileChange[] = [];
  for (const config of configs) changes.push(await change(config));
  return changes;
}

const instructionFilesOf = (some: readonly Client[], { folder }: InstallLocation) =>
  some.flatMap((client) => client.instructionFiles(folder));

export const takeOut = (connection: AgentConnection, configs: readonly ConfigFile[]) =>
  inTurn(
    configs.filter((config) => isInstalledIn(connection, config)),
    (config) => uninstallConfig(connection, config),
  );

/** One line for a file that was changed twice: the change that says most. */
export function byPath(changes: readonly FileChange[]): FileChange[] {
  const order = ["skipped", "removed", "created", "updated", "unchanged"];
  return [...groupBy(changes, ({ path }) => path).values()].flatMap((same) =>
    same.sort((a, b) => order.indexOf(a.action) - order.indexOf(b.action)).slice(0, 1),
  );
}

const isThere = (hooks: HookFile) => !["missing", "invalid"].includes(hooks.state());

export async function setHooks(hooks: HookFile | undefined, areWanted: boolean): Promise<FileChange[]> {
  if (!hooks) return [];
  return areWanted ? [await hooks.install()] : isThere(hooks) ? [await hooks.remove()] : [];
}

async function installClient(client: Client, connection: AgentConnection, withoutHooks: readonly string[]) {
  const [configs, strays] = [client.configFiles(connection), client.misplacedEntries?.(connection) ?? []];
  const install = (config: ConfigFile) => installConfig(connection, config);
  const written = await inTurn(configs.filter(isInstallTarget), install);
  const gated = await inTurn(
    configs.filter((config) => !isInstallTarget(config)),
    install,
  );
  const cleared = await takeOut(
    connection,
    strays.filter((stray) => hasServerEntry(connection, stray)),
  );
  const hooks = client.hookFile?.(connection, "project");
  // Where the user's own serve, none are added. Those that are here may be a team's, so they stay, and yield.
  const hasHooks =
    hooks !== undefined && !withoutHooks.includes(client.name) && (isThere(hooks) || !hasUserHooks(client, connection));
  const files = byPath([
    ...written,
    ...gated.filter(({ action }) => action === "updated"),
    ...cleared,
    ...(await setHooks(hooks, hasHooks)),
  ]);
  const steps = [client.trustStep, hasHooks && client.hookTrustStep].filter(Boolean);
  return { agent: client.name, title: client.title, files, trust_step: steps.join(" ") || null };
}

export function installForProject(
  chosen: readonly Client[],
  connection: AgentConnection,
  { shared = false, withoutHooks }: { shared?: boolean; withoutHooks: readonly string[] },
) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of chosen) agents.push(await installClient(client, connection, withoutHooks));
    const config = sharedConfig(connection);
    if (shared && !agents.some(({ files }) => files.some(({ path }) => path === config.path))) {
      const files = [await installConfig(connection, config)];
      agents.push({ agent: "shared", title: "Shared", files, trust_step: null });
    }
    return { agents, instructions: await writeInstructions(connection, instructionFilesOf(chosen, connection)) };
  });
}

/** The hooks go first: they came last, and may share a file with the rest. */
export async function removeFromFiles(
  connection: AgentConnection,
  configs: readonly ConfigFile[],
  hooks: HookFile | undefined,
) {
  const hasReceipt = (path: string) => new UserFile(connection, path).receipt !== undefined;
  // One that AMS wrote to is tried even if it cannot be read now, so that the user hears of it.
  const changes = hooks && (hasReceipt(hooks.path) || isThere(hooks)) ? [await hooks.remove()] : [];
  for (const config of configs)
    if (hasReceipt(config.path) || isInstalledIn(connection, config))
      changes.push(await uninstallConfig(connection, config));
  const files = byPath(changes);
  for (const { path, action } of files) if (action !== "skipped") new UserFile(connection, path).receipt = undefined;
  return files.filter(({ action }) => action !== "unchanged");
}

async function uninstallClient(client: Client, connection: AgentConnection) {
  const configs = [
    ...client.configFiles(connection).filter(isInstallTarget),
    ...(client.misplacedEntries?.(connection) ?? []),
  ];
  const files = await removeFromFiles(connection, configs, client.hookFile?.(connection, "project"));
  return { agent: client.name, title: client.title, files };
}

/** After `ams setup`: changes nothing in a project but what keeps a client from loading two servers there. */
export function disableUserServers(connection: AgentConnection) {
  const configs = clients
    .flatMap((client) => client.configFiles(connection))
    .filter((one) => hasServerEntry(connection, one));
  return alone(connection, () =>
    inTurn(
      configs.filter(({ shadow }) => shadow),
      ({ path, shadow }) => installConfig(connection, { path, shadow, keepsReceipt: true }),
    ),
  );
}

export function uninstallFromProject(chosen: readonly Client[], connection: AgentConnection) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of chosen) agents.push(await uninstallClient(client, connection));
    const staying = clients.filter(
      (client) => !chosen.includes(client) && hasServerEntry(connection, client.configFiles(connection)[0]),
    );
    const [leaving, kept] = [instructionFilesOf(chosen, connection), instructionFilesOf(staying, connection)];
    return { agents, instructions: await removeInstructions(connection, leaving, kept) };
  });
}

/** Leaves each client the project's own entry. One that has none is left alone. */
export function removeDuplicateEntries(chosen: readonly Client[], connection: AgentConnection) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of chosen.filter((one) => hasServerEntry(connection, one.configFiles(connection)[0]))) {
      const configs = findDuplicateEntries(client, connection).map(({ path, ...server }) => ({
        path,
        server: { ...server, entry: {} },
      }));
      agents.push({ agent: client.name, title: client.title, files: await takeOut(connection, configs) });
    }
    return { agents, instructions: [] };
  });
}

// AMS in the files that a client reads in every project.

export type UserLevelClient = Client & { readonly userLevel: UserLevelSetup };

export const userLevelClients = clients.filter((client): client is UserLevelClient => client.userLevel !== undefined);

export const findInstalledClients = () => userLevelClients.filter(({ userLevel }) => isClientInstalled(userLevel));

export function installForUser(
  chosen: readonly UserLevelClient[],
  connection: AgentConnection,
  withoutHooks: readonly string[],
) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of chosen) {
      const { configFiles, conflictingEntries, trustStep } = client.userLevel;
      const hasHooks = client.hookFile !== undefined && !withoutHooks.includes(client.name);
      const files = byPath([
        // Such a file holds far more than a project's does, a log-in for one.
        ...(await inTurn(configFiles(connection), (one) =>
          installConfig(connection, { ...one, isNeverSetAside: true }),
        )),
        ...(await takeOut(connection, conflictingEntries?.() ?? [])),
        ...(await setHooks(client.hookFile?.(connection, "user"), hasHooks)),
      ]);
      const steps = [trustStep, hasHooks && client.hookTrustStep].filter(Boolean);
      agents.push({ agent: client.name, title: client.title, files, trust_step: steps.join(" ") || null });
    }
    return agents;
  });
}

/** What another AMS_HOME has wired stays. */
export function uninstallForUser(connection: AgentConnection) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of userLevelClients) {
      const [configs, hooks] = [client.userLevel.configFiles(connection), client.hookFile?.(connection, "user")];
      const isOurs = hasServerEntry(connection, configs[0])
        ? hasUserEntry(connection, configs[0])
        : connection.userAgents.includes(client.name) || hooks?.state() === "ok";
      if (isOurs)
        agents.push({
          agent: client.name,
          title: client.title,
          files: await removeFromFiles(connection, configs, hooks),
        });
    }
    return agents;
  });
}
