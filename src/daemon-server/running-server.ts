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

/** How long the calls in hand and the last push may take. */
const windDownMs = 10_000;

/** A Fastify app and the engine behind it. */
export class RunningServer {
  private constructor(
    readonly app: FastifyInstance,
    readonly engine: Workers,
    readonly gate: Authenticator,
  ) {}

  static async create(service: Handshake["service"], settings: Settings, log: Log): Promise<RunningServer> {
    const gate = new Authenticator(settings.home, resolveExposure(settings, process.env));
    const engine = new Workers(settings.config.daemon?.searchThreads ?? 1, log);
    const self = { version: packageInfo().version, pid: process.pid, home: realPath(settings.home) };
    const handshake = { service, ...self, environment: daemonEnvironment(process.env) };
    return new RunningServer(await createApp(settings, handshake, gate, log), engine, gate);
  }

  /** Frees the port at once, and lets the calls in hand finish before `flush`. */
  async close(flush?: () => Promise<void>): Promise<void> {
    const { app, engine } = this;
    engine.beginShutdown(windDownMs);
    const cut = setTimeout(() => app.server.closeAllConnections(), windDownMs / 2);
    // One that was busy when the close began would otherwise be kept alive.
    const sweep = setInterval(() => app.server.closeIdleConnections(), 20);
    await app.close();
    clearTimeout(cut);
    clearInterval(sweep);
    await flush?.();
    await engine.close();
  }
}

export async function whenAborted(...signals: (AbortSignal | undefined)[]): Promise<void> {
  const given = signals.filter((signal) => signal !== undefined);
  if (!given.some(({ aborted }) => aborted)) await Promise.race(given.map((signal) => once(signal, "abort")));
}
