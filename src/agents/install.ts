import { join } from "node:path";
import { groupBy } from "../platform/collections.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import { sharedConfig } from "./claude/client.ts";
import type { Client, ConfigFile, Connection, HookFile } from "./client.ts";
import { clients } from "./clients.ts";
import { installConfig, isWrittenTo, uninstallConfig } from "./configure.ts";
import { type FileChange, type Place, UserFile } from "./editing/files.ts";
import { removeInstructions, writeInstructions } from "./instructions.ts";
import { duplicatesOf, hasEntry, hasUserHooks, isIn } from "./survey.ts";

/** Some files are shared by all of a user's projects. */
export const alone = <T>({ home }: Place, work: () => Promise<T>) =>
  withLock(join(home, "state", "agents.lock"), {}, work);

export async function inTurn(configs: readonly ConfigFile[], change: (config: ConfigFile) => Promise<FileChange>) {
  const changes: FileChange[] = [];
  for (const config of configs) changes.push(await change(config));
  return changes;
}

const instructionFilesOf = (some: readonly Client[], { folder }: Place) =>
  some.flatMap((client) => client.instructionFiles(folder));

export const takeOut = (connection: Connection, configs: readonly ConfigFile[]) =>
  inTurn(
    configs.filter((config) => isIn(connection, config)),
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

async function installClient(client: Client, connection: Connection, withoutHooks: readonly string[]) {
  const [configs, strays] = [client.configs(connection), client.strays?.(connection) ?? []];
  const install = (config: ConfigFile) => installConfig(connection, config);
  const written = await inTurn(configs.filter(isWrittenTo), install);
  const gated = await inTurn(
    configs.filter((config) => !isWrittenTo(config)),
    install,
  );
  const cleared = await takeOut(
    connection,
    strays.filter((stray) => hasEntry(connection, stray)),
  );
  const hooks = client.hooks?.(connection, "project");
  // Where the user's own serve, none are added. Those that are here may be a team's, so they stay, and yield.
  const hasHooks =
    hooks !== undefined && !withoutHooks.includes(client.name) && (isThere(hooks) || !hasUserHooks(client, connection));
  const files = byPath([
    ...written,
    ...gated.filter(({ action }) => action === "updated"),
    ...cleared,
    ...(await setHooks(hooks, hasHooks)),
  ]);
  const steps = [client.trustStep, hasHooks && client.hookStep].filter(Boolean);
  return { agent: client.name, title: client.title, files, trust_step: steps.join(" ") || null };
}

export function install(
  chosen: readonly Client[],
  connection: Connection,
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
export async function removeAll(connection: Connection, configs: readonly ConfigFile[], hooks: HookFile | undefined) {
  const hasReceipt = (path: string) => new UserFile(connection, path).receipt !== undefined;
  // One that AMS wrote to is tried even if it cannot be read now, so that the user hears of it.
  const changes = hooks && (hasReceipt(hooks.path) || isThere(hooks)) ? [await hooks.remove()] : [];
  for (const config of configs)
    if (hasReceipt(config.path) || isIn(connection, config)) changes.push(await uninstallConfig(connection, config));
  const files = byPath(changes);
  for (const { path, action } of files) if (action !== "skipped") new UserFile(connection, path).receipt = undefined;
  return files.filter(({ action }) => action !== "unchanged");
}

async function uninstallClient(client: Client, connection: Connection) {
  const configs = [...client.configs(connection).filter(isWrittenTo), ...(client.strays?.(connection) ?? [])];
  const files = await removeAll(connection, configs, client.hooks?.(connection, "project"));
  return { agent: client.name, title: client.title, files };
}

/** After `ams setup`: changes nothing in a project but what keeps a client from loading two servers there. */
export function shadowUserServers(connection: Connection) {
  const configs = clients.flatMap((client) => client.configs(connection)).filter((one) => hasEntry(connection, one));
  return alone(connection, () =>
    inTurn(
      configs.filter(({ shadow }) => shadow),
      ({ path, shadow }) => installConfig(connection, { path, shadow, keepsReceipt: true }),
    ),
  );
}

export function uninstall(chosen: readonly Client[], connection: Connection) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of chosen) agents.push(await uninstallClient(client, connection));
    const staying = clients.filter(
      (client) => !chosen.includes(client) && hasEntry(connection, client.configs(connection)[0]),
    );
    const [leaving, kept] = [instructionFilesOf(chosen, connection), instructionFilesOf(staying, connection)];
    return { agents, instructions: await removeInstructions(connection, leaving, kept) };
  });
}

/** Leaves each client the project's own entry. One that has none is left alone. */
export function removeDuplicates(chosen: readonly Client[], connection: Connection) {
  return alone(connection, async () => {
    const agents = [];
    for (const client of chosen.filter((one) => hasEntry(connection, one.configs(connection)[0]))) {
      const configs = duplicatesOf(client, connection).map(({ path, ...server }) => ({
        path,
        server: { ...server, entry: {} },
      }));
      agents.push({ agent: client.name, title: client.title, files: await takeOut(connection, configs) });
    }
    return { agents, instructions: [] };
  });
}
