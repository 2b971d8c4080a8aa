import { existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { refreshShim } from "../agents/install/shim.ts";
import { resolveAmsHome } from "../config/environment.ts";
import { rememberTokenRequirement, resolveExposure } from "../config/exposure.ts";
import { defaultPort, type Settings } from "../config/settings.ts";
import { checkPort } from "../daemon-client/discovery.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import { startDaemon, stopDaemon } from "../daemon-client/lifecycle.ts";
import { type CallerIdentity, loopback } from "../daemon-client/request.ts";
import { describeService, runManagerCommands, type SystemService } from "../daemon-client/service.ts";
import { readDaemonStatus, stoppedStatus } from "../daemon-client/status.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { packagePath, quoteForShell } from "../platform/fs/paths.ts";
import type { Monitor } from "../platform/progress.ts";
import { holdUntilExit } from "../platform/sqlite/lock.ts";

/** What dist/server.js exports. Each function serves on `settings.port` until the monitor's signal aborts. */
export interface ServerBundle {
  serveDaemon(settings: Settings, monitor: Monitor): Promise<void>;
  /** `identity` is the default for requests that name no caller. */
  serveRest(settings: Settings, monitor: Monitor, identity: CallerIdentity): Promise<void>;
}

// The server imports every operation, so an operation loads the built bundle and does not import the server's source.
const loadServerBundle = (): ServerBundle => createRequire(import.meta.url)(packagePath("dist", "server.js"));

export async function runDaemonStart(
  { foreground, host }: { foreground?: boolean; host?: string },
  { settings, monitor }: Context,
) {
  if (host) process.env.AMS_HOST = host;
  const { requiresToken, host: wantedHost = loopback } = resolveExposure(settings, process.env);
  if (foreground) {
    await serveInForeground(settings, monitor);
    return { ...stoppedStatus(settings), started: true };
  }
  const { started, port } = await startDaemon(settings);
  await refreshShim({ ...settings, port });
  const status = await readDaemonStatus(settings);
  const lacksTokens = requiresToken && !status.token_required;
  const hasOtherHost = host && status.host && status.host !== wantedHost;
  if (lacksTokens || hasOtherHost)
    throw new AmsError(
      "DAEMON_UNAVAILABLE",
      "A daemon is already running with another host or token setting.",
      "Run `ams daemon stop` first.",
    );
  return { ...status, started };
}

async function serveInForeground(settings: Settings, monitor: Monitor): Promise<void> {
  checkPort(settings.port);
  // Other commands take the lock for a moment, to see whether it is held.
  await holdUntilExit(daemonFiles(settings.home).lock, { timeoutMs: 2000 }).catch((error) => {
    if (!(error instanceof AmsError && error.code === "BUSY")) throw error;
    throw new AmsError(
      "DAEMON_UNAVAILABLE",
      `A daemon is already running for ${settings.home}.`,
      "Run `ams daemon stop` first.",
    );
  });
  await rememberTokenRequirement(settings.home, process.env);
  await refreshShim(settings);
  await loadServerBundle().serveDaemon(settings, monitor);
}

export async function runDaemonStop(context: Context) {
  const settings = settingsOrDefaults(context);
  const stopped = await stopDaemon(settings);
  return { ...stoppedStatus(settings), stopped };
}

/** A daemon keeps running when its configuration is broken, and must still be stoppable. */
function settingsOrDefaults(context: Context): Pick<Settings, "home" | "port" | "config"> {
  try {
    return context.settings;
  } catch {
    return { home: resolveAmsHome(process.env), port: Number(process.env.AMS_PORT || defaultPort), config: {} };
  }
}

export async function runRestServer({ settings, monitor, caller: { repository, user } }: Context) {
  const port = settings.config.rest?.port ?? checkPort(settings.port);
  await loadServerBundle().serveRest({ ...settings, port }, monitor, { repository, user });
  return { stopped: true as const, port };
}

interface ServiceOptions {
  readonly manager?: SystemService["manager"];
  readonly print?: boolean;
}

export async function installService(options: ServiceOptions, settings: Settings) {
  const { manager, path, text, enable, start, disable } = describeService(settings.home, options.manager);
  const file = { manager, path, content: text };
  if (options.print) return { ...file, written: false, enabled: false };
  // The running daemon and any earlier service make way for the new service.
  const wasRunning = await stopDaemon(settings);
  if (existsSync(path)) await runManagerCommands(disable);
  await replaceFile(path, text);
  const failure = await runManagerCommands(enable);
  if (wasRunning || !failure) await startDaemon(settings);
  if (!failure) return { ...file, written: true, enabled: true };
  const fix = [...enable, start].map((command) => command.map(quoteForShell).join(" ")).join(" && ");
  return { ...file, written: true, enabled: false, problem: { message: failure, fix } };
}

export async function uninstallService(options: ServiceOptions, settings: Settings) {
  const { path, disable } = describeService(settings.home, options.manager);
  const removed = existsSync(path);
  if (removed) await runManagerCommands(disable);
  rmSync(path, { force: true });
  return { path, removed };
}
