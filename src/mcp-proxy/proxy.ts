import { existsSync } from "node:fs";
import { adoptProject } from "../config/enabled-projects.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { resolveTeamServer } from "../config/team-server.ts";
import type { DaemonAddress } from "../daemon-client/discovery.ts";
import { startDaemon } from "../daemon-client/lifecycle.ts";
import { parseErrorReply, requestDaemon, toIdentityHeaders } from "../daemon-client/request.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/fs/paths.ts";
import { bridgeStdio, type McpUpstream } from "./bridge.ts";

/**
 * `ams mcp-proxy`: bridges standard input and output to the team server if the project uses one, or else to the daemon.
 */
export async function runProxy(projectArgument: string | undefined, context: Context): Promise<void> {
  const { repository, user, agent } = context.caller;
  const { signal } = context.monitor;
  const folder = projectArgument && absolutePath(projectArgument);
  const settings = loadProjectSettings(folder, context.settings);
  const streams = { input: process.stdin, output: process.stdout, signal };

  const server = resolveTeamServer(settings, repository);
  if (server) {
    const { teamServerUpstream } = await import("./team-upstream.ts");
    return bridgeStdio(await teamServerUpstream(settings, server, signal), { user, agent }, streams);
  }
  await adoptProject(settings);
  const project = settings.checkout?.folder ?? folder;
  const identity = { project, repository, user: user ?? (process.env.AMS_USER || undefined), agent };
  return bridgeStdio(daemonUpstream(context.settings, signal), identity, streams);
}

function loadProjectSettings(folder: string | undefined, settings: Settings): Settings {
  if (folder && !existsSync(folder))
    throw new AmsError("UNKNOWN_PROJECT", `There is no folder ${folder}.`, "Give --project a project's folder.");
  // Cursor starts a user's MCP servers outside the project, and names its roots in this undocumented variable.
  const [workspace] = process.env.WORKSPACE_FOLDER_PATHS?.split(",") ?? [];
  const projectFolder = folder ?? (settings.checkout ? undefined : workspace);
  return projectFolder ? loadSettings(process.env, projectFolder) : settings;
}

/** Sends messages to this home's daemon, and starts the daemon whenever it is not running. */
export function daemonUpstream(address: DaemonAddress, signal?: AbortSignal): McpUpstream {
  let daemon = startDaemon(address);
  daemon.catch(() => {}); // The first request reports the failure.
  return {
    async post(body, identity) {
      const request = { path: "/mcp", body, headers: toIdentityHeaders(identity), home: address.home, signal };
      const send = async () => requestDaemon((await daemon).port, request);
      const firstDaemon = daemon;
      try {
        return await send();
      } catch {
        // Every call is safe to repeat, and whatever kept the daemon from starting may have passed.
        signal?.throwIfAborted();
        if (daemon === firstDaemon) daemon = startDaemon(address);
        return send();
      }
    },
    toError: ({ status, text }) =>
      parseErrorReply(text) ??
      new AmsError(
        "DAEMON_UNAVAILABLE",
        `The daemon's port answered with status ${status}, and not as AMS does.`,
        "See `ams daemon status`.",
      ),
    settled: () => daemon,
  };
}
