import { startDaemon } from "../../client/lifecycle.ts";
import { objectIn } from "../../client/reply.ts";
import type { Reply } from "../../client/request.ts";
import type { Upstream } from "../../client/stdio-bridge.ts";
import { type Link, refusalIn, sendToServer } from "../../client/team-server.ts";
import { adoptProject } from "../../config/adoption.ts";
import { identityOf } from "../../config/project-identity.ts";
import { repositoryFor } from "../../config/repositories.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import type { TeamServer } from "../../config/team-server.ts";
import { coerceArguments } from "../../operations/coerce.ts";
import { createContext, requireEnabled } from "../../operations/context.ts";
import { failureOf } from "../../operations/failure.ts";
import { screenLine } from "./screen.ts";

/** A team server behind `mcp-proxy`. This machine's daemon is started too, since it is what sends the chats. */
export async function serverUpstream(settings: Settings, server: TeamServer, signal?: AbortSignal): Promise<Upstream> {
  const { home, config, checkout } = settings;
  const isSetUp = repositoryFor(home, config, checkout).server?.url === server.url;
  if (isSetUp) await adoptProject(settings);
  const relaying = isSetUp ? startDaemon(settings).catch(() => {}) : undefined; // `doctor` says why
  return {
    async post(line, identity) {
      // The server cannot know that a project has turned memory off.
      const current = loadSettings(process.env, checkout?.folder);
      requireEnabled(current);
      const link = { ...identity, project: checkout && identityOf(checkout, home), server, signal };
      const { id, method, params } = objectIn(line) ?? {};
      let body: string;
      try {
        if (isSetUp && method === "tools/call" && Object(params).name === "memory_handoff")
          return toolReply(id, await answerHandoff(Object(params).arguments ?? {}, current, link));
        body = screenLine(line, current);
      } catch (thrown) {
        return toolReply(id, { error: failureOf(thrown) }, true);
      }
      return sendToServer(link, "/mcp", body);
    },
    refusalIn: (reply) => refusalIn(server, reply),
    settled: async () => relaying,
  };
}

/** As `ams handoff` does, since the server knows neither the branch nor what this laptop's hooks have given. */
async function answerHandoff(input: unknown, settings: Settings, link: Link): Promise<unknown> {
  const [{ laptopCommands }, { handoff }] = await Promise.all([
    import("./commands.ts"),
    import("../../handoffs/operations.ts"),
  ]);
  const { user, agent, signal } = link;
  const context = createContext(settings, { channel: "mcp", user, agent, monitor: { signal } });
  return laptopCommands.handoff?.(handoff, coerceArguments(handoff.input, input), context, link);
}

function toolReply(id: unknown, output: unknown, isError = false): Reply {
  const marks = isError ? { isError } : { structuredContent: output };
  const result = { content: [{ type: "text", text: JSON.stringify(output) }], ...marks };
  return { status: 200, headers: {}, text: id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id, result }) };
}
