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

/** How an agent in `folder` reaches this home's daemon, or the team server that the project is set up with. */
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
    ...teamConnection(home, folder, repository),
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

function teamConnection(
  home: string,
  folder: string,
  asked?: string,
): Pick<AgentConnection, "url" | "team"> | undefined {
  // Read again: the project may have been bound since the settings were loaded.
  const config = readGlobalConfig(home);
  const stagings = listRepositories(home, config).filter(({ server }) => server);
  const checkout = stagings.length > 0 && folder !== homedir() ? checkoutAt(folder) : undefined;
  const name = checkout && (asked ?? resolveRepository(home, config, checkout).name);
  const staging = stagings.find((one) => one.name === name);
  const server = staging && findStagingServer(home, staging);
  return server && { url: `${server.url}/mcp`, team: true };
}

/** For the daemon that is running, else the next. */
export async function installShim(settings: Settings): Promise<void> {
  await writeShim({ ...settings, port: await daemonPort(settings) });
}
