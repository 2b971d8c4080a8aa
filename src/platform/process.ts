import { systemCodeOf } from "./errors.ts";

/** Whether a process has this id. The system may have given the id to a different process since it was recorded. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCodeOf(error) === "EPERM";
  }
}
