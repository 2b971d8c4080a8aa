import { existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import * as z from "zod";
import { resolveAmsHome } from "../config/environment.ts";
import { rememberTokenRequirement, resolveExposure } from "../config/exposure.ts";
import { defaultPort, type Settings } from "../config/settings.ts";
import { checkPort } from "../daemon-client/discovery.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import { type CallerIdentity, loopback } from "../daemon-client/request.ts";
import { DaemonStatus, readDaemonStatus, stoppedStatus } from "../daemon-client/status.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { flag } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { replaceFile } from "../platform/fs/durable.ts";
import { packagePath, quoteForShell } from "../platform/fs/paths.ts";
import type { Monitor } from "../platform/progress.ts";
import { holdUntilExit } from "../platform/sqlite/lock.ts";

/** Each serves on `settings.port` until the monitor says to stop. */
export interface Servers {
  serveDaemon(settings: Settings, monitor: Monitor): Promise<void>;
  /** `identity` is for the requests that name none. */
  serveRest(settings: Settings, monitor: Monitor, identity: CallerIdentity): Promise<void>;
}

// The server is a view of the operations, so it is started like a program and not imported like a layer.
const loadServers = (): Servers => createRequire(import.meta.url)(packagePath("dist", "server.js"));
const loadLifecycle = () => import("../daemon-client/lifecycle.ts");
const refreshLauncher = async (settings: Settings) => (await import("../agents/install/shim.ts")).refreshShim(settings);
const local = { surfaces: ["cli"], effect: "read", input: z.strictObject({}) } as const;

async function serveInForeground(settings: Settings, monitor: Monitor): Promise<void> {
  checkPort(settings.port);
  // Others take the lock for a moment, to see whether it is held.
  await holdUntilExit(daemonFiles(settings.home).lock, { timeoutMs: 2000 }).catch((error) => {
    if (!(error instanceof AmsError && error.code === "BUSY")) throw error;
    throw new AmsError(
      "DAEMON_UNAVAILABLE",
      `A daemon is already running for ${settings.home}.`,
      "Run `ams daemon stop` first.",
    );
  });
  await rememberTokenRequirement(settings.home, process.env);
  await refreshLauncher(settings);
  await loadServers().serveDaemon(settings, monitor);
}

export const daemonStart = defineOperation({
  ...local,
  name: "daemon_start",
  summary: "Start the daemon, unless it is running",
  command: "daemon start",
  input: z.strictObject({
    foreground: flag("run it in this process, as a service manager needs"),
    host: z.string().min(1).optional().describe("also listen on this address; beyond loopback it needs tokens"),
  }),
  output: DaemonStatus.extend({ started: z.boolean() }),
  async run({ foreground, host }, { settings, monitor }) {
    if (host) process.env.AMS_HOST = host;
    const { requiresToken, host: wanted = loopback } = resolveExposure(settings, process.env);
    if (foreground) {
      await serveInForeground(settings, monitor);
      return { ...stoppedStatus(settings), started: true };
    }
    const { started, port } = await (await loadLifecycle()).startDaemon(settings);
    await refreshLauncher({ ...settings, port });
    const status = await readDaemonStatus(settings);
    if ((requiresToken && !status.token_required) || (host && status.host && status.host !== wanted))
      throw new AmsError(
        "DAEMON_UNAVAILABLE",
        "A daemon is running that was not started so.",
        "Run `ams daemon stop` first.",
      );
    return { ...status, started };
  },
});

export const daemonStatus = defineOperation({
  ...local,
  name: "daemon_status",
  summary: "Say whether the daemon is running, and what it is doing",
  command: "daemon status",
  output: DaemonStatus,
  run: (_input, { settings }) => readDaemonStatus(settings),
});

export const daemonStop = defineOperation({
  ...local,
  name: "daemon_stop",
  summary: "Stop the daemon, once it has committed and pushed",
  command: "daemon stop",
  output: DaemonStatus.extend({ stopped: z.boolean() }),
  async run(_input, context) {
    const settings = evenIfMisconfigured(context);
    const stopped = await (await loadLifecycle()).stopDaemon(settings);
    return { ...stoppedStatus(settings), stopped };
  },
});

export const daemonRestart = defineOperation({
  ...local,
  name: "daemon_restart",
  summary: "Stop the daemon and start it again",
  command: "daemon restart",
  output: DaemonStatus,
  async run(_input, { settings }) {
    await (await loadLifecycle()).restartDaemon(settings);
    return readDaemonStatus(settings);
  },
});

export const rest = defineOperation({
  ...local,
  name: "rest",
  summary: "Serve REST alone, in this process, for debugging",
  command: "rest",
  output: z.object({ stopped: z.literal(true), port: z.int() }),
  async run(_input, { settings, monitor, caller: { repository, user } }) {
    const port = settings.config.rest?.port ?? checkPort(settings.port);
    await loadServers().serveRest({ ...settings, port }, monitor, { repository, user });
    return { stopped: true as const, port };
  },
});

/** A daemon outlives a mistake in the configuration, and must still be stoppable. */
function evenIfMisconfigured(context: Context): Pick<Settings, "home" | "port" | "config"> {
  try {
    return context.settings;
  } catch {
    return { home: resolveAmsHome(process.env), port: Number(process.env.AMS_PORT || defaultPort), config: {} };
  }
}

const Manager = z.enum(["systemd", "launchd"]);
const manager = Manager.optional().describe("the service manager (default: this system's)");
const loadService = async () => ({
  ...(await import("../daemon-client/service.ts")),
  ...(await import("../daemon-client/lifecycle.ts")),
});

export const daemonInstall = defineOperation({
  name: "daemon_install",
  summary: "Have the daemon start at log-in, as a systemd user unit or a launchd agent",
  command: "daemon install",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ manager, print: flag("only show the file") }),
  output: z.object({
    manager: Manager,
    path: z.string(),
    content: z.string(),
    written: z.boolean(),
    enabled: z.boolean(),
    /** Where the manager would not take it. */
    problem: z.object({ message: z.string(), fix: z.string() }).optional(),
  }),
  async run(input, { settings }) {
    const { describeService, runManagerCommands, stopDaemon, startDaemon } = await loadService();
    const { manager, path, text, enable, start, disable } = describeService(settings.home, input.manager);
    const file = { manager, path, content: text };
    if (input.print) return { ...file, written: false, enabled: false };
    // The daemon that is running makes way for the manager's, which must not be the earlier file's.
    const wasRunning = await stopDaemon(settings);
    if (existsSync(path)) await runManagerCommands(disable);
    await replaceFile(path, text);
    const message = await runManagerCommands(enable);
    if (wasRunning || !message) await startDaemon(settings);
    const fix = [...enable, start].map((command) => command.map(quoteForShell).join(" ")).join(" && ");
    return { ...file, written: true, enabled: !message, ...(message && { problem: { message, fix } }) };
  },
});

export const daemonUninstall = defineOperation({
  name: "daemon_uninstall",
  summary: "Stop the daemon's service, and remove it",
  command: "daemon uninstall",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ manager }),
  output: z.object({ path: z.string(), removed: z.boolean() }),
  async run(input, { settings }) {
    const { describeService, runManagerCommands } = await loadService();
    const { path, disable } = describeService(settings.home, input.manager);
    const removed = existsSync(path);
    if (removed) await runManagerCommands(disable);
    rmSync(path, { force: true });
    return { path, removed };
  },
});

export const web = defineOperation({
  name: "web",
  summary: "Open the page in a browser, on this project",
  command: "web",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ open: z.boolean().default(true).describe("only print its address") }),
  output: z.object({ url: z.string(), opened: z.boolean() }),
  async run({ open }, context) {
    const { repository, user, project } = context.scope;
    const { port } = await daemonStart.run({}, context);
    const place = new URLSearchParams({
      repository: repository.name,
      user,
      ...(project?.id && { project: project.id }),
    });
    return openPage(`http://${loopback}:${port}/web?${place}`, open);
  },
});

export async function openPage(url: string, open: boolean) {
  return { url, opened: open && (await (await import("../platform/browser.ts")).openInBrowser(url)) };
}
