import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { AmsError, systemCodeOf } from "../platform/errors.ts";
import { absolutePath, realPath } from "../platform/paths.ts";
import { handshakePath, isPort, readHint } from "./files.ts";
import { loopback, request } from "./request.ts";

/** What a server of AMS says of itself. Every release must be able to read every other's. */
export const Handshake = z.object({
  service: z.enum(["ams-daemon", "ams-rest"]),
  version: z.string(),
  pid: z.int(),
  home: z.string(),
  environment: z.record(z.string(), z.string()).default({}),
});
export type Handshake = z.infer<typeof Handshake>;
export type Daemon = Handshake & { readonly port: number };
export type Address = Pick<Settings, "home" | "port">;

export const mcpUrl = (port: number) => `http://${loopback}:${port}/mcp`;

/** The variables that change an answer, as they would read from any folder. */
export function environmentOf({ AMS_MODEL, AMS_MODEL_DIR, TZ }: NodeJS.ProcessEnv): Record<string, string> {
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

export const hintedPort = (home: string) => readHint(home)?.port;

/** Who listens on a port. */
export async function greet(port: number, timeoutMs = 3000): Promise<Handshake | "nobody" | "stranger"> {
  try {
    const { text } = await request(port, { path: handshakePath, signal: AbortSignal.timeout(timeoutMs) });
    return Handshake.parse(JSON.parse(text), { jitless: true });
  } catch (error) {
    return systemCodeOf(error) === "ECONNREFUSED" ? "nobody" : "stranger";
  }
}

export async function daemonAt(port: number, home: string, timeoutMs?: number): Promise<Daemon | undefined> {
  const answer = await greet(port, timeoutMs);
  const isOurs = typeof answer === "object" && answer.service === "ams-daemon" && answer.home === realPath(home);
  return isOurs ? { ...answer, port } : undefined;
}

/** This home's daemon, where it last listened or where it is configured to. */
export async function findDaemon({ home, port }: Address): Promise<Daemon | undefined> {
  for (const candidate of new Set([hintedPort(home), port].filter(isPort))) {
    const daemon = await daemonAt(candidate, home);
    if (daemon) return daemon;
  }
  return undefined;
}

/** Where agents should connect: to the daemon that is running, else to where the next will listen. */
export async function daemonPort({ home, port }: Address): Promise<number> {
  const hinted = hintedPort(home);
  return hinted && (await daemonAt(hinted, home)) ? hinted : checkPort(port);
}
