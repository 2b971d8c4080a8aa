// `ams hook AGENT EVENT`. It is a bundle of its own, since an agent waits for it at every turn.
import { writeSync } from "node:fs";
import { projectMark } from "../agents/wiring/hook-command.ts";
import { homeOf } from "../config/home.ts";
import { readPayload } from "../continuity/hook/input.ts";
import { runHook } from "../continuity/hook/run.ts";
import { countLoss } from "../continuity/hook/spool.ts";
import { systemCodeOf } from "../platform/errors.ts";

/** From the start of the process, which must be gone within 500. */
const [inputPatienceMs, patienceMs] = [300, 400];

async function main([agent = "", event = "", mark]: readonly string[]): Promise<void> {
  if (process.env.AMS_HOOKS === "off") return;
  const home = homeOf(process.env);
  const deadline = Math.round(Date.now() + patienceMs - 1000 * process.uptime());
  const print = (text: string) => void writeSync(1, `${text}\n`);
  try {
    const call = { home, agent, event, isProjectLevel: mark === projectMark, workingFolder: process.cwd() };
    const input = await readPayload(process.stdin, inputPatienceMs - 1000 * process.uptime());
    await runHook({ ...call, server: process.env.AMS_URL || undefined, input, deadline, print });
  } catch (error) {
    countLoss(home, `a hook failed (${systemCodeOf(error) || "internal error"})`);
  }
}

// To a client, any other status is an error to show, or an order to stop.
const exit = () => process.exit(0);
process.on("uncaughtException", exit);
main(process.argv.slice(3)).then(exit, exit);
