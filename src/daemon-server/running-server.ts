import { once } from "node:events";
import type { FastifyInstance } from "fastify";
import { resolveExposure } from "../config/exposure.ts";
import type { Settings } from "../config/settings.ts";
import { daemonEnvironment, type Handshake } from "../daemon-client/discovery.ts";
import { packageInfo, realPath } from "../platform/fs/paths.ts";
import { Authenticator } from "./auth.ts";
import { createApp } from "./http/app.ts";
import type { Log } from "./log.ts";
import { Workers } from "./workers/threads.ts";

/** How long the running calls and the last push may take once the server stops. */
const shutdownTimeoutMs = 10_000;

/** What the daemon and `ams rest` share: an HTTP app, its authentication, and the threads that run operations. */
export class RunningServer {
  private constructor(
    readonly app: FastifyInstance,
    readonly workers: Workers,
    readonly auth: Authenticator,
  ) {}

  static async create(service: Handshake["service"], settings: Settings, log: Log): Promise<RunningServer> {
    const auth = new Authenticator(settings.home, resolveExposure(settings, process.env));
    const workers = new Workers(settings.config.daemon?.searchThreads ?? 1, log);
    const handshake = {
      service,
      version: packageInfo().version,
      pid: process.pid,
      home: realPath(settings.home),
      environment: daemonEnvironment(process.env),
    };
    return new RunningServer(await createApp(settings, handshake, auth, log), workers, auth);
  }

  /** Frees the port at once, lets the running calls finish, and then runs `flush` while the threads are still there. */
  async close(flush?: () => Promise<void>): Promise<void> {
    const { app, workers } = this;
    workers.beginShutdown(shutdownTimeoutMs);
    const forceClose = setTimeout(() => app.server.closeAllConnections(), shutdownTimeoutMs / 2);
    // A connection that was busy when the close began would otherwise be kept alive.
    const closeIdle = setInterval(() => app.server.closeIdleConnections(), 20);
    await app.close();
    clearTimeout(forceClose);
    clearInterval(closeIdle);
    await flush?.();
    await workers.close();
  }
}

export async function whenAborted(...signals: (AbortSignal | undefined)[]): Promise<void> {
  const defined = signals.filter((signal) => signal !== undefined);
  if (!defined.some(({ aborted }) => aborted)) await Promise.race(defined.map((signal) => once(signal, "abort")));
}
