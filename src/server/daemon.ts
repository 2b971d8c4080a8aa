import { existsSync, rmSync } from "node:fs";
import { daemonFiles } from "../client/files.ts";
import { mcpUrl } from "../client/find.ts";
import { daemonPortSetting } from "../client/port.ts";
import { loopback } from "../client/request.ts";
import { type DaemonStatus, statusAtRest, statusPath, stopPath } from "../client/status.ts";
import type { Servers } from "../daemon/operations.ts";
import { replaceFile, toJsonFile } from "../platform/durable.ts";
import { messageOf } from "../platform/errors.ts";
import { packageInfo } from "../platform/paths.ts";
import { ActivityCounter } from "../usage/activity.ts";
import { withoutOthers } from "./auth/discretion.ts";
import { requireRole } from "./auth/gate.ts";
import { addSession } from "./auth/session.ts";
import { Jobs } from "./background/jobs.ts";
import { Upkeep } from "./background/upkeep.ts";
import { dispatcher } from "./dispatch.ts";
import { Hooks } from "./hooks.ts";
import { listen } from "./http/listen.ts";
import { addPage } from "./http/page.ts";
import { addRest } from "./http/rest.ts";
import { openLog } from "./log.ts";
import { addMcp } from "./mcp/route.ts";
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
  const upkeep = new Upkeep({ engine, jobs: new Jobs(), log });
  const stop = new AbortController();
  const dispatch = dispatcher(server, log, { upkeep, activity });
  addSession(app, gate);
  addRest(app, dispatch);
  addMcp(app, dispatch);
  addPage(app);
  const hooks = new Hooks(home, { engine, upkeep, log });
  hooks.addRoute(app);
  app.get(statusPath, async ({ headers }): Promise<DaemonStatus> => {
    upkeep.reconcile();
    const { user, system } = process.cpuUsage();
    const cost = { memory_mb: Math.round(process.memoryUsage.rss() / 1e6), cpu_ms: Math.round((user + system) / 1000) };
    const status = {
      ...statusAtRest(upkeep.settings),
      running: true,
      pid,
      port,
      started_at,
      ...cost,
      memories: upkeep.status,
    };
    const { host = loopback, requiresToken } = gate.exposure;
    const token = gate.tokenOf(headers);
    const shown = { ...status, ...(requiresToken && { host, token_required: true }) };
    return token ? withoutOthers(shown, token) : shown;
  });
  app.post(stopPath, { config: { rateLimit: false } }, async ({ headers }) => {
    requireRole(gate.tokenOf(headers), "admin");
    setImmediate(() => stop.abort());
    return { stopping: true };
  });

  const leaveHint = () =>
    replaceFile(files.hint, toJsonFile({ pid, port, key: gate.localKey }), { alone: true, mode: 0o600 });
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
