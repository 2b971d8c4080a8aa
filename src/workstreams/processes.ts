import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Process } from "./store.ts";

export const processOf = (pid: number): Process => ({ pid, started: startOf(pid) });

/** A process id alone may by now be another's. */
export const isAlive = ({ pid, started }: Process) => started !== undefined && startOf(pid) === started;

/** Undefined once it has ended. */
function startOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (process.platform === "win32") return "running";
    if (process.platform !== "linux")
      return spawnSync("/bin/ps", ["-o", "lstart=", "-p", `${pid}`], { encoding: "utf8", env: {} }).stdout || undefined;
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}
