import { existsSync, rmSync } from "node:fs";
import { daemonPortSetting, mcpUrl } from "../daemon-client/discovery.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import { loopback, toIdentityHeaders } from "../daemon-client/request.ts";
import { type DaemonStatus, statusPath, stopPath, stoppedStatus } from "../daemon-client/status.ts";
import type { ServerBundle } from "../daemon-commands/control.ts";
import { messageOf } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import { packageInfo } from "../platform/fs/paths.ts";
import { ActivityCounter } from "../usage/activity.ts";
import { addSessionRoute, filterOtherUsers, requireRole } from "./auth.ts";
import { BackgroundWork } from "./background/background-work.ts";
import { BulkJobQueue } from "./background/jobs.ts";
import { createDispatcher } from "./dispatch.ts";
import { HookService } from "./hook-service.ts";
import { listen } from "./http/app.ts";
import { addPageRoutes } from "./http/page.ts";
import { addRestRoutes } from "./http/rest.ts";
import { type Log, openLog } from "./log.ts";
import { addMcpRoutes } from "./mcp/route.ts";
import { RunningServer, whenAborted } from "./running-server.ts";

const selfCheckIntervalMs = 5000;

/** Runs the daemon until it is told to stop. The caller holds the daemon's lock. */
export const serveDaemon: ServerBundle["serveDaemon"] = async (settings, monitor) => {
  const { port, home } = settings;
  const { pid } = process;
  const files = daemonFiles(home);
  const startedAt = new Date().toISOString();
  const { log, close: closeLog } = openLog(files.log, monitor);
  process.on("unhandledRejection", (error) => log(`A background task failed: ${messageOf(error)}`));

  const server = await RunningServer.create("ams-daemon", settings, log);
  const { app, workers, auth } = server;
  const activity = new ActivityCounter(home);
  const background = new BackgroundWork({ workers, jobs: new BulkJobQueue(), log });
  const hooks = new HookService(home, { workers, background, log });
  const dispatch = createDispatcher(server, log, { background, activity });
  const stop = new AbortController();

  addSessionRoute(app, auth);
  addRestRoutes(app, dispatch);
  addMcpRoutes(app, dispatch);
  addPageRoutes(app);
  hooks.addRoute(app);
  addStatusRoute(server, background, { port, startedAt });
  addStopRoute(server, stop);

  const writeDaemonInfo = () =>
    replaceFile(files.info, formatJsonFile({ pid, port, key: auth.localKey }), { isOnlyWriter: true, mode: 0o600 });
  let selfCheck: NodeJS.Timeout | undefined;
  try {
    await hooks.warmUp(settings);
    // The file is written first, so that whoever finds the daemon listening finds its key too.
    await writeDaemonInfo();
    await listen(app, port, daemonPortSetting, auth.exposure.host);
    log(`AMS ${packageInfo().version} is serving ${mcpUrl(port)}, as process ${pid}.`);
    background.start();
    hooks.start();
    selfCheck = setInterval(() => {
      // Once the lock file is deleted, nothing would keep a second daemon from starting.
      if (!existsSync(files.lock)) stop.abort();
      else if (!existsSync(files.info)) void writeDaemonInfo();
      void hooks.drainSpool();
      void activity.save();
    }, selfCheckIntervalMs);
    await whenAborted(monitor.signal, stop.signal);
    log("Stopping.");
  } finally {
    clearInterval(selfCheck);
    rmSync(files.info, { force: true });
    await server.close(() => hooks.close().finally(() => background.close()));
    await activity.save();
    await closeLog();
  }
};

/** `ams rest` serves REST for debugging. It watches, embeds and syncs nothing by itself. */
export const serveRest: ServerBundle["serveRest"] = async (settings, monitor, identity) => {
  const log: Log = (message) => monitor.say?.(message);
  const server = await RunningServer.create("ams-rest", settings, log);
  try {
    server.app.addHook("onRequest", async ({ headers }) => {
      for (const [name, value] of Object.entries(toIdentityHeaders(identity))) headers[name] ??= value;
    });
    addRestRoutes(server.app, createDispatcher(server, log));
    await listen(server.app, settings.port, "rest.port");
    log(`REST is at http://${loopback}:${settings.port}/api/v1. Ctrl-C stops it.`);
    await whenAborted(monitor.signal);
  } finally {
    await server.close();
  }
};

function addStatusRoute(
  { app, auth }: RunningServer,
  background: BackgroundWork,
  { port, startedAt }: { port: number; startedAt: string },
): void {
  app.get(statusPath, async ({ headers }): Promise<DaemonStatus> => {
    background.reconcile();
    const { user, system } = process.cpuUsage();
    const { host = loopback, requiresToken } = auth.exposure;
    const status = {
      ...stoppedStatus(background.settings),
      running: true,
      pid: process.pid,
      port,
      started_at: startedAt,
      memory_mb: Math.round(process.memoryUsage.rss() / 1e6),
      cpu_ms: Math.round((user + system) / 1000),
      memories: background.status,
      ...(requiresToken && { host, token_required: true }),
    };
    const token = auth.authenticate(headers);
    return token ? filterOtherUsers(status, token) : status;
  });
}

function addStopRoute({ app, auth }: RunningServer, stop: AbortController): void {
  app.post(stopPath, { config: { rateLimit: false } }, async ({ headers }) => {
    requireRole(auth.authenticate(headers), "admin");
    setImmediate(() => stop.abort());
    return { stopping: true };
  });
}
