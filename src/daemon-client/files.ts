import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

// The files by which a daemon is found. Every search and every hook loads this module, so it must stay light.

export function daemonFiles(home: string) {
  return {
    /**
     * The port to try first, the pid and, where tokens are required, the local key. Only a handshake proves who
     * listens.
     */
    info: join(home, "state", "daemon.json"),
    /** The daemon holds this lock for as long as its process lives. */
    lock: join(home, "state", "daemon.lock"),
    log: join(home, "logs", "daemon.log"),
  };
}

export const handshakePath = "/api/v1/health";

export const isPort = (value: unknown): value is number =>
  Number.isInteger(value) && Number(value) >= 1 && Number(value) <= 65_535;

export function readDaemonInfo(home: string): { port: number; pid: number; key?: string } | undefined {
  const { info } = daemonFiles(home);
  try {
    const { port, pid, key } = existsSync(info) && JSON.parse(readFileSync(info, "utf8"));
    return isPort(port) ? { port, pid, key } : undefined;
  } catch {
    return undefined;
  }
}
