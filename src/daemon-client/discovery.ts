import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { absolutePath, realPath } from "../platform/fs/paths.ts";
import { handshakePath, isPort, readDaemonInfo } from "./files.ts";
import { loopback, requestDaemon } from "./request.ts";

// Finds this home's running daemon, by asking a port who listens there.

/** How an AMS server identifies itself. Every release must be able to read every other release's handshake. */
export const Handshake = z.object({
  service: z.enum(["ams-daemon", "ams-rest"]),
  version: z.string(),
  pid: z.int(),
  home: z.string(),
  environment: z.record(z.string(), z.string()).default({}),
});
export type Handshake = z.infer<typeof Handshake>;
export type RunningDaemon = Handshake & { readonly port: number };
export type DaemonAddress = Pick<Settings, "home" | "port">;

export const mcpUrl = (port: number) => `http://${loopback}:${port}/mcp`;

/** The environment variables that change a search's results, with paths made absolute. */
export function daemonEnvironment({ AMS_MODEL, AMS_MODEL_DIR, TZ }: NodeJS.ProcessEnv): Record<string, string> {
  const isFolder = (name: string) => existsSync(join(absolutePath(name), "config.json"));
  return {
    ...(AMS_MODEL && { AMS_MODEL: isFolder(AMS_MODEL) ? absolutePath(AMS_MODEL) : AMS_MODEL }),
    ...(AMS_MODEL_DIR && { AMS_MODEL_DIR: absolutePath(AMS_MODEL_DIR) }),
    ...(TZ && { TZ }),
  };
}

export function checkPort(port: number): number {
  if (isPort(port)) return port;
  throw new AmsError("INVALID_CONFIG", "AMS_PORT must be a number from 1 to 65535.", "Correct it, or unset it.");
}

export const lastKnownPort = (home: string) => readDaemonInfo(home)?.port;

/** Nothing listens on a `free` port, and a program other than AMS listens on a `foreign` port. */
type PortOwner = Handshake | "free" | "foreign";
export async function probePort(port: number, timeoutMs = 3000): Promise<PortOwner> {
  try {
    const { text } = await requestDaemon(port, { path: handshakePath, signal: AbortSignal.timeout(timeoutMs) });
    return Handshake.parse(JSON.parse(text), { jitless: true });
  } catch (error) {
    return systemCodeOf(error) === "ECONNREFUSED" ? "free" : "foreign";
  }
}

export async function findDaemonOnPort(
  port: number,
  home: string,
  timeoutMs?: number,
): Promise<RunningDaemon | undefined> {
  const owner = await probePort(port, timeoutMs);
  const isOurs = typeof owner === "object" && owner.service === "ams-daemon" && owner.home === realPath(home);
  return isOurs ? { ...owner, port } : undefined;
}

/** Looks on the port where this home's daemon last listened, then on the configured port. */
export async function findDaemon({ home, port }: DaemonAddress): Promise<RunningDaemon | undefined> {
  for (const candidatePort of new Set([lastKnownPort(home), port].filter(isPort))) {
    const daemon = await findDaemonOnPort(candidatePort, home);
    if (daemon) return daemon;
  }
  return undefined;
}

/** The port that agents should connect to: the running daemon's, or else the configured port. */
export async function daemonPort({ home, port }: DaemonAddress): Promise<number> {
  const lastPort = lastKnownPort(home);
  return lastPort && (await findDaemonOnPort(lastPort, home)) ? lastPort : checkPort(port);
}

export const daemonPortSetting = "AMS_PORT or daemon.port";

const serviceLabels = { "ams-rest": "`ams rest`", "ams-daemon": "the AMS daemon" };

export function portInUseError(port: number, owner: PortOwner, setting: string): AmsError {
  const holder =
    typeof owner === "string"
      ? "another program"
      : `${serviceLabels[owner.service]} of ${owner.home} (pid ${owner.pid})`;
  return new AmsError(
    "PORT_IN_USE",
    `Port ${port} is taken by ${holder}.`,
    `Stop that, or set a free port in ${setting}.`,
  );
}
