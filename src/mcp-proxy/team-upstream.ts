import { adoptProject } from "../config/enabled-projects.ts";
import { checkoutIdentityHeader } from "../config/projects/identity.ts";
import { resolveRepository } from "../config/repositories.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import type { TeamServer } from "../config/team-server.ts";
import { startDaemon } from "../daemon-client/lifecycle.ts";
import { type HttpReply, parseJsonObject } from "../daemon-client/request.ts";
import { coerceArguments } from "../operations/coerce.ts";
import { createContext, requireEnabled } from "../operations/context.ts";
import { toFailure } from "../operations/failure.ts";
import { sendToServer, type TeamConnection, toServerError } from "../team/client/connection.ts";
import { screenLine } from "../team/client/screen.ts";
import type { McpUpstream } from "./bridge.ts";

/** Sends messages to a team server. This machine's daemon is started too, because the daemon sends the chats. */
export async function teamServerUpstream(
  settings: Settings,
  server: TeamServer,
  signal?: AbortSignal,
): Promise<McpUpstream> {
  const { home, config, checkout } = settings;
  const isSetUp = resolveRepository(home, config, checkout).server?.url === server.url;
  if (isSetUp) await adoptProject(settings);
  const daemonStart = isSetUp ? startDaemon(settings).catch(() => {}) : undefined; // `ams doctor` reports a failure.
  return {
    async post(line, identity) {
      // The server cannot know that a project has turned memory off.
      const currentSettings = loadSettings(process.env, checkout?.folder);
      requireEnabled(currentSettings);
      const connection = { ...identity, project: checkout && checkoutIdentityHeader(checkout, home), server, signal };
      const { id, method, params } = parseJsonObject(line) ?? {};
      let body: string;
      try {
        if (isSetUp && method === "tools/call" && Object(params).name === "memory_handoff")
          return toolReply(id, await answerHandoff(Object(params).arguments ?? {}, currentSettings, connection));
        body = screenLine(line, currentSettings);
      } catch (thrown) {
        return toolReply(id, { error: toFailure(thrown) }, true);
      }
      return sendToServer(connection, "/mcp", body);
    },
    toError: (reply) => toServerError(server, reply),
    settled: async () => daemonStart,
  };
}

/** Runs on this machine, like `ams handoff`: the server knows neither the branch nor what the hooks have delivered. */
async function answerHandoff(input: unknown, settings: Settings, connection: TeamConnection): Promise<unknown> {
  const [{ runHandoffCommand }, { handoff }] = await Promise.all([
    import("../team/client/commands.ts"),
    import("../handoffs/operations.ts"),
  ]);
  const { user, agent, signal } = connection;
  const context = createContext(settings, { channel: "mcp", user, agent, monitor: { signal } });
  return runHandoffCommand(handoff, coerceArguments(handoff.input, input), context, connection);
}

function toolReply(id: unknown, output: unknown, isError = false): HttpReply {
  const extraFields = isError ? { isError } : { structuredContent: output };
  const result = { content: [{ type: "text", text: JSON.stringify(output) }], ...extraFields };
  return { status: 200, headers: {}, text: id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id, result }) };
}
