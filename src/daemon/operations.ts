import { createRequire } from "node:module";
import * as z from "zod";
import { daemonFiles } from "../client/files.ts";
import { checkPort } from "../client/find.ts";
import { type Identity, loopback } from "../client/request.ts";
import { DaemonStatus, readStatus, statusAtRest } from "../client/status.ts";
import { exposureOf, rememberTokenRequirement } from "../config/exposure.ts";
import { homeOf } from "../config/home.ts";
import { defaultPort, type Settings } from "../config/settings.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { flag } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { holdUntilExit } from "../platform/lock.ts";
import { packagePath } from "../platform/paths.ts";
import type { Monitor } from "../platform/progress.ts";

/** Each serves on `settings.port` until the monitor says to stop. */
export interface Servers {
  serveDaemon(settings: Settings, monitor: Monitor): Promise<void>;
  /** `identity` is for the requests that name none. */
  serveRest(settings: Settings, monitor: Monitor, identity: Identity): Promise<void>;
}

// The server is a view of the operations, so it is started like a program and not imported like a layer.
const loadServers = (): Servers => createRequire(import.meta.url)(packagePath("dist", "server.js"));
const loadLifecycle = () => import("../client/lifecycle.ts");
const refreshLauncher = async (settings: Settings) =>
  (await import("../agents/wiring/launcher.ts")).refreshLauncher(settings);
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
    const { requiresToken, host: wanted = loopback } = exposureOf(settings, process.env);
    if (foreground) {
      await serveInForeground(settings, monitor);
      return { ...statusAtRest(settings), started: true };
    }
    const { started, port } = await (await loadLifecycle()).startDaemon(settings);
    await refreshLauncher({ ...settings, port });
    const status = await readStatus(settings);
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
  run: (_input, { settings }) => readStatus(settings),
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
    return { ...statusAtRest(settings), stopped };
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
    return readStatus(settings);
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
    return { home: homeOf(process.env), port: Number(process.env.AMS_PORT || defaultPort), config: {} };
  }
}
