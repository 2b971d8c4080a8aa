import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { absolutePath, realPath } from "../platform/fs/paths.ts";
import { handshakePath, isPort, readDaemonInfo } from "./files.ts";
import { loopback, requestDaemon } from "./request.ts";

/** What a server of AMS says of itself. Every release must be able to read every other's. */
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

/** The variables that change an answer, as they would read from any folder. */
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

/** Who listens on a port. */
export async function probePort(port: number, timeoutMs = 3000): Promise<Handshake | "nobody" | "stranger"> {
  try {
    const { text } = await requestDaemon(port, { path: handshakePath, signal: AbortSignal.timeout(timeoutMs) });
    return Handshake.parse(JSON.parse(text), { jitless: true });
  } catch (error) {
    return systemCodeOf(error) === "ECONNREFUSED" ? "nobody" : "stranger";
  }
}

export async function findDaemonOnPort(
  port: number,
  home: string,
  timeoutMs?: number,
): Promise<RunningDaemon | undefined> {
  const answer = await probePort(port, timeoutMs);
  const isOurs = typeof answer === "object" && answer.service === "ams-daemon" && answer.home === realPath(home);
  return isOurs ? { ...answer, port } : undefined;
}

/** This home's daemon, where it last listened or where it is configured to. */
export async function findDaemon({ home, port }: DaemonAddress): Promise<RunningDaemon | undefined> {
  for (const candidate of new Set([lastKnownPort(home), port].filter(isPort))) {
    const daemon = await findDaemonOnPort(candidate, home);
    if (daemon) return daemon;
  }
  return undefined;
}

/** Where agents should connect: to the daemon that is running, else to where the next will listen. */
export async function daemonPort({ home, port }: DaemonAddress): Promise<number> {
  const hinted = lastKnownPort(home);
  return hinted && (await findDaemonOnPort(hinted, home)) ? hinted : checkPort(port);
}

export const daemonPortSetting = "AMS_PORT or daemon.port";

export function portInUseError(port: number, by: Awaited<ReturnType<typeof probePort>>, setting: string): AmsError {
  const holder =
    typeof by === "string"
      ? "another program"
      : `${by.service === "ams-rest" ? "`ams rest`" : "the AMS daemon"} of ${by.home} (pid ${by.pid})`;
  return new AmsError(
    "PORT_IN_USE",
    `Port ${port} is taken by ${holder}.`,
    `Stop that, or set a free port in ${setting}.`,
  );
}
