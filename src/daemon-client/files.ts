import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function daemonFiles(home: string) {
  return {
    /** Only says which port to try first. The handshake says who is there. Where tokens are needed, it has a key too. */
    hint: join(home, "state", "daemon.json"),
    /** Held for as long as the process lives. */
    lock: join(home, "state", "daemon.lock"),
    log: join(home, "logs", "daemon.log"),
  };
}

export const handshakePath = "/api/v1/health";

export const isPort = (value: unknown): value is number =>
  Number.isInteger(value) && Number(value) >= 1 && Number(value) <= 65_535;

export function readDaemonInfo(home: string): { port: number; pid: number; key?: string } | undefined {
  const { hint } = daemonFiles(home);
  try {
    const { port, pid, key } = existsSync(hint) && JSON.parse(readFileSync(hint, "utf8"));
    return isPort(port) ? { port, pid, key } : undefined;
  } catch {
    return undefined;
  }
}
