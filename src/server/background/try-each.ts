import { type ErrorCode, toAmsError } from "../../platform/errors.ts";

/** The next step would meet these too, and wait as long for them. */
const shared: readonly ErrorCode[] = ["BUSY", "DAEMON_UNAVAILABLE", "INTERRUPTED"];

/** Runs the steps in order, and only then throws the first failure: one broken project must not starve the others. */
export async function tryEach(steps: readonly (() => Promise<unknown>)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      failures.push(error);
      if (shared.includes(toAmsError(error).code)) break;
    }
  }
  if (failures.length > 0) throw failures[0];
}
