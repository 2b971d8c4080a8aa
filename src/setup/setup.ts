import { homedir } from "node:os";
import { join } from "node:path";
import { uniq } from "es-toolkit";
import { buildAgentConnection, installShim } from "../agents/install/connection.ts";
import {
  disableUserServers,
  findInstalledClients,
  installForUser,
  userLevelClients,
} from "../agents/install/install.ts";
import { readGlobalConfig, updateGlobalConfig } from "../config/files/global-config.ts";
import { findProjectUser } from "../config/repositories.ts";
import { requestedUser } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { startDaemon } from "../daemon-client/lifecycle.ts";
import { readDaemonStatus } from "../daemon-client/status.ts";
import { createContext } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { chooseActiveUser } from "../users/active-user.ts";
import { connectedFolders } from "./connected-folders.ts";
import { askWhichProjects, checkoutNamed, findProjects } from "./find-projects.ts";
import { findSampleHit, importProjects } from "./first-import.ts";
import { applyHooksFlag, noFileSkipped, type SetupInput, selectClients } from "./inputs.ts";

/** Runs `ams setup`. Every step can be repeated, so running the command again completes a run that failed. */
export async function runSetup(input: SetupInput, commandContext: Context) {
  if (!input.import && input.project)
    throw new AmsError("INVALID_INPUT", "--project names what --no-import refuses.", "Give one of the two.");
  const namedClients = selectClients(userLevelClients, input.agent, () => true);
  const namedProjects = input.project?.map((name) => checkoutNamed(name, commandContext.settings));

  await chooseActiveUser(machineContext(commandContext));
  const { user, repository } = machineContext(commandContext).scope;
  const { clients, withoutHooks } = await saveChoices(commandContext, namedClients, input.hooks);
  const context = machineContext(commandContext);
  const { settings, monitor } = context;
  const { agents, project_files } = await connectClients(settings, clients, withoutHooks);

  const { projects, otherChats } = input.import
    ? await findProjects(settings, monitor)
    : { projects: [], otherChats: 0 };
  const chosen =
    namedProjects ?? (input.yes ? projects : await askWhichProjects(projects, context)).map(({ checkout }) => checkout);
  const imported = await importProjects(chosen, context);
  // The daemon starts after the import, because it would otherwise import the same chats at the same time.
  await startDaemon(settings);

  return {
    passed: noFileSkipped([...agents, { files: project_files }]),
    user,
    repository: repository.name,
    memory_dir: repository.root,
    agents,
    project_files,
    projects: projects.map(({ checkout: { folder, mainFolder }, ...found }) => ({
      folder,
      ...found,
      chosen: chosen.some((checkout) => checkout.mainFolder === mainFolder),
    })),
    other_chats: otherChats,
    ...imported,
    daemon: await readDaemonStatus(machineContext(commandContext).settings),
    search: await findSampleHit(chosen, context),
  };
}

/** Returns a context that has the latest configuration, and ignores the project in which the command was run. */
function machineContext(context: Context): Context {
  const { settings, caller, monitor, indexes, commits } = context;
  const { home, checkout } = settings;
  const config = readGlobalConfig(home);
  const isProjectUser = checkout && settings.user === findProjectUser(home, config, checkout);
  const user = caller.user ?? (isProjectUser ? undefined : settings.user) ?? config.activeUser;
  return createContext({ ...settings, config, user, checkout: undefined }, { ...caller, monitor, indexes, commits });
}

/** Chooses the clients, and saves the choices, because a client's hook has neither this command's flags nor its variables. */
async function saveChoices(context: Context, namedClients: UserLevelClients | undefined, hooks: boolean | undefined) {
  const { home, config } = context.settings;
  const { scope, settings } = machineContext(context);
  const earlier = config.setup?.agents ?? [];
  const installed = findInstalledClients();
  const clients =
    namedClients ?? userLevelClients.filter((client) => installed.includes(client) || earlier.includes(client.name));
  const withoutHooks = applyHooksFlag(config.setup?.withoutHooks, hooks, namedClients);
  await updateGlobalConfig(home, (latest) => {
    Object.assign(latest, { everyProject: true, activeRepository: scope.repository.name });
    // On a team server the token decides the user, who need not be the user of this machine's own repositories.
    if (!scope.repository.server) latest.activeUser = requestedUser(settings, context.caller);
    latest.setup = { agents: uniq([...earlier, ...clients.map(({ name }) => name)]), withoutHooks };
  });
  return { clients, withoutHooks };
}

/** Writes each client's user-level settings, and keeps a project that has its own settings from loading two servers. */
async function connectClients(settings: Settings, clients: UserLevelClients, withoutHooks: string[]) {
  await installShim(settings);
  const connection = await buildAgentConnection(settings, homedir());
  const project_files = [];
  for (const folder of connectedFolders(settings))
    for (const change of await disableUserServers({ ...connection, folder }))
      if (change.action !== "unchanged") project_files.push({ ...change, path: join(folder, change.path) });
  return { agents: await installForUser(clients, connection, withoutHooks), project_files };
}

type UserLevelClients = typeof userLevelClients;
