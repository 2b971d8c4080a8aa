// `ams hook AGENT EVENT`. It is a bundle of its own, since an agent waits for it at every turn.
import { writeSync } from "node:fs";
import { projectLevelFlag } from "../agents/hooks/command.ts";
import { resolveAmsHome } from "../config/environment.ts";
import { logMiss, markEnded } from "../hooks/process/misses.ts";
import { runHook } from "../hooks/process/run.ts";
import { systemCodeOf } from "../platform/errors.ts";

async function main([agent = "", event = "", mark]: readonly string[]): Promise<void> {
  const { env } = process;
  if (env.AMS_HOOKS === "off") return;
  await runHook({
    home: resolveAmsHome(env),
    agent,
    event,
    env,
    isProjectLevel: mark === projectLevelFlag,
    workingFolder: process.cwd(),
    input: process.stdin,
    began: Date.now() - 1000 * process.uptime(),
    print,
  });
}

function print(text: string): boolean {
  try {
    return writeSync(1, `${text}\n`) > Buffer.byteLength(text);
  } catch {
    return false;
  }
}

/** Always exits with 0, because a client shows any other status as an error or stops its turn. */
function exit(error?: unknown): void {
  try {
    const home = resolveAmsHome(process.env);
    markEnded(home);
    if (error) logMiss(home, "lost", `a hook failed (${systemCodeOf(error) || "internal error"})`);
  } finally {
    process.exit(0);
  }
}

process.on("uncaughtException", exit);
main(process.argv.slice(3)).then(exit, exit);
