import { existsSync, rmSync } from "node:fs";
import { daemonPortSetting, mcpUrl } from "../daemon-client/discovery.ts";
import { daemonFiles } from "../daemon-client/files.ts";
import { loopback, toIdentityHeaders } from "../daemon-client/request.ts";
import { type DaemonStatus, statusPath, stopPath, stoppedStatus } from "../daemon-client/status.ts";
import type { Servers } from "../daemon-commands/operations.ts";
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

const selfCheckEveryMs = 5000;

/** The caller holds the daemon's lock. */
export const serveDaemon: Servers["serveDaemon"] = async (settings, monitor) => {
  const { port, home } = settings;
  const [files, { pid }, started_at] = [daemonFiles(home), process, new Date().toISOString()];
  const { log, close: closeLog } = openLog(files.log, monitor);
  process.on("unhandledRejection", (error) => log(`A background task failed: ${messageOf(error)}`));

  const server = await RunningServer.create("ams-daemon", settings, log);
  const { app, engine, gate } = server;
  const activity = new ActivityCounter(home);
  const upkeep = new BackgroundWork({ engine, jobs: new BulkJobQueue(), log });
  const stop = new AbortController();
  const dispatch = createDispatcher(server, log, { upkeep, activity });
  addSessionRoute(app, gate);
  addRestRoutes(app, dispatch);
  addMcpRoutes(app, dispatch);
  addPageRoutes(app);
  const hooks = new HookService(home, { engine, upkeep, log });
  hooks.addRoute(app);
  app.get(statusPath, async ({ headers }): Promise<DaemonStatus> => {
    upkeep.reconcile();
    const { user, system } = process.cpuUsage();
    const cost = { memory_mb: Math.round(process.memoryUsage.rss() / 1e6), cpu_ms: Math.round((user + system) / 1000) };
    const status = {
      ...stoppedStatus(upkeep.settings),
      running: true,
      pid,
      port,
      started_at,
      ...cost,
      memories: upkeep.status,
    };
    const { host = loopback, requiresToken } = gate.exposure;
    const token = gate.authenticate(headers);
    const shown = { ...status, ...(requiresToken && { host, token_required: true }) };
    return token ? filterOtherUsers(shown, token) : shown;
  });
  app.post(stopPath, { config: { rateLimit: false } }, async ({ headers }) => {
    requireRole(gate.authenticate(headers), "admin");
    setImmediate(() => stop.abort());
    return { stopping: true };
  });

  const leaveHint = () =>
    replaceFile(files.hint, formatJsonFile({ pid, port, key: gate.localKey }), { isOnlyWriter: true, mode: 0o600 });
  let selfCheck: NodeJS.Timeout | undefined;
  try {
    await hooks.prepare(settings);
    // First, so that whoever finds it listening finds the hint too.
    await leaveHint();
    await listen(app, port, daemonPortSetting, gate.exposure.host);
    log(`AMS ${packageInfo().version} is serving ${mcpUrl(port)}, as process ${pid}.`);
    upkeep.start();
    hooks.start();
    selfCheck = setInterval(() => {
      // With its lock deleted, nothing would stop a second daemon.
      if (!existsSync(files.lock)) stop.abort();
      else if (!existsSync(files.hint)) void leaveHint();
      void hooks.drain();
      void activity.save();
    }, selfCheckEveryMs);
    await whenAborted(monitor.signal, stop.signal);
    log("Stopping.");
  } finally {
    clearInterval(selfCheck);
    rmSync(files.hint, { force: true });
    await server.close(() => hooks.close().finally(() => upkeep.close()));
    await activity.save();
    await closeLog();
  }
};

/** For debugging: it watches, embeds and syncs nothing by itself. */
export const serveRest: Servers["serveRest"] = async (settings, monitor, identity) => {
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
