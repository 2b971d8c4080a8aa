import { existsSync } from "node:fs";
import * as z from "zod";
import { adoptProject } from "../config/enabled-projects.ts";
import { loadSettings } from "../config/settings.ts";
import { resolveTeamServer } from "../config/team-server.ts";
import { defineOperation } from "../operations/operation.ts";
import { text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { absolutePath } from "../platform/fs/paths.ts";

const input = z.strictObject({ project: text(4000).optional().describe("the project's folder (default: this one)") });

export const mcpProxy = defineOperation({
  name: "mcp_proxy",
  summary: "Bridge MCP on standard input and output to the daemon, starting it if need be, or to the team's server",
  command: "mcp-proxy",
  ownsOutput: true,
  surfaces: ["cli"],
  effect: "write",
  input,
  output: z.object({}),
  async run({ project: named }, { settings, caller: { repository, user, agent }, monitor: { signal } }) {
    const { bridgeStdio, daemonUpstream } = await import("./bridge.ts");
    const folder = named && absolutePath(named);
    if (folder && !existsSync(folder))
      throw new AmsError("UNKNOWN_PROJECT", `There is no folder ${folder}.`, "Give --project a project's folder.");
    // Cursor starts a user's servers outside the project, and names its roots in this variable, which it does not document.
    const [workspace] = process.env.WORKSPACE_FOLDER_PATHS?.split(",") ?? [];
    const elsewhere = folder ?? (settings.checkout || !workspace ? undefined : workspace);
    const inProject = elsewhere ? loadSettings(process.env, elsewhere) : settings;
    const streams = { input: process.stdin, output: process.stdout, signal };
    const server = resolveTeamServer(inProject, repository);
    if (server) {
      const { teamServerUpstream } = await import("./team-upstream.ts");
      await bridgeStdio(await teamServerUpstream(inProject, server, signal), { user, agent }, streams);
      return {};
    }
    await adoptProject(inProject);
    const project = inProject.checkout?.folder ?? folder;
    const identity = { project, repository, user: user ?? (process.env.AMS_USER || undefined), agent };
    await bridgeStdio(daemonUpstream(settings, signal), identity, streams);
    return {};
  },
});

export const mcp = defineOperation({
  name: "mcp",
  summary: "Serves nothing: connect to the daemon, or use `ams mcp-proxy`",
  command: "mcp",
  surfaces: ["cli"],
  effect: "read",
  input,
  output: z.object({}),
  async run() {
    const fix = "Run `ams project start` to connect over HTTP, or use `ams mcp-proxy --project PATH`.";
    throw new AmsError("DIRECT_STDIO_REMOVED", "`ams mcp` does not serve MCP; the daemon does.", fix);
  },
});
