import { existsSync, rmSync } from "node:fs";
import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { flag } from "../operations/schemas.ts";
import { replaceFile } from "../platform/durable.ts";
import { shellWord } from "../platform/paths.ts";

const Manager = z.enum(["systemd", "launchd"]);
const manager = Manager.optional().describe("the service manager (default: this system's)");
const load = async () => ({ ...(await import("../client/service.ts")), ...(await import("../client/lifecycle.ts")) });

export const daemonInstall = defineOperation({
  name: "daemon_install",
  summary: "Have the daemon start at log-in, as a systemd user unit or a launchd agent",
  command: "daemon install",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ manager, print: flag("only show the file") }),
  output: z.object({
    manager: Manager,
    path: z.string(),
    content: z.string(),
    written: z.boolean(),
    enabled: z.boolean(),
    /** Where the manager would not take it. */
    problem: z.object({ message: z.string(), fix: z.string() }).optional(),
  }),
  async run(input, { settings }) {
    const { serviceOf, tellManager, stopDaemon, startDaemon } = await load();
    const { manager, path, text, enable, start, disable } = serviceOf(settings.home, input.manager);
    const file = { manager, path, content: text };
    if (input.print) return { ...file, written: false, enabled: false };
    // The daemon that is running makes way for the manager's, which must not be the earlier file's.
    const wasRunning = await stopDaemon(settings);
    if (existsSync(path)) await tellManager(disable);
    await replaceFile(path, text);
    const message = await tellManager(enable);
    if (wasRunning || !message) await startDaemon(settings);
    const fix = [...enable, start].map((command) => command.map(shellWord).join(" ")).join(" && ");
    return { ...file, written: true, enabled: !message, ...(message && { problem: { message, fix } }) };
  },
});

export const daemonUninstall = defineOperation({
  name: "daemon_uninstall",
  summary: "Stop the daemon's service, and remove it",
  command: "daemon uninstall",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ manager }),
  output: z.object({ path: z.string(), removed: z.boolean() }),
  async run(input, { settings }) {
    const { serviceOf, tellManager } = await load();
    const { path, disable } = serviceOf(settings.home, input.manager);
    const removed = existsSync(path);
    if (removed) await tellManager(disable);
    rmSync(path, { force: true });
    return { path, removed };
  },
});
