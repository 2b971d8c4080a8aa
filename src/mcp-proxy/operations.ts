import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";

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
  async run({ project }, context) {
    await (await import("./proxy.ts")).runProxy(project, context);
    return {};
  },
});

export const mcp = defineOperation({
  name: "mcp",
  summary: "Not supported: connect to the daemon over HTTP, or use `ams mcp-proxy`",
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
