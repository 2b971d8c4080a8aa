import { existsSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { clients } from "../agents/clients/index.ts";
import { buildAgentConnection } from "../agents/install/connection.ts";
import { uninstallForUser, uninstallFromProject } from "../agents/install/install.ts";
import { removeShim } from "../agents/install/shim.ts";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { listRepositories } from "../config/repositories.ts";
import { stopDaemon } from "../daemon-client/lifecycle.ts";
import { supportsServices } from "../daemon-client/service.ts";
import { daemonUninstall } from "../daemon-commands/operations.ts";
import { listSpooled } from "../hooks/process/spool.ts";
import type { Context } from "../operations/operation.ts";
import { perform } from "../operations/perform.ts";
import { connectedFolders } from "./connected-folders.ts";
import { noFileSkipped } from "./inputs.ts";

/** Runs `ams uninstall`. Whatever could start the daemon again is removed before the daemon is stopped. */
export async function runUninstall(context: Context) {
  const { settings } = context;
  const { home, config } = settings;
  const connection = await buildAgentConnection(settings, homedir());
  const agents = (await uninstallForUser(connection)).filter(({ files }) => files.length > 0);
  const projects = [];
  for (const folder of connectedFolders(settings)) {
    const removed = await uninstallFromProject(clients, { ...connection, folder });
    const files = [...removed.agents.flatMap((agent) => agent.files), ...removed.instructions];
    if (files.length > 0) projects.push({ folder, files });
  }
  if (config.everyProject !== undefined || config.setup)
    await updateGlobalConfig(home, (latest) => Object.assign(latest, { everyProject: undefined, setup: undefined }));
  const launcher_removed = removeShim(home);
  const service_removed = supportsServices && (await perform(daemonUninstall, {}, context)).removed;
  const daemon_stopped = await stopDaemon(settings);
  // No daemon will process these hook events. They hold no text, and their chats can still be imported.
  for (const cue of listSpooled(home)) rmSync(cue, { force: true });
  const repositories = listRepositories(home, config)
    .filter(({ root }) => existsSync(root))
    .map(({ name, root }) => ({ name, memory_dir: root }));
  return {
    passed: noFileSkipped([...agents, ...projects]),
    agents,
    projects,
    launcher_removed,
    service_removed,
    daemon_stopped,
    kept: { home, repositories },
  };
}
