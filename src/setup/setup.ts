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
import { startDaemon } from "../daemon-client/lifecycle.ts";
import { readDaemonStatus } from "../daemon-client/status.ts";
import { createContext } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { chooseActiveUser } from "../projects/init.ts";
import { connectedFolders } from "./connected-folders.ts";
import { askWhichProjects, checkoutNamed, findProjects } from "./find-projects.ts";
import { findSampleHit, importProjects } from "./first-import.ts";
import type { SetupInput } from "./operations.ts";
import { applyHooksFlag, noFileSkipped, selectClients } from "./select-agents.ts";

/** With the configuration as it is now, and nothing of the project that the command happens to be run in. */
function machineContext({ settings, caller, monitor, indexes, commits }: Context): Context {
  const { home, checkout } = settings;
  const config = readGlobalConfig(home);
  const isProjects = checkout && settings.user === findProjectUser(home, config, checkout);
  const user = caller.user ?? (isProjects ? undefined : settings.user) ?? config.activeUser;
  return createContext({ ...settings, config, user, checkout: undefined }, { ...caller, monitor, indexes, commits });
}

/** Every step can be repeated, so a run that fails is mended by another. */
export async function runSetup(input: SetupInput, given: Context) {
  if (!input.import && input.project)
    throw new AmsError("INVALID_INPUT", "--project names what --no-import refuses.", "Give one of the two.");
  const namedClients = selectClients(userLevelClients, input.agent, () => true);
  const namedProjects = input.project?.map((name) => checkoutNamed(name, given.settings));
  await chooseActiveUser(machineContext(given));
  const { user, repository } = machineContext(given).scope;
  const machineUser = requestedUser(machineContext(given).settings, given.caller);

  const { home, config } = given.settings;
  const earlier = config.setup?.agents ?? [];
  const installed = findInstalledClients();
  const chosen =
    namedClients ?? userLevelClients.filter((one) => installed.includes(one) || earlier.includes(one.name));
  const withoutHooks = applyHooksFlag(config.setup?.withoutHooks, input.hooks, namedClients);
  await updateGlobalConfig(home, (latest) => {
    // A client's hook has neither this command's flags nor its variables.
    Object.assign(latest, { everyProject: true, activeRepository: repository.name });
    // A token's user is not the user of this machine's own repositories.
    if (!repository.server) latest.activeUser = machineUser;
    latest.setup = { agents: uniq([...earlier, ...chosen.map(({ name }) => name)]), withoutHooks };
  });
  const context = machineContext(given);
  const { settings, monitor } = context;
  await installShim(settings);
  const connection = await buildAgentConnection(settings, homedir());
  const project_files = [];
  for (const folder of connectedFolders(settings))
    for (const change of await disableUserServers({ ...connection, folder }))
      if (change.action !== "unchanged") project_files.push({ ...change, path: join(folder, change.path) });
  const agents = await installForUser(chosen, connection, withoutHooks);

  const { projects, otherChats } = input.import
    ? await findProjects(settings, monitor)
    : { projects: [], otherChats: 0 };
  const taken =
    namedProjects ?? (input.yes ? projects : await askWhichProjects(projects, context)).map((one) => one.checkout);
  const imported = await importProjects(taken, context);
  // Only now, or it would race this command for the import.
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
      chosen: taken.some((one) => one.mainFolder === mainFolder),
    })),
    other_chats: otherChats,
    ...imported,
    daemon: await readDaemonStatus(machineContext(given).settings),
    search: await findSampleHit(taken, context),
  };
}
