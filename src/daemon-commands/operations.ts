import * as z from "zod";
import { loopback } from "../daemon-client/request.ts";
import { DaemonStatus, readDaemonStatus } from "../daemon-client/status.ts";
import { defineOperation } from "../operations/operation.ts";
import { flag } from "../operations/schemas.ts";

// The commands that control the daemon: `ams daemon …`, `ams rest` and `ams web`.

const loadControl = () => import("./control.ts");
const localCommand = { surfaces: ["cli"], effect: "read", input: z.strictObject({}) } as const;

export const daemonStart = defineOperation({
  ...localCommand,
  name: "daemon_start",
  summary: "Start the daemon, unless it is running",
  command: "daemon start",
  input: z.strictObject({
    foreground: flag("run it in this process, as a service manager needs"),
    host: z.string().min(1).optional().describe("also listen on this address; beyond loopback it needs tokens"),
  }),
  output: DaemonStatus.extend({ started: z.boolean() }),
  run: async (input, context) => (await loadControl()).runDaemonStart(input, context),
});

export const daemonStatus = defineOperation({
  ...localCommand,
  name: "daemon_status",
  summary: "Say whether the daemon is running, and what it is doing",
  command: "daemon status",
  output: DaemonStatus,
  run: (_input, { settings }) => readDaemonStatus(settings),
});

export const daemonStop = defineOperation({
  ...localCommand,
  name: "daemon_stop",
  summary: "Stop the daemon, once it has committed and pushed",
  command: "daemon stop",
  output: DaemonStatus.extend({ stopped: z.boolean() }),
  run: async (_input, context) => (await loadControl()).runDaemonStop(context),
});

export const daemonRestart = defineOperation({
  ...localCommand,
  name: "daemon_restart",
  summary: "Stop the daemon and start it again",
  command: "daemon restart",
  output: DaemonStatus,
  async run(_input, { settings }) {
    const { restartDaemon } = await import("../daemon-client/lifecycle.ts");
    await restartDaemon(settings);
    return readDaemonStatus(settings);
  },
});

const Manager = z.enum(["systemd", "launchd"]);
const manager = Manager.optional().describe("the service manager (default: this system's)");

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
    /** Set if the service manager refused the file. */
    problem: z.object({ message: z.string(), fix: z.string() }).optional(),
  }),
  run: async (input, { settings }) => (await loadControl()).installService(input, settings),
});

export const daemonUninstall = defineOperation({
  name: "daemon_uninstall",
  summary: "Stop the daemon's service, and remove it",
  command: "daemon uninstall",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ manager }),
  output: z.object({ path: z.string(), removed: z.boolean() }),
  run: async (input, { settings }) => (await loadControl()).uninstallService(input, settings),
});

export const rest = defineOperation({
  ...localCommand,
  name: "rest",
  summary: "Serve only the REST API, in this process, for debugging",
  command: "rest",
  output: z.object({ stopped: z.literal(true), port: z.int() }),
  run: async (_input, context) => (await loadControl()).runRestServer(context),
});

export const web = defineOperation({
  name: "web",
  summary: "Open this project's memory in a browser",
  command: "web",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ open: z.boolean().default(true).describe("only print its address") }),
  output: z.object({ url: z.string(), opened: z.boolean() }),
  async run({ open }, context) {
    const { repository, user, project } = context.scope;
    const { port } = await daemonStart.run({}, context);
    const query = new URLSearchParams({ repository: repository.name, user });
    if (project?.id) query.set("project", project.id);
    return openPage(`http://${loopback}:${port}/web?${query}`, open);
  },
});

export async function openPage(url: string, shouldOpen: boolean) {
  if (!shouldOpen) return { url, opened: false };
  const { openInBrowser } = await import("../platform/browser.ts");
  return { url, opened: await openInBrowser(url) };
}
