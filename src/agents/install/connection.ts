import { homedir } from "node:os";
import { resolveAmsHome } from "../../config/environment.ts";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import { checkoutAt } from "../../config/projects/checkout.ts";
import { listRepositories, resolveRepository } from "../../config/repositories.ts";
import { defaultPort, type Settings } from "../../config/settings.ts";
import { findStagingServer } from "../../config/team-server.ts";
import { daemonPort, mcpUrl } from "../../daemon-client/discovery.ts";
import { toolNames, toolTraitsOf } from "../../operations/tool-effects.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import type { AgentConnection } from "../config/client.ts";
import { shimCommand, writeShim } from "./shim.ts";

/** Works out how an agent in `folder` reaches this home's daemon, or the project's team server. */
export async function buildAgentConnection(
  settings: Settings,
  folder: string,
  repository?: string,
): Promise<AgentConnection> {
  const { home } = settings;
  const port = await daemonPort(settings);
  // A desktop application has neither the shell's PATH nor its variables.
  const env = {
    ...(home !== resolveAmsHome({}) && { AMS_HOME: home }),
    ...(port !== defaultPort && { AMS_PORT: `${port}` }),
  };
  return {
    home,
    folder,
    url: mcpUrl(port),
    ...findTeamConnection(home, folder, repository),
    proxy: {
      command: process.execPath,
      args: [packagePath("dist", "ams.cjs"), "mcp-proxy", "--project", folder],
      ...(Object.keys(env).length > 0 && { env }),
    },
    userProxy: shimCommand(home, "mcp-proxy"),
    userAgents: settings.config.setup?.agents ?? [],
    tools: {
      preAllowed: toolNames.filter((name) => toolTraitsOf(name).isPreAllowed),
      asking: toolNames.filter((name) => !toolTraitsOf(name).isPreAllowed),
      approving: toolNames.filter((name) => toolTraitsOf(name).approves),
    },
  };
}

function findTeamConnection(
  home: string,
  folder: string,
  repository?: string,
): Pick<AgentConnection, "url" | "team"> | undefined {
  // The configuration is read again, since the project may have been bound after the settings were loaded.
  const config = readGlobalConfig(home);
  const stagingRepositories = listRepositories(home, config).filter(({ server }) => server);
  const checkout = stagingRepositories.length > 0 && folder !== homedir() ? checkoutAt(folder) : undefined;
  const name = checkout && (repository ?? resolveRepository(home, config, checkout).name);
  const staging = stagingRepositories.find((candidate) => candidate.name === name);
  const server = staging && findStagingServer(home, staging);
  return server && { url: `${server.url}/mcp`, team: true };
}

/** Writes the shim with the port of the running daemon, or else the port that the next daemon will use. */
export async function installShim(settings: Settings): Promise<void> {
  await writeShim({ ...settings, port: await daemonPort(settings) });
}
